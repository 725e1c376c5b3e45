"""Tells the changes that some snapshots made from those that others made before, between and after them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from knowngood.model.records import Change
from knowngood.queries.review.lines import lines_of
from knowngood_filters.model import Key
from knowngood_filters.pointer import overlap, parse_key

CHANGED_AGAIN = "it was changed again by something else, so it stays"


@dataclass(frozen=True)
class Share:
    """One difference, split by who made it."""

    own: Change | None = None
    others: Change | None = None
    # Whether the others' part lies on top of an own change, which so cannot be taken back.
    conflicts: bool = False


class OwnChanges:
    """The changes to one path that are to be taken back."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self._changes = list(changes)
        hunks = [each for each in self._changes if each.line is not None]
        self._added = {line for hunk in hunks for line in lines_of(hunk.new)}
        self._removed = {line for hunk in hunks for line in lines_of(hunk.old)}

    def share(self, change: Change) -> Share:
        """`change` leads from the state before the first own change to the live one."""
        if change.line is not None:
            return self._share_lines(change)
        place = _place(change)
        here = [each for each in self._changes if each.line is None and each.aspect == change.aspect]
        alike = [each for each in here if _place(each) == place]
        if any(each.old == change.old for each in alike) and any(each.new == change.new for each in alike):
            return Share(own=change)
        is_list_item = place[-1:] == ("",) and change.kind != "changed"
        touches = (overlap(_place(each), place) for each in here)
        return Share(others=change, conflicts=not is_list_item and any(touches))

    def _share_lines(self, hunk: Change) -> Share:
        own_old, others_old = _parted(hunk.old, self._removed)
        own_new, others_new = _parted(hunk.new, self._added)
        if others_old is None and others_new is None:
            return Share(own=hunk)
        # A line that was replaced, and whose replacement is gone, was rewritten once more.
        conflicts = bool(own_old and others_new and not own_new and self._added)
        if conflicts or not (own_old or own_new):
            return Share(others=hunk, conflicts=conflicts)
        return Share(_hunk(hunk, own_old, own_new), _hunk(hunk, others_old, others_new))


def _place(change: Change) -> Key:
    """Its key without list indexes, which shift."""
    return tuple("" if segment.isdecimal() else segment for segment in parse_key(change.key))


def _parted(text: object, own: set[str]) -> tuple[str | None, str | None]:
    mine, theirs = ([line for line in lines_of(text) if (line in own) == side] for side in (True, False))
    return "\n".join(mine) if mine else None, "\n".join(theirs) if theirs else None


def _hunk(hunk: Change, old: str | None, new: str | None) -> Change:
    return replace(
        hunk, old=old, new=new, kind="added" if old is None else "removed" if new is None else "changed"
    )
