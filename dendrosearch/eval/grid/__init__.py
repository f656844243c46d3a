"""Experiments, which build and measure a tree for each combination of settings."""
