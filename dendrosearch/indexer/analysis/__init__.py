"""Text analysis, which turns text into words and words into terms."""
