"""What an evaluation runs on: a collection, with its topics, judgments and runs."""
