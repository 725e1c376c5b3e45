"""`doctor`: whether this installation can do its job."""
