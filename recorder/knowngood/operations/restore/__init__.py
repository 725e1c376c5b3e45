"""Putting recorded state back: over the live sources, or into a folder."""
