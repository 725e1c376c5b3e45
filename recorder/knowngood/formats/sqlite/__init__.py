"""Reads SQLite databases without disturbing their writers, and puts rows back."""
