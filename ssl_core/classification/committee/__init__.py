"""The parts of `AutoClassifier`: its members, the ways in which they read a row, and their weights."""
