"""What a run or a study found, for people: sentences, tables, figures and self-contained pages."""
