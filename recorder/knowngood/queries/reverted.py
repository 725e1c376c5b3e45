"""What was changed in a period and put back, so that its two ends don't show it."""

from collections.abc import Iterable, Iterator

from knowngood.model.address import Address
from knowngood.model.records import Change, riskiest_first
from knowngood.model.state import split_path
from knowngood.queries.addresses import lasting_part
from knowngood.queries.health.outcomes import CHECKS
from knowngood.queries.reader import Reader, Revision
from knowngood_filters.model import Key
from knowngood_filters.pointer import overlap, parse_key

# Lines and list items have no lasting key, so they are matched by value, in this many newest snapshots.
_SNAPSHOTS_READ = 100


def find_reverted(reader: Reader, start: Revision, standing: list[Change]) -> dict[Address, Change | None]:
    """Each place that was changed and put back, with its riskiest recent change.

    `standing` are the changes that are still open.
    """
    keys: dict[str, set[Key | None]] = {}
    accepted = (
        each for each in reader.decisions if each.verdict == "accepted" and each.snapshot > start.number
    )
    for change in (*standing, *(each.change for each in accepted if not each.whole)):
        for path in change.paths:
            keys.setdefault(path, set()).add(None if change.line else parse_key(change.key))
    whole_sources = {change.path for change in standing if change.aspect == "rules" and not change.key}
    live = reader.state(reader.live).entries
    before = reader.state(start).entries
    moved_on = {name for name in _former_names(reader, start) if name not in live}

    def stands(path: str, key: Key) -> bool:
        if path == CHECKS or split_path(path)[0] in whole_sources or path in moved_on:
            return True
        if (path in keys and not key) or (path in live and path not in before and path not in keys):
            return True
        lasting = lasting_part(key, database=path in live and live[path].kind == "database")
        others = keys.get(path, set())
        return key in others or any(other is not None and overlap(lasting, other) for other in others)

    touched = [Address.of(path, key) for path, key in sorted(reader.touched(start, reader.live))]
    gone = [each for each in touched if not stands(each.path, each.key)]
    steps = list(_recent(reader, start, {each.path for each in gone}))
    made = riskiest_first(_before_the_last(steps))
    riskiest = {Address.of(change.path, change.key): change for change in reversed(made)}
    return (undone := _undone(steps)) | {each: riskiest.get(each) for each in gone if each not in undone}


def _before_the_last(steps: list[list[Change]]) -> list[Change]:
    """The changes without the last at each key, which is the one that put it back."""
    changes = [change for step in steps for change in step]
    last = {change.address: change for change in changes}
    return [change for change in changes if last[change.address] is not change]


def _former_names(reader: Reader, start: Revision) -> set[str]:
    waiting = reader.unrecorded.changes
    recorded = reader.history.index.former_names(start.number)
    return recorded | {change.old_path for change in waiting if change.aspect == "name"}


def _recent(reader: Reader, start: Revision, paths: set[str]) -> Iterator[list[Change]]:
    """The changes of each snapshot, oldest first, and then those that are not recorded yet.

    Any other path than `paths` is left out if it changed only once, since nothing in it was put back.
    """
    after = max(start.number, reader.last.snapshot - _SNAPSHOTS_READ)
    by_snapshot: dict[int, list[Change]] = {}
    paths = paths.union(change.path for change in reader.unrecorded.changes)
    for number, change in reader.history.index.repeated_changes(after, paths):
        by_snapshot.setdefault(number, []).append(change)
    yield from by_snapshot.values()
    yield reader.unrecorded.changes


def _undone(steps: Iterable[list[Change]]) -> dict[Address, Change | None]:
    """The lines and list items that came and went again, or the reverse. The latest comes first."""
    made: dict[tuple[Address, str, str], Change] = {}
    undone: dict[tuple[Address, str, str], Change] = {}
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
                    new[place, old, now] = change
        made |= new
    return {Address.of(each.path, each.key): each for each in reversed(undone.values())}
