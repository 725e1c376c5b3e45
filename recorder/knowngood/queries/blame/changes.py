"""When a file, key, row or line changed, from what to what, and what triggered each change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from knowngood.capture.compare.merge_text import TextLines
from knowngood.capture.compare.pair import recorded_text
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Snapshot, recast
from knowngood.model.state import State
from knowngood.queries.addresses import lasting_part
from knowngood.queries.content import value_at
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.choosing import keys_at_lines
from knowngood.queries.review.lines import span_of
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.model import Key, Kind, Value
from knowngood_filters.pointer import format_key, overlap, parse_key

_HEADING = ("snapshot", "time", "trigger", "reason", "task")


@dataclass(frozen=True)
class Blamed:
    # None for a change that is not recorded yet.
    snapshot: Snapshot | None
    change: Change

    def to_json(self) -> Json:
        facts = {name: getattr(self.snapshot, name, None) for name in _HEADING}
        return facts | self.change.stored()


def unrecorded(reader: Reader, address: Address) -> list[Blamed]:
    """What the next snapshot would add to the address's history."""
    changes = reader.unrecorded.changes
    own = [change for change in changes if change.path == address.path]
    return [Blamed(None, change) for change in _Trail(reader, address).narrowed(own, reader.live)]


def history(reader: Reader, address: Address) -> Iterator[Blamed]:
    """The recorded changes at an address, newest first, under every name that the file has had."""
    index = reader.history.index
    path: str | None = _newest_name(reader, address.path)
    until = reader.last.snapshot
    while path:
        trail = _Trail(reader, Address(path, address.key))
        steps, path = groupby(index.changes_of(path, until, trail.may_concern), key=itemgetter(0)), None
        for snapshot, step in steps:
            number, changes = snapshot.snapshot, [change for _, change in step][::-1]
            yield from (Blamed(snapshot, change) for change in trail.narrowed(changes, Revision(number)))
            if renamed := next((change for change in changes if change.aspect == "name"), None):
                path, until = renamed.old, number - 1
                break


def require_blamable(reader: Reader, address: Address) -> None:
    """Raises if an address with no history is a folder or a mistyped key."""
    state = reader.state(reader.live)
    if address.path not in state.entries and not address.key:
        raise UsageError(
            f"{words.brief(address.path, 200)} is not one file",
            "For a source or a folder: knowngood log ADDRESS",
        )
    if address.key and value_at(state, address) is ABSENT:
        raise UsageError(
            f"no snapshot has {words.brief(str(address), 200)}",
            "See the file's keys: knowngood show last PATH",
        )


def _newest_name(reader: Reader, path: str) -> str:
    present, after = reader.state(Revision(reader.last.snapshot)).entries, 0
    while path not in present and (rename := reader.history.index.next_name(path, after)):
        after, path = rename
    return path


class _Trail:
    """Narrows the changes of a file to those that bear on one address in it."""

    def __init__(self, reader: Reader, address: Address) -> None:
        self._reader = reader
        self._address = address
        entry = reader.state(Revision(reader.last.snapshot)).entries.get(address.path)
        self._is_database = bool(entry and entry.kind == "database")
        self._lasting = lasting_part(address.key, database=self._is_database)
        self._pointer = address.pointer

    def may_concern(self, key: str) -> bool:
        return overlap(self._lasting, parse_key(key))

    def narrowed(self, changes: list[Change], revision: Revision) -> list[Change]:
        """The changes of one step, as far as they bear on the address."""
        key = self._address.key
        if not key:
            return [self._with_content(change, revision) for change in changes]
        changes = [each for each in changes if _moves_values(each)]
        if key == self._lasting and all(each.key == self._pointer for each in changes):
            return changes
        changes = [each for each in changes if self.may_concern(each.key)]
        below = [change for change in changes if parse_key(change.key)[: len(key)] == key]
        if below and key == self._lasting:
            return below
        if not changes:
            return []
        cause = min([*below, *changes], key=lambda change: not overlap(key, parse_key(change.key)))
        if cause.local and cause.aspect == "content" and cause.old is None and cause.new is None:
            return [cause]
        return _own_change(cause, key, *self._values(cause, revision))

    def _values(self, cause: Change, revision: Revision) -> tuple[Value, Value]:
        """The key's old and new value, from the change if it holds them, which is far quicker than the
        states.
        """
        key = self._address.key
        depth = len(parse_key(cause.key))
        # A change of a whole table holds none of its rows.
        if depth > (1 if self._is_database else 0) and cause.aspect == "content" and key == self._lasting:
            return descend(cause.old, key[depth:]), descend(cause.new, key[depth:])
        before, after = self._reader.state_before(revision), self._reader.state(revision)
        return value_at(before, self._address), value_at(after, self._address)

    def _with_content(self, change: Change, revision: Revision) -> Change:
        """The change, with the file's text filled in if it is a first record, which stores none."""
        if change.aspect != "first":
            return change
        return replace(change, new=recorded_text(self._reader.state(revision), change.path) or None)


def _moves_values(change: Change) -> bool:
    return change.line is None and change.aspect not in ("name", "mode", "owner")


def _own_change(cause: Change, key: Key, old: Value, new: Value) -> list[Change]:
    if repr(old) == repr(new):
        return []
    kind: Kind = "added" if old is ABSENT else "removed" if new is ABSENT else "changed"
    old, new = (None if value is ABSENT else value for value in (old, new))
    aspect = cause.aspect if cause.aspect in ("first", "rules") else "content"
    return [recast(cause, key=format_key(key), kind=kind, old=old, new=new, aspect=aspect)]


def blame_line(reader: Reader, path: str, number: int) -> Blamed:
    """The change that wrote one line of a live file. It follows the line back through edits and renames."""
    lines = _lines(reader.state(reader.live), path)
    if number > len(lines):
        raise UsageError(f"{path} has no line {number}", f"See it: knowngood show live {path}")
    text, index, address = lines[number - 1], number - 1, Address(path)
    steps = groupby([*unrecorded(reader, address), *history(reader, address)], key=lambda each: each.snapshot)
    found = None
    for snapshot, step in steps:
        changes = [each.change for each in step]
        revision = Revision(snapshot.snapshot) if snapshot else reader.live
        state, name = reader.state(revision), changes[0].path
        # Between two of its changes, only noise can have moved in the file.
        then = _lines(state, name)
        index = _place(then, lines, index, may_differ=True) or 0
        old_name = next((each.old_path for each in changes if each.aspect == "name"), name)
        lines = _lines(reader.state_before(revision), old_name)
        cause = _cause(changes, state, index + 1)
        earlier = _place(lines, then, index, may_differ=cause is None)
        found = Blamed(
            snapshot, replace(cause or changes[0], path=path, kind="added", old=None, new=text, line=number)
        )
        if earlier is None:
            break
        index = earlier
    if found is None:
        raise UsageError(f"no text of {path} is recorded", "See why: knowngood policy")
    return found


def _lines(state: State, path: str) -> list[str]:
    return TextLines(recorded_text(state, path)).bare if path in state.entries else []


def _place(old: list[str], new: list[str], index: int, *, may_differ: bool) -> int | None:
    """Where a line of `new` stands in `old`. If it `may_differ`, one that it replaced will do."""
    pairs = matches(old, new)
    if may_differ:
        for olds, news in list(gaps(pairs, range(len(old)), range(len(new)))):
            pairs = [*pairs, *zip(olds, news, strict=False)]
    return next((i for i, j in pairs if j == index), None)


def _cause(changes: list[Change], state: State, number: int) -> Change | None:
    """The change that touched the line, if any did. A comma that a neighbour brought is none."""
    keys = (
        keys_at_lines(state, changes[0].path, range(number, number + 1))
        if changes[0].path in state.entries
        else []
    )
    for change in (
        each for each in changes if each.aspect in ("content", "first") and each.kind != "removed"
    ):
        own = parse_key(change.key)
        if (
            number in span_of(change)
            if change.line
            else not own or any(key[: len(own)] == own for key in keys)
        ):
            return change
    return None
