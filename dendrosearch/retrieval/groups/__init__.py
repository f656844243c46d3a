"""Sorting a search's top hits into labelled groups."""
