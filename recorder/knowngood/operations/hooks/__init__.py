"""Installs agents' hooks, and handles their events."""
