"""The files of a test collection: topics, judgments and runs."""
