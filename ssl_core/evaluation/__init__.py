"""Judge a method on real labels only."""
