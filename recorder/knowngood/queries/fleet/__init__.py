"""Many hosts in one remote, a branch each."""
