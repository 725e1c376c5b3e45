"""Notifications: what is news, and how it is sent."""
