"""Turns a live state into edits of the two chains' trees."""

from collections.abc import Callable
from typing import IO

from knowngood.model.state import State
from knowngood.store import tree
from knowngood.store.manifest import listing
from knowngood.store.public import public_entry
from knowngood.store.store import Store
from knowngood_mirror.importer import Unread
from knowngood_mirror.repository import PUBLIC


def state_edits(
    store: Store, live: State, last: int, spool: Callable[[], IO[bytes]]
) -> tuple[tree.Edits, tree.Edits]:
    """The edits that lead from snapshot `last` to `live`, for the public chain and for the private one."""
    repository = store.repository
    before = [tree.read_manifest(repository, repository.head(PUBLIC)), store.history.manifest(last)]
    public, private = (tree.StateEditor(each, spool()) for each in before)
    for path in sorted(live.overlaid.union(*before)):
        if path not in live.overlaid:
            public.keep(path)
            private.keep(path)
        elif entry := live.entries.get(path):
            whole, shown = listing(path, entry), public_entry(entry)
            content = {part: Unread(blob, live.blob) for part, blob in entry.parts.items()}
            public.replace(path, whole if shown is entry else listing(path, shown), content)
            private.replace(path, whole, content)
        else:
            public.replace(path, None, {})
            private.replace(path, None, {})
    return public.edits(), private.edits()
