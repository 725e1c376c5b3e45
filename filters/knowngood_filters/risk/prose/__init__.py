"""Judges instructions and memory: planted orders, dropped guardrails and wipes."""
