"""Reads and edits what agents write: a module for each file format, and SQLite."""
