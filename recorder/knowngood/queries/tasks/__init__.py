"""Finds recorded tasks, and says what they did."""
