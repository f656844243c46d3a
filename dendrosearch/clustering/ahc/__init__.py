"""Agglomerative clustering, which merges a similarity graph into a tree."""
