"""Finds all that an agent loads, by following what its files name. Nothing is ever run."""
