"""Read a file, type its columns, and encode them as numbers."""
