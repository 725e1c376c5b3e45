"""Finds the changes that were rejected before, and have come back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from knowngood.model import jsontext, words
from knowngood.model.decision import Decision
from knowngood.model.records import Change
from knowngood_filters.identity import leaves
from knowngood_filters.pointer import parse_key

# What a change wrote or removed, wherever in its file: (removed or not, the key without indexes, the value).
_Trace = tuple[bool, tuple[str, ...], str]


def with_returns_marked(changes: list[Change], decisions: Sequence[Decision]) -> list[Change]:
    """The changes, with each that repeats a rejected one made high and given the date and reason."""
    rejected: dict[str, list[Decision]] = {}
    for decision in decisions:
        if decision.verdict == "rejected":
            rejected.setdefault(decision.change.path, []).insert(0, decision)
    return [
        _marked(change, rejected[change.path]) if change.path in rejected else change for change in changes
    ]


def _marked(change: Change, decisions: Iterable[Decision]) -> Change:
    own = _traces(change)
    for decision in decisions:
        theirs = _traces(decision.change)
        is_text = any(not key for _, key, _ in theirs) and decision.change.aspect == "content"
        if theirs and (_shares_a_line(own, theirs) if is_text else theirs <= own):
            reason = f": {words.brief(decision.why, 80)}" if decision.why else ""
            return replace(change, risk="high", why=f"it was rejected on {decision.time[:10]}{reason}")
    return change


def _shares_a_line(own: set[_Trace], theirs: set[_Trace]) -> bool:
    """Whether a rejected line is back, even inside a longer one.

    A heading or a single word counts only if it was all that was rejected.
    """
    telling = [
        each for each in theirs if len(theirs) == 1 or (" " in each[2] and not each[2].startswith("#"))
    ]
    return any(
        is_gone == mine[0] and (text == mine[2] or (len(text) > 20 and text in mine[2]))
        for is_gone, _, text in telling or theirs
        for mine in own
    )


def _traces(change: Change) -> set[_Trace]:
    if change.aspect != "content":
        return {(False, (change.aspect,), jsontext.dumps(change.new))}
    if not change.key and all(isinstance(side, str | None) for side in (change.old, change.new)):
        old, new = (_wordings(side or "") for side in (change.old, change.new))
        return {(False, (), line) for line in new - old} | {(True, (), line) for line in old - new}
    is_gone = change.kind == "removed"
    found = leaves(change.old if is_gone else change.new, parse_key(change.key))
    return {
        (is_gone, ("", *(name for name in key if not name.isdecimal())), jsontext.dumps(value))
        for key, value in found
    }


def _wordings(text: str) -> set[str]:
    return {" ".join(line.casefold().strip("-*+>. \t\r").split()) for line in text.split("\n")} - {""}
