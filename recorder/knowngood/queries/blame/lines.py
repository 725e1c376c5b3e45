"""The snapshot that wrote one line of a live file."""

from dataclasses import replace
from itertools import groupby

from knowngood.capture.compare.content_of import text_of
from knowngood.capture.compare.merge_text import TextLines
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.records import Change
from knowngood.model.state import State
from knowngood.queries.blame.keys import Blamed, history, unrecorded
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.choosing import keys_at_lines
from knowngood.queries.review.lines import span_of
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.pointer import parse_key


def blame_line(reader: Reader, path: str, number: int) -> Blamed:
    """It follows the line back through each version, under every name that the file has had."""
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
    return TextLines(text_of(state, path)).bare if path in state.entries else []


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
