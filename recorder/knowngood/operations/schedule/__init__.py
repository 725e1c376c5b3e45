"""Timers of the operating system that take snapshots."""
