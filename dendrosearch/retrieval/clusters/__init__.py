"""Cluster search: choosing nodes of a tree as the answer to a query."""
