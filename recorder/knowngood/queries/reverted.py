"""What was changed in a period and put back, so that its two ends don't show it."""

from collections.abc import Iterable, Iterator

from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood.queries.addresses import Address, lasting_part
from knowngood.queries.health.outcomes import CHECKS
from knowngood.queries.reader import Reader, Revision
from knowngood_filters.model import Key
from knowngood_filters.pointer import overlap, parse_key

# Lines and list items have no lasting key, so they are matched by value, in this many newest snapshots.
_SNAPSHOTS_READ = 100


def find_reverted(reader: Reader, start: Revision, standing: list[Change]) -> list[Address]:
    """From `start` to live. `standing` is what differs between the two."""
    keys: dict[str, set[Key | None]] = {}
    for change in standing:
        for path in (change.path, change.old) if change.aspect == "name" else (change.path,):
            keys.setdefault(path, set()).add(None if change.line else parse_key(change.key))
    whole_sources = {change.path for change in standing if change.aspect == "rules" and not change.key}
    live = reader.state(reader.live).entries
    came = live.keys() - reader.state(start).entries.keys()
    moved_on = _former_names(reader, start) - live.keys()

    def stands(path: str, key: Key) -> bool:
        if path == CHECKS or split_path(path)[0] in whole_sources or path in moved_on:
            return True
        if (path in keys and not key) or (path in came and path not in keys):
            return True
        lasting = lasting_part(key, database=path in live and live[path].kind == "database")
        others = keys.get(path, set())
        return key in others or any(other is not None and overlap(lasting, other) for other in others)

    touched = [Address(path, parse_key(key)) for path, key in sorted(reader.touched(start, reader.live))]
    gone = [each for each in touched if not stands(each.path, each.key)]
    return list(dict.fromkeys([*_undone(_recent(reader, start)), *gone]))


def _former_names(reader: Reader, start: Revision) -> set[str]:
    waiting = reader.pending.findings.changes if reader.pending else []
    recorded = reader.history.index.former_names(start.number)
    return recorded | {change.old for change in waiting if change.aspect == "name"}


def _recent(reader: Reader, start: Revision) -> Iterator[list[Change]]:
    """The changes of each snapshot, oldest first, and then those that are not recorded yet."""
    after = max(start.number, reader.last.snapshot - _SNAPSHOTS_READ)
    by_snapshot: dict[int, list[Change]] = {}
    for number, change in reader.history.index.changes(after):
        by_snapshot.setdefault(number, []).append(change)
    yield from by_snapshot.values()
    if reader.pending:
        yield reader.pending.findings.changes


def _undone(steps: Iterable[list[Change]]) -> list[Address]:
    """Where a line or list item came and went again, or the reverse. The latest comes first."""
    made: dict[tuple[Address, str, str], Address] = {}
    undone: dict[tuple[Address, str, str], Address] = {}
    for changes in steps:
        new = {}
        for change in changes:
            key = parse_key(change.key)
            if change.line or (key and key[-1].isdecimal()):
                place, old, now = Address(change.path, key[:-1]), repr(change.old), repr(change.new)
                if (place, now, old) in made:
                    undone[place, now, old] = made.pop((place, now, old))
                else:
                    undone.pop((place, old, now), None)
                    new[place, old, now] = Address(change.path, key)
        made |= new
    return list(reversed(undone.values()))
