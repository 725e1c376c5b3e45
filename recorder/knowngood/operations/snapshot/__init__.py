"""One snapshot: commit or receipt, checks, tag, deliver. Start at run.py."""
