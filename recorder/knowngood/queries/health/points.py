"""Where the newest snapshot stands among the known-good points. Reading this starts no git."""

from typing import NamedTuple, Self

from knowngood.config.model import Config
from knowngood.model.clock import epoch
from knowngood.model.records import Snapshot
from knowngood.store import notes
from knowngood.store.marks import noted_marks
from knowngood.store.store import Store


class Points(NamedTuple):
    last: Snapshot
    # Whether it has a mark, or had one that was revoked.
    is_marked: bool
    # The newest snapshot that an operator vouches for.
    accepted: int | None
    # When `min_gap` next allows a tag to be earned.
    opening: float
    # While this stays the same, so does whatever keeps the snapshot from a tag.
    basis: str

    @classmethod
    def read(cls, config: Config, store: Store) -> Self:
        last, marks = store.history.last(), noted_marks(store)
        assert last, "there is a snapshot"
        accepted = max(
            (mark.snapshot for mark in marks if not mark.earned and not mark.revoked), default=None
        )
        earned = [epoch(mark.time) for mark in marks if mark.earned]
        return cls(
            last,
            is_marked=any(mark.snapshot == last.snapshot for mark in marks),
            accepted=accepted,
            opening=earned[-1] + config.known_good.min_gap if earned else 0.0,
            basis=f"{last.snapshot} {accepted} {config.digest} {store.journal.note(notes.UNREAD)}",
        )
