"""What the history says of a move to another machine."""

import os
from itertools import pairwise

from knowngood.model.state import split_path
from knowngood.store.history import History

# The reason of the first snapshot on the new machine.
MOVED = "init --from"


def last_move(history: History) -> int | None:
    """The last snapshot that the machine before this one took, if there was one."""
    snapshots = history.index.snapshots()
    return next(
        (older.snapshot for newer, older in pairwise(snapshots) if newer.reason == MOVED),
        None,
    )


def former_home(history: History, until: int) -> str | None:
    """The home folder in that snapshot. The record does not name it, but its changes write it as `~`."""
    state = history.state(until)
    for _, change in reversed(history.index.changes(until=until)):
        if change.file.startswith("~/") and split_path(change.path)[0] in state.sources:
            file, below = os.path.expanduser(state.file(change.path)), change.file[1:]
            if file.endswith(below):
                return file.removesuffix(below)
    return None
