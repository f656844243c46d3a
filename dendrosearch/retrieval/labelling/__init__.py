"""Naming sets of documents."""
