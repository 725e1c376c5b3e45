"""What should be happening and is not: failing checks, stalled clocks, overdue runs."""
