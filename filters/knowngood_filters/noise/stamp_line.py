"""The `stamp-line` rule: a text in which only an observed time moved."""

import re

from knowngood_filters.lazy import regex
from knowngood_filters.model import Context, Difference
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import followed_writes, landed_between_writes
from knowngood_filters.noise.lines import Figure, moved_figures
from knowngood_filters.noise.rules import NoiseRule, accept, refuse
from knowngood_filters.times import describe_span, moment
from knowngood_filters.vocabulary import words

LONGEST_LABEL = 4
_CLAUSE_END = regex(r"[.!?] |[;|()。]| [-–—·] ")
_BOILERPLATE = regex(r"(?:please )?(?:do not|don't) (?:edit|modify|change)\b", re.IGNORECASE)
_LABEL_END = regex(r"[:=：][\s*_`\"']*$")  # noqa: RUF001
_COMMENT_MARK = regex(r"\s*(?:#|//|<!--)\s*")
# A table of two columns has labels on the left. They are read as a list's are.
_FIRST_CELL = regex(r"^\|([^|]+)\| *$")
_DIVIDERS = {"csv": ",", "tsv": "\t", "md": "|"}
_BULLET = regex(r"\s*(?:[-*+]|[0-9]+[.)]) ")
_STAMP_VERBS = (terms.LAST, terms.EDITED, terms.OBSERVED, terms.TODAY)


# For hunks, and for text held in a value, such as a note in a table.
STAMP_LINE = NoiseRule(
    "stamp-line",
    refuse("not text on both sides", lambda d, _: not (isinstance(d.old, str) and isinstance(d.new, str))),
    refuse("under the key of a deadline or a decision", lambda d, _: any(map(_is_chosen, d.key[-1:]))),
    accept("only a time stamp moved, by {}", lambda d, c: _span_of_stamps(d, c)),
)


def _is_chosen(name: str) -> bool:
    return terms.DEADLINE.is_in(name) or terms.DECISION.is_in(name)


def _span_of_stamps(difference: Difference, context: Context) -> str | None:
    """How far the stamps moved, or None if anything but a stamp did."""
    figures = moved_figures(difference.old, difference.new)
    is_line = difference.line is not None
    if is_line:
        figures = [_under_heading(figure, difference, context) for figure in figures]
    moves = [_stamp_advance(figure, context, is_line=is_line) for figure in figures]
    return describe_span(max(moves)) if moves and all(moves) else None


def _under_heading(figure: Figure, hunk: Difference, context: Context) -> Figure:
    """Rewrites a time that fills a table's cell as a list item, labelled with its column's heading."""
    divider = _DIVIDERS.get(context.path.rpartition(".")[2].lower())
    row = figure.before + figure.new + figure.after
    if not divider or row.count(divider) < (4 if divider == "|" else 1) or '"' in row:
        return figure
    if figure.before.rpartition(divider)[2].strip() or figure.after.partition(divider)[0].strip():
        return figure
    lines = hunk.new_parents[0]
    top = lines.index(row) if divider == "|" else 0
    while top and lines[top - 1].startswith("|"):
        top -= 1
    headings = lines[top].split(divider)
    if len(headings) != row.count(divider) + 1:
        return figure
    return Figure(f"- {headings[figure.before.count(divider)]}: ", figure.old, figure.new, "")


def _stamp_advance(figure: Figure, context: Context, *, is_line: bool) -> float:
    """The seconds that a stamp moved forward, or 0 if the figure is no stamp."""
    old, new = moment(figure.old), moment(figure.new)
    before = _FIRST_CELL.sub(r"- \1:", figure.before) if figure.after.strip() == "|" else figure.before
    label = _CLAUSE_END.split(_BOILERPLATE.sub("", before))[-1]
    rest = _CLAUSE_END.split(_BOILERPLATE.sub("", figure.after))[0]
    if not old or not new or figure.before.endswith(("-", "/")) or _directs(label, rest):
        return 0
    if _announces_stamp(label):
        return landed_between_writes(old, new, context) or 0
    is_bare_comment = _COMMENT_MARK.fullmatch(figure.before) and not words(figure.after)
    if is_line and (is_bare_comment or _is_plain_label(label)) and not words(rest):
        return followed_writes(old, new, context) or 0
    return 0


def _directs(label: str, rest: str) -> bool:
    """Whether the words around a time make it part of an instruction, a plan or a decision."""
    clause = f"{label} {rest}"
    if any(kind.is_in(clause) for kind in (terms.INSTRUCTION, terms.DEADLINE, terms.NEXT)):
        return True
    if terms.DECISION.is_in(label) or terms.FAILURE.is_in(label) or terms.IDENTIFIER.ends(label):
        return True
    is_sourced = terms.OBSERVED.is_in(label) and "from" in words(label)[:-1]
    return terms.PLANNED.is_in(label) and not terms.LAST.is_in(label) and not is_sourced


def _announces_stamp(label: str) -> bool:
    """Whether a label introduces a stamp. `Index updated:` does, and `Resend orders updated at` doesn't."""
    parts = words(label)
    if not any(kind.is_in(label) for kind in _STAMP_VERBS):
        return False
    if _LABEL_END.search(label) and len(parts) <= LONGEST_LABEL + 1:
        return not terms.VERSION.ends(label)
    while parts and terms.STAMP_LEAD.is_all_of(parts[0]):
        parts = parts[1:]
    if terms.LAST.is_in(" ".join(parts[:1])) and len(parts) <= LONGEST_LABEL:
        return True
    for length in (1, 2, 3):
        is_verb = any(kind.is_all_of(" ".join(parts[:length])) for kind in _STAMP_VERBS)
        if is_verb and all(terms.STAMP_TAIL.is_all_of(word) for word in parts[length : length + 1]):
            return True
    return False


def _is_plain_label(label: str) -> bool:
    """Whether it is a short `label:`, in any language, outside a list. In a list it could be a task."""
    if _BULLET.match(label) or not _LABEL_END.search(label) or not 0 < len(words(label)) <= 2:
        return False
    kinds = (terms.VERSION, terms.AMOUNT, terms.PARTY, terms.LIMIT, terms.CREATED)
    return not any(kind.is_in(label) for kind in kinds)
