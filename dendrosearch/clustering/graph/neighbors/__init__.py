"""Each point's nearest neighbours: exact, or for large matrices approximate."""
