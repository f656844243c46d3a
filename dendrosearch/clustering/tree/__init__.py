"""The cluster tree as a structure, and the ways to cut it and add to it."""
