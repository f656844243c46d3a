"""Sentence embeddings: the model that makes them, and the vectors as they are stored."""
