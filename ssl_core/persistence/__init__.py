"""The file format of models and checkpoints, its tags, and its migrations."""
