"""Where the newest snapshot stands among the known-good points, and what keeps it from earning one."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from knowngood.capture.compare.content import has_collapsed
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.clock import epoch
from knowngood.model.records import Change, Snapshot
from knowngood.model.state import CONTENT
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import with_accepted
from knowngood.store import journal_keys
from knowngood.store.manifest import part_path
from knowngood.store.marks import cached_marks, last_approved
from knowngood.store.store import Store


class Points(NamedTuple):
    last: Snapshot
    # Whether it has a mark, or had one that was revoked.
    is_marked: bool
    # The newest snapshot that an operator approved.
    accepted: int | None
    # When `min_gap` next allows a tag to be earned.
    opening: float
    # While this stays the same, so does whatever keeps the snapshot from a tag.
    basis: str

    @classmethod
    def read(cls, config: Config, store: Store) -> Self:
        last, marks = store.history.last(), cached_marks(store)
        assert last, "there is a snapshot"
        accepted = last_approved(marks)
        earned = [epoch(mark.time) for mark in marks if mark.earned]
        return cls(
            last,
            is_marked=any(mark.snapshot == last.snapshot for mark in marks),
            accepted=accepted,
            opening=earned[-1] + config.known_good.min_gap if earned else 0.0,
            basis=f"{last.snapshot} {accepted} {config.digest} {store.journal.get(journal_keys.UNREAD)}",
        )


def first_obstacle(reader: Reader, accepted: int | None, *, accept_high_risk: bool) -> str | None:
    """Why the newest snapshot may not earn a tag, if anything. What the `accepted` one had doesn't count."""
    if damage := next(_damage(reader, accepted), None):
        return damage
    for change in unresolved_changes(reader, accepted or 0):
        if change.risk == "high" and (change.category == "health" or not accept_high_risk):
            return f"no operator has accepted the high-risk change to {words.brief(change.path, 80)}"
    return None


def unresolved_changes(reader: Reader, since: int) -> list[Change]:
    """The changes since a snapshot that are neither undone nor accepted.

    If that snapshot was purged, they are measured from the one before it.
    """
    start = reader.history.index.snapshots(until=since, limit=1) or [reader.first]
    return changes_between(
        reader, with_accepted(reader, Revision(start[0].snapshot)), Revision(reader.last.snapshot)
    )


def _damage(reader: Reader, accepted: int | None) -> Iterator[str]:
    history = reader.history
    state = history.state(reader.last.snapshot)
    is_kept = accepted and history.index.numbered(accepted)
    tolerated = history.state(accepted).entries if accepted and is_kept else {}
    for path, entry in state.entries.items():
        if entry.kind == "file" and entry.broken and tolerated.get(path) != entry:
            yield f"{words.brief(path, 80)} does not parse"

    # A file that came and shrank since then looks merely new, so each step is looked at.
    steps = {
        (number, each.path) for number, each in history.index.changes(accepted or 0) if each.risk == "high"
    }
    for number, path in sorted(steps):
        now, earlier = state.read(path), history.index.snapshots(until=number - 1, limit=1)
        if now is None or not earlier:
            continue
        before = history.repository.read(history.index.commit(earlier[0].snapshot), part_path(path, CONTENT))
        if before and (entry := state.entries[path]).kind == "file" and entry.empty and before.strip():
            yield f"{words.brief(path, 80)} was emptied"
        elif before and has_collapsed(len(before), len(now)):
            yield f"{words.brief(path, 80)} has collapsed"
