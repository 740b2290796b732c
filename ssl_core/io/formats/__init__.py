"""Open a file of any format as a `Source`: its rows as they were typed, under their columns' names."""
