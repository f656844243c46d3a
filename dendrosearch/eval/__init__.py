"""Measuring whether clustering helps: evaluations, grids of experiments, and their reports."""
