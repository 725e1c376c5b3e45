"""A group of changes as one line."""

from collections import Counter
from collections.abc import Sequence

from knowngood.cli.views.changes import MARGIN, gist, risk_label
from knowngood.cli.views.terminal import Lines, Piece, cells, fitted, line, padded, short_path
from knowngood.model import words
from knowngood.model.records import ID_LENGTH
from knowngood.model.values import masked
from knowngood.queries.review.groups import Group


def group_table(groups: Sequence[Group], width: int, *, indent: str = "", ids: bool = True) -> Lines:
    """One aligned line for each: its risk, its place, what happened, and its id."""
    room = width - (ID_LENGTH + 2) * ids
    places = [_place(group, width // 3) for group in groups]
    place_width = max(map(cells, places), default=0)
    for group, place in zip(groups, places, strict=True):
        pieces = _summary(group, room - len(indent + MARGIN) - place_width - 2)
        row = fitted(line(indent, risk_label(group.risk), padded(place, place_width), "  ", *pieces), room)
        yield row + line((" " * (room - row.cell_len + 2) + group.id, "dim")) if ids else row


def _place(group: Group, width: int) -> str:
    """A skill or a plugin goes by its folder, which says more than the name of its file."""
    paths = {change.path for change in group.changes}
    if group.kind in ("skill", "plugin") and len(paths) == 1:
        whole = group.changes[0].path
        return whole if cells(whole) <= width else short_path(group.folder, width)
    return short_path(next(iter(paths)) if len(paths) == 1 else group.address.partition("#")[0], width)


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
    lead = f"{masked(group.title)}: {counts}" if is_named else counts
    if group.is_one_thing and width - cells(lead) > 20:
        return [lead, ("; ", "dim"), *gist(changes[0], width - cells(lead) - 2)]
    return [lead]
