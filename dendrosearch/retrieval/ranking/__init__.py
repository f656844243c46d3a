"""Ordering documents for a query."""
