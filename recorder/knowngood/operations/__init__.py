"""Everything that changes something: the history, live files, timers."""
