"""Adds to the journal's table of runs. An idle run uses it too, so it imports next to nothing."""

import os
import sqlite3
import time

from knowngood.model import store_layout as layout


def insert_run(journal: sqlite3.Connection, at: float, trigger: str, outcome: str, complete: bool) -> None:
    journal.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", (at, trigger, outcome, complete))


def log_idle_run(store: str, trigger: str) -> None:
    """Logs a run that found nothing.

    Raises OSError or sqlite3.Error unless the journal is there, and in this release's format.
    """
    path = os.path.join(store, layout.JOURNAL)
    os.stat(path)  # connecting would make it anew
    journal = sqlite3.connect(path)
    try:
        if journal.execute("PRAGMA user_version").fetchone()[0] != layout.FORMAT:
            raise sqlite3.DatabaseError("the journal is not one that this release made")
        journal.execute("PRAGMA fullfsync = ON")
        with journal:
            insert_run(journal, time.time(), trigger, "unchanged", True)
    finally:
        journal.close()
