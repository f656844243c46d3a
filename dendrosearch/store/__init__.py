"""The folder on disk. Files never change once written; a change swaps the manifest."""
