"""Takes a path, a value or old snapshots out of the history and all that the store keeps beside it."""
