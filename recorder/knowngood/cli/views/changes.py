"""Changes as the terminal shows them: a group or a change as one line, and a change in full."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from knowngood.cli.views.terminal import (
    Line,
    Lines,
    Piece,
    cells,
    ending,
    fitted,
    line,
    padded,
    short_path,
    width_of,
)
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.records import ID_LENGTH, Change
from knowngood.model.state import split_path
from knowngood.model.system.files import with_tilde
from knowngood.model.values import (
    SECRET_CHANGED,
    as_text,
    contrast,
    describe_secret_change,
    glimpse,
    outline,
    sides,
)
from knowngood.model.words import masked
from knowngood.queries.review.groups import Group, first_words
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.identity import item_name
from knowngood_filters.lazy import regex
from knowngood_filters.model import RISKS, Key, Risk, Value
from knowngood_filters.pointer import format_key, parse_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER

RISK_STYLES: dict[Risk, str] = {"high": "bold red", "medium": "yellow", "low": "dim"}
# What stands under a change's risk begins this far in.
MARGIN = " " * 8
_SHORT_VALUES = 66
OLD, NEW = "red", "green"
_TOKEN = regex(rf"{PLACEHOLDER.pattern}|\w+|[ \t]+|.", re.DOTALL)
_MARKS = {OLD: "[-{}-]", NEW: "{{+{}+}}"}


def risk_label(risk: Risk) -> Piece:
    return f"{risk:{len(MARGIN)}}", RISK_STYLES[risk]


def loaded_by(address: str, path: str) -> Piece:
    """`loaded by ADDRESS`, without the source's name where that is the path's own."""
    loader = Address.parse(address.removeprefix(f"{split_path(path)[0]}/"))
    return f"loaded by {masked(loader.path + spelt_key(loader.key))}", "dim"


def spelt_key(key: Key) -> str:
    """A key for display, with a path in it unescaped: `#/projects/~/shop`."""
    return "#/" + "/".join(map(with_tilde, key)) if key else ""


def tally(changes: Sequence[Change]) -> str:
    """A count of the changes by risk: `3 changes: 1 high, 2 low`."""
    counts = Counter(change.risk for change in changes)
    risks = ", ".join(f"{counts[risk]:,} {risk}" for risk in reversed(RISKS) if counts[risk])
    return f"{words.plural(len(changes), 'change')}: {risks}" if changes else "no changes"


def change_line(change: Change, width: int = 80, *, indent: str = "", path_width: int = 0) -> Line:
    """Risk, file and what happened, in `width` columns. Lines with one `path_width` align."""
    path = padded(short_path(change.path, path_width or width // 3), path_width)
    room = width - len(indent) - len(MARGIN) - cells(path) - 2
    return fitted(line(indent, risk_label(change.risk), path, "  ", *gist(change, room)), width)


def change_table(changes: Sequence[Change], width: int = 80, *, indent: str = "") -> Lines:
    """One aligned line for each change."""
    path_width = max((cells(short_path(change.path, width // 3)) for change in changes), default=0)
    return (change_line(change, width, indent=indent, path_width=path_width) for change in changes)


def gist(change: Change, width: int) -> list[Piece]:
    """What happened, in about `width` columns, for a reader who knows the file."""
    if change.aspect == "name":
        return [f"renamed from {split_path(change.old)[1]}" if change.old else "renamed"]
    if change.aspect in ("mode", "owner", "link", "policy") and change.kind == "changed":
        name = " ".join([*parse_key(change.key), change.aspect])
        return [f"{name} ", *arrow(change.old, change.new, width - len(name) - 1)]
    if not change.key and (change.line is None or change.category == "health"):
        return [change.why] if _says_what_happened(change) else _came_or_went(change, width)
    if change.kind != "changed" and change.item and change.item == item_name(change.old or change.new):
        holder = _dotted(parse_key(change.key)[:-1], width // 2)
        return [holder and f"{holder} ", *movement(change.kind, change.item, change.item, width)]
    if change.local and change.old is None and change.new is None:
        return [f"{key_name(change, width - 8)} ", (change.kind, "dim")]
    moved = movement(change.kind, *sides(change), width)
    needed = width_of(moved)
    # Both ends of an arrow matter more than the outer parts of its key.
    least = len(change.key.rpartition("/")[2]) + 1 if change.kind == "changed" and not change.item else width
    name = key_name(change, max(width - needed - 1, min(least, width * 3 // 5))) + " " if change.key else ""
    room = width - cells(name)
    return [name, *(moved if needed <= room else movement(change.kind, *sides(change), room))]


def movement(kind: str, old: Value, new: Value, width: int) -> list[Piece]:
    """`old → new`, `+ new` or `- old`."""
    if kind == "changed":
        return arrow(old, new, width)
    sign, value, style = ("+", new, NEW) if kind == "added" else ("-", old, OLD)
    return [(f"{sign} {glimpse(value, max(width - 2, 8))}", style)]


def key_name(change: Change, width: int) -> str:
    """A key as one would say it: `permissions.allow`, or `digest: enabled` inside a named item."""
    key = parse_key(change.key)
    if change.item:
        field = _dotted(key[-1:] if len(key) < 2 or not key[-1].isdigit() else key[-2:], width - 8)
        return f"{words.brief(change.item, max(width - cells(field) - 2, 6))}: {field}"
    return _dotted(key, width)


def _dotted(key: Key, width: int) -> str:
    """A key's last segments, as many as fit, joined by dots. A last index is left out, since it shifts."""
    names = [masked(segment.partition("=")[2] or segment) for segment in key if segment != "*"]
    if len(names) > 1 and key[-1].isdigit():
        names.pop()
    choices = (("…" if start else "") + ".".join(names[start:]) for start in range(len(names)))
    return next((each for each in choices if cells(each) <= width), ending(".".join(names), max(width, 8)))


def _says_what_happened(change: Change) -> bool:
    has_values = change.old is not None or change.new is not None
    is_plain = change.aspect in ("content", "link") and change.category != "health" and has_values
    return change.kind == "changed" or not is_plain


def _came_or_went(change: Change, width: int) -> list[Piece]:
    what = f"{'link' if change.aspect == 'link' else 'file'} {change.kind}"
    content = change.new if change.kind == "added" else change.old
    return [what, (f": {glimpse(content, max(width - len(what) - 2, 8))}" if content else "", "dim")]


def changes_in_full(changes: Iterable[Change]) -> Lines:
    """Each change in full, after a blank line. The files that a new source began with share one line."""
    baseline: Counter[tuple[str, str]] = Counter()
    for change in changes:
        if is_baseline(change):
            baseline[split_path(change.path)[0], first_words(change)] += 1
        else:
            yield line()
            yield from change_in_full(change)
    if baseline:
        yield line()
    for (source, how), count in baseline.items():
        yield line(risk_label("low"), (source, "bold"), f"  {words.plural(count, 'file')} {how}")


def is_baseline(change: Change) -> bool:
    return change.aspect == "first" and change.risk == "low"


def change_in_full(change: Change) -> Lines:
    """A change's address, why it matters, and all that differs."""
    place = f"  line {change.line}" if change.line else f"  {masked(change.item)}" if change.item else ""
    yield line(risk_label(change.risk), (change.address, "bold"), (f"{place}  {change.id}", "dim"))
    yield line(MARGIN, (f"{change.category}: {masked(change.why)}", "dim"))
    if change.loaded_by:
        yield line(MARGIN, loaded_by(change.loaded_by, change.path))
    if change.aspect != "first" and (change.old is not None or change.new is not None):
        yield from (line(MARGIN, *row) for row in difference_rows(change.kind, *sides(change)))


def difference_rows(kind: str, old: Value, new: Value) -> Iterator[list[Piece]]:
    """Short values as `old → new`, texts word by word, and the rest line by line. Nothing is cut."""
    if kind == "changed":
        was, now = as_text(old), as_text(new)
        is_short = len(words.visible(masked(was + now))) <= _SHORT_VALUES
        is_prose = isinstance(old, str) and isinstance(new, str) and " " in old and " " in new
        if not is_prose and (is_short or describe_secret_change(old, new)):
            yield arrow(old, new, _SHORT_VALUES + 3)
            return
        if is_prose or type(old) is type(new) is not str:
            texts = (old, new) if is_prose else ("\n".join(outline(old)), "\n".join(outline(new)))
            yield from word_diff(*texts)
            return
    if kind != "added":
        for row in outline(old):
            yield [(f"- {row}", OLD)]
    if kind != "removed":
        for row in outline(new):
            yield [(f"+ {row}", NEW)]


def arrow(old: Value, new: Value, width: int) -> list[Piece]:
    """`old → new` in about `width` columns, from where the two begin to differ."""
    if news := describe_secret_change(old, new):
        return [(news, "yellow")]
    was, now = contrast(old, new, width)
    return [(was, OLD), " → ", (now, NEW)]


def word_diff(old: str, new: str) -> Iterator[list[Piece]]:
    """The lines of one text, with `[-what went-]` and `{+what came+}` marked in place."""
    row: list[Piece] = []
    for text, style in word_runs(old, new):
        marked = _MARKS[style].format(text) if text and style in _MARKS else text
        for index, part in enumerate(marked.split("\n")):
            if index:
                yield row
                row = []
            row.append((part, style))
    yield row


def word_runs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """What stayed, went and came, in order, each with its style."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    pairs = matches(old, new)
    paired = set(pairs)
    # A space that stands alone between two edits would cut one phrase into many.
    anchors = [(i, j) for i, j in pairs if old[i] != " " or {(i - 1, j - 1), (i + 1, j + 1)} & paired]
    done = 0
    for olds, news in gaps(anchors, range(len(old)), range(len(new))):
        yield masked("".join(new[done : news.start])), ""
        went, came = "".join(old[olds.start : olds.stop]), "".join(new[news.start : news.stop])
        if went != came and PLACEHOLDER.fullmatch(went) and PLACEHOLDER.fullmatch(came):
            yield f"<{SECRET_CHANGED}>", "yellow"
        else:
            yield masked(went), OLD
            yield masked(came), NEW
        done = news.stop
    yield masked("".join(new[done:])), ""


def group_table(groups: Sequence[Group], width: int, *, indent: str = "", ids: bool = True) -> Lines:
    """One aligned line for each group: its risk, its place, what happened, and its id."""
    room = width - (ID_LENGTH + 2) * ids
    places = [_place(group, width // 3) for group in groups]
    place_width = max(map(cells, places), default=0)
    for group, place in zip(groups, places, strict=True):
        pieces = _summary(group, room - len(indent + MARGIN) - place_width - 2)
        row = fitted(line(indent, risk_label(group.risk), padded(place, place_width), "  ", *pieces), room)
        yield row + line((" " * (room - row.cell_len + 2) + group.id, "dim")) if ids else row


def _place(group: Group, width: int) -> str:
    """The path to show for a group. A skill or plugin goes by its folder if the file's path is too long."""
    paths = {change.path for change in group.changes}
    if group.kind in ("skill", "plugin") and len(paths) == 1:
        whole = group.changes[0].path
        return whole if cells(whole) <= width else short_path(group.folder, width)
    return short_path(next(iter(paths)) if len(paths) == 1 else Address.parse(group.address).path, width)


def _without_item(change: Change) -> Change:
    """The change with only its field for a key, for a line that has named its job already."""
    key = parse_key(change.key)
    return replace(change, item=None, key=format_key(key[-2:] if key[-1].isdigit() else key[-1:]))


def _summary(group: Group, width: int) -> list[Piece]:
    changes = group.changes
    if len(changes) == 1:
        return gist(changes[0], width)
    paths = {change.path for change in changes}
    if group.kind == "baseline":
        return [f"{words.plural(len(paths), 'file')} {group.title}"]
    kinds = Counter(change.kind for change in changes)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    is_named = group.kind != "file" or len(paths) > 1
    title = words.shorten(masked(group.title), max(width - len(counts) - 2, 8))
    lead = f"{title}: {counts}" if is_named else counts
    if group.is_one_thing and width - cells(lead) > 20:
        first = _without_item(changes[0]) if group.kind == "job" else changes[0]
        return [lead, ("; ", "dim"), *gist(first, width - cells(lead) - 2)]
    return [lead]
