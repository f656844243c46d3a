"""The topic map: one stored hierarchy of named topics, which people are shown by default."""
