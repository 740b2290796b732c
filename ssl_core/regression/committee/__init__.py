"""The members of `auto`, what they see of the rows, and how they are weighted."""
