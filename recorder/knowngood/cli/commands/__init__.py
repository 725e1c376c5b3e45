"""A file for each command, with the view that only it uses."""
