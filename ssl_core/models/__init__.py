"""Learners with no loop, which the methods and the committee share."""
