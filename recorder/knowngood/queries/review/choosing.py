"""Turns what a person typed, an id, an address or FILE:LINE, into the open changes that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from knowngood.capture.compare.merge import addressed_parts
from knowngood.capture.compare.merge_text import TextLines
from knowngood.capture.compare.pair import recorded_text
from knowngood.formats import formats
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.decision import Decision, Verdict
from knowngood.model.errors import UsageError
from knowngood.model.records import ID_LENGTH, Change
from knowngood.model.state import State, format_of
from knowngood.queries.addresses import by_identity, covers, find_address, with_item_index
from knowngood.queries.content import value_at
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import review_baseline
from knowngood.queries.review.groups import Group, grouped, joint_id, split
from knowngood.queries.review.lines import narrowed, pieces, span_of
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.lazy import regex
from knowngood_filters.pointer import overlap, parse_key

_ID = regex(f"[0-9a-f]{{{ID_LENGTH}}}")
_LINES = regex(r"(.+):([1-9]\d*)(?:-([1-9]\d*))?")
# An id is looked for in every run of lines of a hunk, up to this length.
_LONGEST_SEARCHED = 60
_REJECTED_ALREADY = "{} was rejected already. For the {} that stands there now, give its id."
_SEE = "See what is open, with its ids: knowngood status"


@dataclass
class Chosen:
    changes: list[Change] = field(default_factory=list)
    # For each thing that was named and needs no decision, why not.
    notes: list[str] = field(default_factory=list)


class OpenChanges:
    """All that differs from what a person has approved."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.baseline: Revision = review_baseline(reader)
        self.changes = changes_between(reader, self.baseline, reader.live)
        self._by_id: dict[str, list[Change]] = {}
        for change in self.changes:
            self._by_id.setdefault(change.id, []).append(change)

    def choose(self, texts: Sequence[str], verdict: Verdict) -> Chosen:
        """The open changes that the texts name. Raises for a text that names nothing."""
        choice = Chosen()
        for text in texts:
            find = self._choose_by_id if is_id(self.reader, text) else self._choose_by_place
            found = find(text, verdict)
            choice.changes += found.changes
            choice.notes += found.notes
        return replace(choice, changes=_without_inner(choice.changes)) if len(texts) > 1 else choice

    def _choose_by_id(self, text: str, verdict: Verdict) -> Chosen:
        wanted = text.lower()
        try:
            return Chosen(self._by_id.get(wanted) or with_id(self.changes, wanted))
        except UsageError:
            if wanted not in self._decided_ids(verdict):
                raise
        return Chosen(notes=[f"{wanted} was {verdict} already."])

    def _choose_by_place(self, text: str, verdict: Verdict) -> Chosen:
        """For an address or FILE:LINE. Once a line or list item is rejected, the next one has its number."""
        place = file_and_lines(self.reader, text)
        address = Address(place[0]) if place else find_address(self.reader, text)
        rejected = self._last_rejections(address.path) if verdict == "rejected" else []
        if place and any(self._stood_at(each, place[1]) for each in rejected):
            return Chosen(notes=[_REJECTED_ALREADY.format(text, "line")])
        is_index = bool(address.key) and address.key[-1].isdecimal()
        if is_index and any(each.change.address == str(address) for each in rejected):
            return Chosen(notes=[_REJECTED_ALREADY.format(text, "item")])
        found = self._at_lines(*place) if place else self._at(self._with_known_key(address, text))
        return Chosen(found, [] if found else [f"Nothing is open at {text}."])

    def _with_known_key(self, address: Address, text: str) -> Address:
        """The address, with list items named as changes name them. Raises if neither side has its key."""
        values = (
            value_at(self.reader.state(side), Address(address.path))
            for side in (self.reader.live, self.baseline)
        )
        for value in values if address.key else ():
            key = with_item_index(address.key, value)
            if descend(value, key) is not ABSENT:
                return Address(address.path, by_identity(key, value))
        known = (*self.changes, *(each.change for each in self.reader.decisions))
        if address.key and not any(each.address == str(address) for each in known):
            raise UsageError(f"there is no such key: {words.brief(text, 200)}", _SEE)
        return address

    def _at(self, address: Address) -> list[Change]:
        covered = [change for change in self.changes if covers(address, change)]
        if not address.key:
            return covered
        return [
            part
            for change in covered
            if change.aspect == "content"
            for part in addressed_parts(change, [address.key])
        ]

    def _at_lines(self, path: str, numbers: range) -> list[Change]:
        live, own = self.reader.state(self.reader.live), [each for each in self.changes if each.path == path]
        found = [narrowed(hunk, numbers) for hunk in _hunks(own) if set(span_of(hunk)).intersection(numbers)]
        for key in keys_at_lines(live, path, numbers):
            found += [each for each in self._at(Address(path, key)) if each not in found]
        if not found:
            raise UsageError(
                f"line {numbers.start} of {path} is no open change", f"See its changes: knowngood diff {path}"
            )
        return found

    def _stood_at(self, decision: Decision, numbers: range) -> bool:
        change = decision.change
        if change.line is not None:
            return change.line in numbers
        state = self.reader.history.state(decision.snapshot)
        keys = keys_at_lines(state, change.path, numbers) if change.path in state.entries else []
        return any(overlap(key, parse_key(change.key)) for key in keys)

    def _decided_ids(self, verdict: Verdict) -> set[str]:
        """The ids of the changes with this verdict, and of each group that was decided on at once."""
        earlier = [each for each in self.reader.decisions if each.verdict == verdict]
        together = groupby(earlier, key=lambda each: (each.snapshot, each.time))
        return {each.id for each in earlier} | {joint_id(each.id for each in alike) for _, alike in together}

    def _last_rejections(self, path: str) -> list[Decision]:
        """The rejections after which only their own undoing has changed the path."""
        own = [each for each in self.reader.decisions if each.change.path == path]
        if not own:
            return []
        number = own[-1].snapshot
        since = self.reader.touched(Revision(number), self.reader.live)
        is_just_undone = {when for (name, _), when in since.items() if name == path} == {number + 1}
        is_recorded = number < self.reader.last.snapshot
        last = (each for each in own if each.snapshot == number and each.verdict == "rejected")
        return list(last) if is_just_undone and is_recorded else []


def is_id(reader: Reader, text: str) -> bool:
    """Whether it has an id's shape, and is neither a source's name nor a snapshot's number."""
    if not _ID.fullmatch(text.lower()) or (text.isdecimal() and reader.history.index.numbered(int(text))):
        return False
    return text not in reader.state(reader.live).sources


def with_id(changes: list[Change], text: str) -> list[Change]:
    """The changes of the change, group or part of a hunk that has this id. Raises if none has."""
    wanted = text.lower()
    if found := [change for change in changes if change.id == wanted]:
        return found
    for group in _every_group(grouped(changes)):
        if group.id == wanted:
            return group.changes
    # Lines that were added right beside a hunk have become one with it.
    for hunk in (each for each in changes if each.line is not None):
        if part := next((each for each in _parts(hunk) if each.id == wanted), None):
            return [part]
    raise UsageError(f"no open change has the id {wanted}: it may have been edited again", _SEE)


def file_and_lines(reader: Reader, text: str) -> tuple[str, range] | None:
    """Parses FILE:LINE or FILE:FIRST-LAST. None if the text is a file's whole name or holds a key."""
    found = _LINES.fullmatch(text)
    if not found or "#" in text or text in reader.state(reader.live).entries:
        return None
    path, numbers = find_address(reader, found[1]).path, range(int(found[2]), int(found[3] or found[2]) + 1)
    state = reader.state(reader.live)
    count = len(TextLines(recorded_text(state, path)).bare) if path in state.entries else 0
    was_longer = any(each.change.path == path and each.verdict == "rejected" for each in reader.decisions)
    if not numbers or (numbers[-1] > count and not was_longer):
        raise UsageError(f"{path} has no line {found[3] or found[2]}", f"See it: knowngood show live {path}")
    return path, numbers


def keys_at_lines(state: State, path: str, numbers: range) -> list[tuple[str, ...]]:
    """The outermost keys that begin on these lines of a structured file."""
    entry, text = state.entries[path], recorded_text(state, path)
    if entry.kind != "file" or entry.damaged or entry.format in (None, "text"):
        return []
    value = value_at(state, Address(path))
    return [by_identity(key, value) for key in formats.keys_on_lines(text, format_of(entry), numbers)]


def _hunks(changes: Sequence[Change]) -> Iterator[Change]:
    """The changes that are hunks. A new text file counts as one."""
    for change in changes:
        if change.line is not None:
            yield change
        elif (
            change.kind == "added"
            and not change.key
            and change.aspect == "content"
            and isinstance(change.new, str)
        ):
            yield replace(change, line=1, new=change.new.replace("\r\n", "\n").removesuffix("\n"))


def _parts(hunk: Change) -> Iterator[Change]:
    yield from pieces(hunk)
    own = span_of(hunk)
    for first in own if len(own) <= _LONGEST_SEARCHED else own[:1]:
        yield from (narrowed(hunk, range(first, last + 1)) for last in range(first + 1, own.stop))


def _every_group(groups: list[Group]) -> Iterator[Group]:
    for group in groups:
        yield group
        if len(parts := split(group)) > 1:
            yield from _every_group(parts)


def _without_inner(changes: list[Change]) -> list[Change]:
    """The changes, without repeats and without any that is part of another."""
    by_path: dict[str, list[Change]] = {}
    for change in dict(zip(map(repr, changes), changes, strict=True)).values():
        by_path.setdefault(change.path, []).append(change)
    return [each for own in by_path.values() for each in own if not any(_holds(other, each) for other in own)]


def _holds(outer: Change, inner: Change) -> bool:
    if outer.line is not None:
        return inner.line in span_of(outer) and len(span_of(outer)) > len(span_of(inner)) > 0
    is_whole = outer.aspect == inner.aspect == "content" and outer.kind != "changed"
    return is_whole and (inner.key.startswith(f"{outer.key}/") or (not outer.key and inner.line is not None))
