"""The values that every layer speaks of, and the errors and limits that they share."""
