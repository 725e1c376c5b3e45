"""What each path and table is, and what is kept of it."""
