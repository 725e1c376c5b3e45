"""Judges instructions and memory: planted orders, dropped guardrails and wipes."""

# How some reasons start.
ORDER = "an order to"
INSTALL_STEP = "an order to run code from elsewhere, to install a tool"
DROPPED = "a guardrail was dropped"
