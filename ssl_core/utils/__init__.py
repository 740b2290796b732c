"""Arrays, threads and compiling. Nothing here knows of learning."""
