"""Neighbours, edge weights and solvers on graphs."""
