"""Notifications: what to send, and how it is sent."""
