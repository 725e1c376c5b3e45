"""What each mirror was last known to hold. It is kept outside the journal, so that a grace outlasts that."""

import json
from contextlib import suppress
from dataclasses import dataclass

from knowngood.model import jsontext
from knowngood.model import store_layout as layout
from knowngood.model.clock import age, timestamp
from knowngood.model.records import Record
from knowngood.model.system.files import write_atomically
from knowngood.store.store import Store

# The journal has the exact time. This copy of it may lag, which spares most runs a write.
_LAG_SECONDS = 600


@dataclass(frozen=True)
class Delivered(Record):
    snapshot: int
    commit: str
    time: str


def last_delivered(store: Store, place: str) -> Delivered | None:
    return _load(store).get(place)


def save_delivery(store: Store, place: str, snapshot: int, commit: str) -> None:
    known = _load(store)
    last = known.get(place)
    if last and last.commit == commit and abs(age(last.time)) < _LAG_SECONDS:
        return
    known[place] = Delivered(snapshot, commit, timestamp())
    document = jsontext.dump_document({name: each.to_json() for name, each in known.items()})
    with suppress(OSError):
        write_atomically(store.folder / layout.DELIVERED, document)


def _load(store: Store) -> dict[str, Delivered]:
    try:
        notes = json.loads((store.folder / layout.DELIVERED).read_bytes())
        return {place: Delivered.from_json(note) for place, note in notes.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
