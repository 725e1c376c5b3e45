"""Where things stand, for the next agent or operator: HANDOFF.md and the `handoff` command."""
