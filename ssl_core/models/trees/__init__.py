"""One compiled tree grower, and the forests and model trees that are made with it."""
