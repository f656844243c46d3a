"""The similarity graph: which pairs of points are alike, and how much."""
