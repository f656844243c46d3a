"""How topics and subjects change over time."""
