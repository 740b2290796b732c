"""Arrays, threads and parameter checks. Nothing here knows of learning."""
