"""Answers questions about the record. Nothing here adds to the history."""
