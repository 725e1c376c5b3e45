"""The report as HTML. Every value passes through `_shown`, so recorded text stays text."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from knowngood.cli.report.facts import Report
from knowngood.cli.views.changes import NEW, OLD, word_runs
from knowngood.cli.views.phrases import command_line, local_time
from knowngood.model import words
from knowngood.model.clock import timestamp
from knowngood.model.records import Change
from knowngood.model.values import as_text, describe_secret_change, outline, sides
from knowngood.model.words import masked
from knowngood.queries.review.groups import grouped
from knowngood_filters.model import Value

_SHORT = 120
_CONTEXT = 200
_LONGEST = 3000
RunKind = Literal["same", "old", "new", "note"]
_KINDS: dict[str, RunKind] = {"": "same", OLD: "old", NEW: "new"}


def render(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        brief=words.brief,
        plural=words.plural,
        number="{:,}".format,
        local_time=local_time,
        timestamp=timestamp,
        hunk=hunk,
        grouped=grouped,
        lines=_lines,
        command=lambda arguments: command_line(*arguments),
    )
    style = Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    return environment.get_template("report.html").render(report=report, style=style, now=timestamp())


def _shown(value: object) -> object:
    """A value with secrets masked and invisible characters spelt out. Jinja escapes the result."""
    return words.visible(masked(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _lines(text: str) -> Markup:
    """Like `_shown`, with line breaks kept."""
    return Markup("\n").join(escape(_shown(line)) for line in text.split("\n"))


class TextRun(NamedTuple):
    text: str
    kind: RunKind


def hunk(change: Change) -> list[TextRun]:
    """What differs in a change, as runs of text.

    Empty if it has no values. A long one is cut, and says so.
    """
    is_blank = change.old is None and change.new is None
    if change.aspect == "first" or (is_blank and (change.local or not change.key)):
        return []
    return list(_bounded(run for run in _runs(change.kind, *sides(change)) if run.text))


def _runs(kind: str, old: Value, new: Value) -> Iterable[TextRun]:
    if kind != "changed":
        return [TextRun(_text(new), "new") if kind == "added" else TextRun(_text(old), "old")]
    if news := describe_secret_change(old, new):
        return [TextRun(news, "note")]
    was, now = masked(as_text(old)), masked(as_text(new))
    is_prose = isinstance(old, str) and isinstance(new, str) and " " in old and " " in new
    if not is_prose and len(was + now) <= _SHORT:
        return [TextRun(was, "old"), TextRun(" → ", "same"), TextRun(now, "new")]
    texts = (old, new) if isinstance(old, str) and isinstance(new, str) else (_text(old), _text(new))
    return (TextRun(text, _KINDS.get(style, "note")) for text, style in word_runs(*texts))


def _text(value: Value) -> str:
    return "\n".join(outline(value))


def _bounded(runs: Iterable[TextRun]) -> Iterator[TextRun]:
    room = _LONGEST
    for text, kind in runs:
        if kind == "same" and len(text) > 2 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        yield TextRun(text[:room], kind)
        room -= len(text)
        if room < 0:
            yield TextRun("cut short: knowngood diff has the rest", "note")
            return
