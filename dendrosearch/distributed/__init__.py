"""Spark's executors as workers. They run the same functions on the same blocks as threads do."""
