"""Files and databases to a table of cells, and answers back."""
