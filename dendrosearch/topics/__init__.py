"""A collection's topics, and their names."""
