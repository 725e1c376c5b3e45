"""Two versions of a text file, by key and by hunk."""

import math
from collections.abc import Iterator
from dataclasses import replace

from knowngood.capture.compare.pair import Finding, Pair
from knowngood.capture.compare.readability import (
    compare_bytes,
    compare_readability,
    compare_spelling,
    obstacles_in,
    unreadable,
)
from knowngood.formats import formats
from knowngood.formats.encoding import current_name
from knowngood.model import words
from knowngood.model.records import Change, riskiest_first
from knowngood.model.state import CONTENT, INTACT, State, format_of
from knowngood_filters.diff import TooManyDifferences, differences
from knowngood_filters.identity import has_more_values
from knowngood_filters.model import Assessment, Difference, Document, Skip, Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import drops_a_guardrail
from knowngood_filters.times import split_figures

# A file of at least this many characters that loses nine tenths of them has collapsed.
COLLAPSE_FROM = 2000

_SAME_VALUES = Skip("noise", "format", "the same content in other spacing, quoting, order or encoding")


def compare_content(pair: Pair) -> Iterator[Finding]:
    old, new = pair.entries
    assert old.kind == "file" and new.kind == "file"
    if old.parts.get(CONTENT) == new.parts.get(CONTENT):
        return
    old_text, new_text = pair.text(pair.before), pair.text(pair.after)
    if new.empty and not old.empty:
        emptied = Difference((), "changed", old_text, new_text)
        yield pair.change(
            emptied, replace(pair.assess(emptied), risk="high", why="the file was emptied", quote="")
        )
    elif new.broken and not old.broken:
        yield pair.change(_differing_lines(old_text, new_text), broken(new.broken))
    elif old.damaged and not new.damaged and (old.broken or INTACT in old.parts):
        left = obstacles_in(pair, pair.after) if pair.syntax else []
        health = unreadable(pair, left[0]) if left else Assessment("health", "low", "it parses again")
        yield pair.change(_differing_lines(old_text, new_text), health)
        sound = _document(pair, pair.before, INTACT) if INTACT in old.parts else Document()
        yield from _compare_documents(pair, sound, _document(pair, pair.after))
    else:
        is_alike = not new.broken and old.format == new.format
        findings = [
            *(() if old.damaged else compare_readability(pair)),
            *(_compare_values if is_alike else _compare_lines)(pair, old_text, new_text),
        ]
        if not any(isinstance(each, Change) for each in findings):
            findings += (
                compare_bytes(pair)
                if not findings or current_name(old.encoding) != current_name(new.encoding)
                else ()
            )
        yield from findings or [pair.receipt(Difference((), "changed"), _SAME_VALUES)]


def _compare_lines(pair: Pair, old_text: str, new_text: str) -> list[Finding]:
    return _compare_documents(pair, formats.parse(old_text, "text"), formats.parse(new_text, "text"))


def _compare_values(pair: Pair, old_text: str, new_text: str) -> list[Finding]:
    was, now = _document(pair, pair.before), _document(pair, pair.after)
    findings = _compare_documents(pair, was, now)
    is_wiped = format_of(pair.entries[-1]) != "markdown" and _is_wiped(was.value, now.value)
    changes = [each for each in findings if isinstance(each, Change)]
    has_shrunk = is_wiped or has_collapsed(len(old_text), len(new_text))
    if changes and has_shrunk and not _are_one_job(changes) and not _is_generated(pair):
        why = f"the file shrank from {words.size(len(old_text))} to {words.size(len(new_text))}"
        alarms = [replace(each, why=f"{why}; {each.why}") for each in changes if each.risk == "high"]
        others = [
            replace(each, risk="high", why=why) for each in riskiest_first(changes) if each.risk != "high"
        ]
        return _as_one(pair, [*alarms, *others])
    if len(changes) > 1 and format_of(pair.entries[-1]) in ("text", "markdown") and _is_overwritten(was, now):
        return _as_one(pair, riskiest_first(changes))
    if pair.runs_unasked and len(changes) > 1 and all(each.line for each in changes):
        return _as_one(pair, changes)
    # A change with neither key nor line is about all values at once.
    explained = [
        parse_key(each.key) for each in findings if each.key or (isinstance(each, Change) and not each.line)
    ]
    return [*findings, *compare_spelling(pair, explained)]


def _is_generated(pair: Pair) -> bool:
    from knowngood.capture.compare.reference import reference_of
    from knowngood_filters.risk.files import is_lock_file

    return is_lock_file(pair.name) or reference_of(pair.policies, pair.name).generated


def _are_one_job(changes: list[Change]) -> bool:
    """A job that has run once leaves its list, and may have been most of the file."""
    return [(each.kind, each.category, bool(each.item)) for each in changes] == [
        ("removed", "schedule", True)
    ]


def _is_overwritten(old: Document, new: Document) -> bool:
    """Whether under a fifth of five or more lines are left, headings aside. One with new figures is left."""
    was, now = (
        {"".join(split_figures(line)[::2]).strip() for line in side.lines if not line.startswith("#")} - {""}
        for side in (old, new)
    )
    return len(was) >= 5 and len(was & now) * 5 < len(was)


def _as_one(pair: Pair, changes: list[Change]) -> list[Finding]:
    """One change of the whole file, for which the first speaks. A restore asks for each of them."""
    if len(changes) == 1 or math.isinf(pair.most):
        return [*changes]
    whole = Difference((), "changed", whole_content(pair, pair.before), whole_content(pair, pair.after))
    # A dropped guardrail may yet turn out to have moved, so any other alarm speaks before it.
    first = min(changes, key=lambda each: (each.risk != changes[0].risk, drops_a_guardrail(each)))
    return [pair.change(whole, Assessment(first.category, first.risk, first.why))]


def _is_wiped(old: Value, new: Value) -> bool:
    """Whether nothing is left of several values. The last item of a list goes in ordinary life."""
    had_several = len(old) > 1 if isinstance(old, list) else has_more_values(old, 1)
    return had_several and new in (None, {}, [])


def has_collapsed(old_size: int, new_size: int) -> bool:
    return old_size >= COLLAPSE_FROM and new_size * 10 < old_size


def broken(position: str) -> Assessment:
    return Assessment("health", "high", f"it does not parse ({position})")


def whole_content(pair: Pair, state: State) -> Value:
    """All of a file that was added or removed: its values, or its text if it is prose or does not parse."""
    entry = state.entries[pair.path]
    value = None if format_of(entry) in ("text", "markdown") else _document(pair, state).value
    return pair.text(state) if value is None else value


def _document(pair: Pair, state: State, part: str = CONTENT) -> Document:
    text = pair.text(state, part)
    try:
        return formats.parse(text, format_of(state.entries[pair.path]))
    except formats.Unparsable:
        return formats.parse(text, "text")


def _compare_documents(pair: Pair, old: Document, new: Document) -> list[Finding]:
    try:
        return list(pair.judge(differences(old, new, most=pair.most)))
    except TooManyDifferences:
        whole = Difference((), "changed", whole_content(pair, pair.before), whole_content(pair, pair.after))
        return [pair.change(whole, pair.unjudged(()))]


def _differing_lines(old_text: str, new_text: str) -> Difference:
    """One hunk, from the first line that differs to the last."""
    old, new = old_text.splitlines(), new_text.splitlines()
    start = next(
        (index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None
    )
    start = min(len(old), len(new)) if start is None else start
    while len(old) > start and len(new) > start and old[-1] == new[-1]:
        del old[-1], new[-1]
    return Difference((), "changed", "\n".join(old[start:]), "\n".join(new[start:]), line=start + 1)
