"""Dividing long documents at their pages, headings, paragraphs and sentences."""
