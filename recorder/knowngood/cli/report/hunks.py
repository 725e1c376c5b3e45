"""What differs in a change, as runs of text that stayed, went or came."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from knowngood.cli.views.values import NEW, OLD, word_runs
from knowngood.model.records import Change
from knowngood.model.values import as_text, masked, outline, secret_news, sides
from knowngood_filters.model import Value

_SHORT = 120
_CONTEXT = 200
_LONGEST = 3000

Kind = Literal["same", "old", "new", "note"]
_KINDS: dict[str, Kind] = {"": "same", OLD: "old", NEW: "new"}


class Span(NamedTuple):
    text: str
    kind: Kind


def hunk(change: Change) -> list[Span]:
    """Empty where the record has no values. A long one is cut, and says so."""
    is_blank = change.old is None and change.new is None
    if change.aspect == "first" or (is_blank and (change.local or not change.key)):
        return []
    return list(_bounded(run for run in _runs(change.kind, *sides(change)) if run.text))


def _runs(kind: str, old: Value, new: Value) -> Iterable[Span]:
    if kind != "changed":
        return [Span(_text(new), "new") if kind == "added" else Span(_text(old), "old")]
    if news := secret_news(old, new):
        return [Span(news, "note")]
    was, now = masked(as_text(old)), masked(as_text(new))
    is_prose = isinstance(old, str) and isinstance(new, str) and " " in old and " " in new
    if not is_prose and len(was + now) <= _SHORT:
        return [Span(was, "old"), Span(" → ", "same"), Span(now, "new")]
    texts = (old, new) if isinstance(old, str) and isinstance(new, str) else (_text(old), _text(new))
    return (Span(text, _KINDS.get(style, "note")) for text, style in word_runs(*texts))


def _text(value: Value) -> str:
    return "\n".join(outline(value))


def _bounded(runs: Iterable[Span]) -> Iterator[Span]:
    room = _LONGEST
    for text, kind in runs:
        if kind == "same" and len(text) > 2 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        yield Span(text[:room], kind)
        room -= len(text)
        if room < 0:
            yield Span("cut short: knowngood diff has the rest", "note")
            return
