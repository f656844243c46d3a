"""The tables and plots that make up a report."""
