"""What differs between two revisions of a record."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

from knowngood.capture.compare.pair import Findings
from knowngood.capture.compare.remembered import remembered_changes
from knowngood.capture.compare.states import compare_states
from knowngood.capture.hindsight import redacted_again
from knowngood.capture.naming import named_as_in
from knowngood.model.records import Change, Receipt, reversed_change, riskiest_first
from knowngood.model.state import split_path
from knowngood.model.system.files import is_within
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.returns import with_returns_marked
from knowngood_filters.reasons import is_now_recorded


def diff_between(reader: Reader, start: Revision, end: Revision) -> Findings:
    """The changes between the two, and the receipts for what was skipped on the way."""
    return Findings(changes_between(reader, start, end), reader.receipts(*sorted((start, end))))


def changes_between(reader: Reader, start: Revision, end: Revision, only: str | None = None) -> list[Change]:
    """The changes between two revisions, riskiest first, for all paths or `only` one.

    Every view asks this function. It compares the two states, and does not add up the steps between them.
    """
    earlier, later = sorted((start, end))
    keys = with_their_holders(reader.touched(earlier, later))
    old, new = reader.state(earlier), reader.state(later)
    old = named_as_in(new, old, reader.machine.store.key) if reader.machine else old
    paths, policies = (
        {only} if only else _worth_comparing(reader, earlier, later, keys),
        reader.policies(later),
    )

    if end < start:
        forwards = compare_states(old, new, paths, policies, keys)
        changes = backward_changes(forwards, compare_states(new, old, paths, policies, keys))
    else:
        compare = partial(remembered_changes, reader.comparisons) if reader.comparisons else None
        forwards = compare_states(old, new, paths, policies, keys, compare=compare)
        drift = [*_drift_of_new_sources(reader, earlier, later), *_newly_covered(reader, earlier, later)]
        drifted = {change.path for change in drift}
        changes = [*drift, *(change for change in forwards.changes if change.path not in drifted)]
    changes += _withheld(reader, earlier, later, keys, changes)
    if end.live and reader.machine:
        changes = redacted_again(changes, reader.machine.pending.observation.redactors)
    changes = [change for change in changes if not only or change.path == only]
    return riskiest_first(
        changes
        if end < start
        else with_returns_marked(changes, [each for each in reader.decisions if each.snapshot <= end.number])
    )


def _worth_comparing(
    reader: Reader, start: Revision, end: Revision, touched: dict[str, set[str]]
) -> set[str]:
    """The paths that may hold a change. Any other has a receipt for each of its differences.

    All of a source's paths count if the source came or went, or if snapshots in between were purged.
    """
    sides = (reader.state(start), reader.state(end))
    is_purged = reader.history.index.count(start.number, end.number) != end.number - start.number
    whole = {name for side in sides for name in side.sources if is_purged or "" in touched.get(name, ())}
    in_whole = (path for side in sides if whole for path in side.entries if split_path(path)[0] in whole)
    return {*in_whole, *(path for path in touched if any(path in side.entries for side in sides))}


def _drift_of_new_sources(reader: Reader, start: Revision, end: Revision) -> list[Change]:
    """The changes of each source that joined on the way, measured from its own first snapshot."""
    changes = []
    for source in sorted(reader.state(end).sources.keys() - reader.state(start).sources.keys()):
        joined = reader.history.index.first_within(source, start.number)
        if joined and Revision(joined) < end:
            since = changes_between(reader, Revision(joined), end)
            changes += [change for change in since if is_within(change.path, source)]
    return changes


def _newly_covered(reader: Reader, start: Revision, end: Revision) -> list[Change]:
    """The changes of each file that came into view on the way, measured from its first record."""
    old, new = reader.state(start), reader.state(end)
    if all(
        was.get("discover") == new.sources.get(name, was).get("discover") for name, was in old.sources.items()
    ):
        return []
    changes = [each for each in reader.unrecorded_within(start, end).changes if is_now_recorded(each)]
    recorded = reader.history.index.changes(start.number, end.number)
    for number, alike in groupby((each for each in recorded if is_now_recorded(each[1])), itemgetter(0)):
        firsts = {change.path: change for _, change in alike if change.path not in start.accepted}
        since = changes_between(reader, Revision(number), end) if Revision(number) < end else []
        drift = [change for change in since if change.path in firsts]
        drifted = {change.path for change in drift}
        changes += [*drift, *(change for path, change in firsts.items() if path not in drifted)]
    return changes


def _withheld(
    reader: Reader, start: Revision, end: Revision, paths: Iterable[str], found: list[Change]
) -> list[Change]:
    """The recorded changes of `local` content, which a mirror lacks and so cannot compare."""
    sides = (reader.state(start).entries, reader.state(end).entries)
    lacking = {
        path
        for path in paths
        for side in sides
        if path in side and (side[path].withheld or side[path].withheld_tables)
    }
    index = reader.history.index
    recorded = [
        each
        for path in sorted(lacking)
        for _, each in index.changes(start.accepted.get(path, start.number), end.number, path)
    ]
    known = {change.address for change in found}
    latest = {
        (change.address, change.risk): change
        for change in (*recorded, *reader.unrecorded_within(start, end).changes)
        if change.local and change.path in lacking and change.address not in known
    }
    return list(latest.values())


def with_their_holders(touched: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """The keys that no rule may skip, by path. A row can come as activity, and then change meaningfully."""
    keys: dict[str, set[str]] = {}
    for path, key in touched:
        holders = (key[:index] for index, mark in enumerate(key) if index and mark == "/")
        keys.setdefault(path, set()).update([key, *holders])
    return keys


def backward_changes(forwards: Findings, backwards: Findings) -> list[Change]:
    """The changes from a later state to an earlier one.

    Noise rules hold only while time runs forwards, so that direction says what is meaningful. The other
    direction gives the risk: taking back a grant is not as risky as the grant.
    """
    noise, overlooked = _Skipped(forwards.receipts), _Skipped(backwards.receipts)
    return [
        *(change for change in backwards.changes if not noise.holds_reverse_of(change)),
        *(_reversed(change) for change in forwards.changes if overlooked.holds_reverse_of(change)),
    ]


class _Skipped:
    """Receipts, looked up by key and by value, since a line has no key and a list index may shift."""

    def __init__(self, receipts: list[Receipt]) -> None:
        self._keys = {(each.path, each.key) for each in receipts if each.key}
        self._values = {(each.path, _leaf(each), repr(each.old), repr(each.new)) for each in receipts}

    def holds_reverse_of(self, change: Change) -> bool:
        reverse = (change.path, _leaf(change), repr(change.new), repr(change.old))
        return change.aspect == "content" and (
            (change.path, change.key) in self._keys or reverse in self._values
        )


def _leaf(record: Change | Receipt) -> str:
    return record.key.rpartition("/")[2]


def _reversed(change: Change) -> Change:
    return replace(reversed_change(change), why=f"the reverse of: {change.why}")
