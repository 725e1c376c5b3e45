"""Noise rules for what keeps making snapshots, and what a rule would have done to the history."""
