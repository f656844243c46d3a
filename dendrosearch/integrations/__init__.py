"""Thin adapters for other tools. Each needs its own extra, and only its users import it."""
