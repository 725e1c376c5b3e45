"""Looks at the live machine: scan, read, redact, compare. It changes no source and commits nothing."""
