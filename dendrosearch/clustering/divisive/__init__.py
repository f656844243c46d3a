"""Dividing items from the top down, into parts that follow their broad subjects."""
