"""What differs between two versions of a document, key by key and hunk by hunk.

deepdiff is slow on large values and compares lists by position. So it is given two outlines, from
which equal parts are pruned and in which list items that belong together share a number.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from knowngood_filters.hunks import hunks
from knowngood_filters.identity import embedded, item_name, item_segments
from knowngood_filters.model import Difference, Document, Key, Kind, Value
from knowngood_filters.pairing import pair_items, rules_reordered

# Below this depth a value is compared whole.
DEEPEST = 60
ABSENT = object()
KINDS: dict[str, Kind] = {"dictionary_item_added": "added", "dictionary_item_removed": "removed"}


class TooManyDifferences(Exception):
    pass


def differences(
    old: Document, new: Document, *, database: bool = False, most: float = math.inf
) -> list[Difference]:
    """Keys in the order of the document, then hunks. A new order is one change of the list or map."""
    found = [*_value_differences(old.value, new.value, database, most), *hunks(old, new)]
    if len(found) > most:
        raise TooManyDifferences
    return found


class _Place(NamedTuple):
    key: Key
    old: Value
    new: Value
    old_parents: tuple[Value, ...] = ()
    new_parents: tuple[Value, ...] = ()


class _Outlines:
    """Two nested dicts with the differing parts alone. Their keys are indexes into `places`."""

    def __init__(self, root: _Place, most: float) -> None:
        self._room = most
        self.places: list[_Place] = []
        self.old: dict[int, Value] = {}
        self.new: dict[int, Value] = {}
        self._add(root, self.old, self.new)

    def _add(self, place: _Place, old_outline: dict[int, Value], new_outline: dict[int, Value]) -> None:
        old, new = embedded(place.old), embedded(place.new)
        if not _can_descend(place, old, new):
            self._add_whole(place, old_outline, new_outline)
            return
        number, old_branch, new_branch = self._number(place), dict[int, Value](), dict[int, Value]()
        children, reordered = (
            _compare_maps(place.key, old, new) if isinstance(old, dict) else _compare_lists(old, new)
        )
        if reordered:
            whole = _Place(place.key, old, new, place.old_parents, place.new_parents)
            self._add_whole(whole, old_branch, new_branch)
        parents = (*place.old_parents, old), (*place.new_parents, new)
        for segment, old_child, new_child in children:
            self._add(_Place((*place.key, segment), old_child, new_child, *parents), old_branch, new_branch)
        if old_branch or new_branch:
            old_outline[number], new_outline[number] = old_branch, new_branch
        elif isinstance(place.old, str):
            self._add_whole(place, old_outline, new_outline)  # the same JSON, written another way

    def _add_whole(self, place: _Place, old_outline: dict[int, Value], new_outline: dict[int, Value]) -> None:
        # As reprs, so that types count, NaN equals itself, and deepdiff doesn't diff long texts by line.
        old, new = repr(place.old), repr(place.new)
        if old != new:
            self._room -= 1
            if self._room < 0:
                raise TooManyDifferences
            number = self._number(place)
            if place.old is not ABSENT:
                old_outline[number] = old
            if place.new is not ABSENT:
                new_outline[number] = new

    def _number(self, place: _Place) -> int:
        self.places.append(place)
        return len(self.places) - 1


def _value_differences(old: Value, new: Value, database: bool, most: float) -> Iterator[Difference]:
    if _same(old, new):
        return
    if old is None and new and isinstance(new, dict):
        old = {}  # front matter appeared
    outlines = _Outlines(_Place((), old, new), most)
    if not outlines.old and not outlines.new:
        return
    from deepdiff import DeepDiff

    tree = DeepDiff(outlines.old, outlines.new, view="tree", threshold_to_diff_deeper=0)
    kinds = {
        level.path(output_format="list")[-1]: KINDS.get(report, "changed")
        for report, levels in tree.items()
        for level in levels
    }
    for number in sorted(kinds):
        place = outlines.places[number]
        yield Difference(
            key=place.key,
            kind=kinds[number],
            old=None if place.old is ABSENT else place.old,
            new=None if place.new is ABSENT else place.new,
            item=_enclosing_item(place, database),
            old_parents=place.old_parents,
            new_parents=place.new_parents,
        )


def _same(old: Value, new: Value) -> bool:
    # `==` rules most out quickly, but holds that 1, 1.0 and True are equal.
    return bool(old == new) and (isinstance(old, str) or repr(old) == repr(new))


def _can_descend(place: _Place, old: Value, new: Value) -> bool:
    alike = type(old) is type(new) and isinstance(place.old, str) == isinstance(place.new, str)
    return alike and isinstance(old, dict | list) and len(place.key) < DEEPEST


_Children = list[tuple[str, Value, Value]]


def _compare_maps(key: Key, old: dict[str, Value], new: dict[str, Value]) -> tuple[_Children, bool]:
    children = [(name, was, now) for name, now in new.items() if not _same(was := old.get(name, ABSENT), now)]
    children += [(name, was, ABSENT) for name, was in old.items() if name not in new]
    return children, rules_reordered(key, old, new)


def _compare_lists(old: list[Value], new: list[Value]) -> tuple[_Children, bool]:
    old_names, new_names = item_segments(old), item_segments(new)
    pairs = pair_items(old, new, old_names, new_names)
    old_order = [old_index for old_index, _ in pairs]
    kept, before = set(old_order), {new_index: old[old_index] for old_index, new_index in pairs}
    children = [(old_names[i], was, ABSENT) for i, was in enumerate(old) if i not in kept]
    children += [
        (new_names[j], was, now) for j, now in enumerate(new) if not _same(was := before.get(j, ABSENT), now)
    ]
    return children, old_order != sorted(old_order)


def _enclosing_item(place: _Place, database: bool) -> str | None:
    """The name of the outermost list item or row around a place: the job, not an entry of its log."""
    chain = (*place.old_parents, place.old) if place.new is ABSENT else (*place.new_parents, place.new)
    for depth in range(1, len(chain)):
        is_item = isinstance(chain[depth - 1], list) or (database and depth == 2)
        if is_item and (name := item_name(embedded(chain[depth]))):
            return name
    return None
