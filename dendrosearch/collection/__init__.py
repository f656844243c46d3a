"""A collection: its files on disk, and `Collection`, the one object that every front door uses."""
