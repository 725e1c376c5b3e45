"""Begins, ends, records and undoes tasks."""
