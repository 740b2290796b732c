"""`fewlabel compare`: data sets × methods × ratios × seeds or folds."""
