"""Type a table's columns, read its target, and encode both as numbers."""
