"""When something changed, and who changed it."""
