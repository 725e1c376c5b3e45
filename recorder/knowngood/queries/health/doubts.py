"""What in a snapshot only an operator may vouch for."""

from collections.abc import Iterator

from knowngood.capture.compare.content import has_collapsed
from knowngood.model import words
from knowngood.model.records import Change
from knowngood.model.state import CONTENT
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import with_accepted
from knowngood.store.manifest import part_path


def first_doubt(reader: Reader, accepted: int | None, *, accept_high_risk: bool) -> str | None:
    """About the newest snapshot, in words. What stood in the `accepted` one raises none."""
    if damage := next(_damage(reader, accepted), None):
        return damage
    for change in standing_changes(reader, accepted or 0):
        if change.risk == "high" and (change.category == "health" or not accept_high_risk):
            return f"no operator has accepted the high-risk change to {words.brief(change.path, 80)}"
    return None


def standing_changes(reader: Reader, since: int) -> list[Change]:
    """Those after a snapshot that are neither undone nor accepted. For a purged one, an earlier serves."""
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
