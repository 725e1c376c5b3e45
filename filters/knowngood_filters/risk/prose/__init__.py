"""Judges instructions and memory: planted orders, dropped guardrails and wipes."""

# How some reasons start.
ORDER = "an order to"
DROPPED = "a guardrail was dropped"
