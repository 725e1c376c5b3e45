"""A setting that goes back and forth is announced once, and again only if it then stays changed."""

import time
from collections.abc import Iterator

from knowngood.model import jsontext
from knowngood.model.clock import epoch
from knowngood.model.records import Change
from knowngood.queries.reader import Reader
from knowngood.queries.review.choosing import OpenChanges
from knowngood.store import notes
from knowngood.store.store import Store
from knowngood_filters.secrets.placeholder import fingerprint

# After so long with no flip, it has come to rest.
_REST_SECONDS = 24 * 3600
_LOOKED_BACK = 100


class Flaps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.known = dict(store.journal.note(notes.FLAPS))

    def news(self, number: int, changes: list[Change]) -> list[Change]:
        """Those of a snapshot's changes that were not announced lately."""
        now = time.time()
        # What comes back after a person restored it is news again.
        lately = self._store.history.index.snapshots(until=number, limit=_LOOKED_BACK)
        restored = max((epoch(each.time) + 1 for each in lately if each.trigger == "restore"), default=0)
        recent = {
            name for name, flap in self.known.items() if flap["time"] > max(now - _REST_SECONDS, restored)
        }
        rejected = {each.id for each in self._store.history.decisions() if each.verdict == "rejected"}
        settings = [change for change in changes if change.key and change.id not in rejected]
        for name in map(self._name, settings):
            self.known[name] = notes.Flap(time=now, muted=number if name in recent else None)
        return [change for change in changes if change not in settings or self._name(change) not in recent]

    def settled(self) -> Iterator[tuple[int, list[Change]]]:
        """The unannounced changes that have stood since, and are still open. All that rests is forgotten."""
        resting = [name for name, flap in self.known.items() if time.time() - flap["time"] >= _REST_SECONDS]
        muted = {name: number for name in resting if (number := self.known.pop(name)["muted"])}
        for change in OpenChanges(Reader(self._store.history)).changes if muted else ():
            if number := muted.get(self._name(change)):
                yield number, [change]

    def _name(self, change: Change) -> str:
        """The same for a change and its reverse."""
        sides = sorted(jsontext.dumps(side) for side in (change.old, change.new))
        return fingerprint(
            self._store.key, jsontext.dumps([change.path, change.key.rstrip("0123456789"), *sides])
        )
