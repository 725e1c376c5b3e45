"""The splices that could make one edit, in each kind of syntax. `edit` tries them in turn."""
