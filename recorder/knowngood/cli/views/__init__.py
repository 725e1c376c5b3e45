"""Text for the terminal that several commands share."""
