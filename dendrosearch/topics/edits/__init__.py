"""The user's corrections, which are kept as a log and replayed on each new map."""
