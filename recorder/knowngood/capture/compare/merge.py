"""A value made of the recorded one where a difference is taken back, and the live one where it stays."""

import json
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from knowngood.formats.edit import set_key
from knowngood.formats.errors import Unparsable
from knowngood.formats.layout import same
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Change
from knowngood_filters.identity import ABSENT, descend, embedded, item_segments, locate
from knowngood_filters.model import Key, Kind, Value
from knowngood_filters.pairing import pair_items
from knowngood_filters.pointer import format_key, parse_key

Item = TypeVar("Item", bound=Hashable)


class Merge:
    """The keys are those of the comparison from recorded to live."""

    def __init__(self, reverted: Iterable[tuple[Key, Kind]], staying: Iterable[Key]) -> None:
        self._reverted = set(reverted)
        self._reverting = _with_parents(key for key, _ in self._reverted)
        self._staying = _with_parents(staying)

    def reverts_any(self, key: Key) -> bool:
        return key in self._reverting

    def reverts_all(self, key: Key) -> bool:
        return key in self._reverting and key not in self._staying

    def value(self, old: Value, new: Value, key: Key = ()) -> Value:
        """Either side, and the result, may be ABSENT."""
        if not self.reverts_any(key):
            return new
        if self.reverts_all(key):
            return old
        was, now = embedded(old), embedded(new)
        if type(was) is not type(now) or not isinstance(was, dict | list):
            if (key, "changed") in self._reverted:
                return old
            # A key was addressed inside something that came, went or was replaced as a whole.
            whole = was if isinstance(was, dict | list) else now
            if not isinstance(whole, dict | list):
                return new
            was, now = (side if type(side) is type(whole) else type(whole)() for side in (was, now))
        merged = self._map(was, now, key) if isinstance(was, dict) else self._list(was, now, key)
        # What came only to hold the addressed key goes with it.
        return ABSENT if old is ABSENT and not merged else respelled(new, merged)

    def _map(self, old: dict[str, Value], new: dict[str, Value], key: Key) -> dict[str, Value]:
        merged = {
            name: self.value(old.get(name, ABSENT), new.get(name, ABSENT), (*key, name))
            for name in self._order(list(old), list(new), key)
        }
        return {name: value for name, value in merged.items() if value is not ABSENT}

    def _list(self, old: list[Value], new: list[Value], key: Key) -> list[Value]:
        old_names, new_names = item_segments(old), item_segments(new)
        partner = {j: i for i, j in pair_items(old, new, old_names, new_names)}
        # An item goes by its index in the recorded list or, if it is new, by a negative number.
        live_order = [partner.get(j, -j - 1) for j in range(len(new))]
        items = {}
        for j, number in enumerate(live_order):
            place = (*key, new_names[j])
            if number >= 0:
                items[number] = self.value(old[number], new[j], place)
            elif (place, "added") not in self._reverted:
                items[number] = new[j] if self.reverts_all(place) else self.value({}, new[j], place)
        for i in set(range(len(old))).difference(live_order):
            place = (*key, old_names[i])
            if (place, "removed") in self._reverted:
                items[i] = old[i]
            elif self.reverts_any(place) and "=" in old_names[i]:
                raise item_is_gone(place)
        order = self._order(list(range(len(old))), live_order, key)
        return [items[number] for number in order if number in items]

    def _order(self, old: list[Item], new: list[Item], key: Key) -> list[Item]:
        """A new order is a change of the container itself."""
        return _woven(old, new) if (key, "changed") in self._reverted else _woven(new, old)


def item_is_gone(key: Key) -> KnowngoodError:
    return KnowngoodError(f"all of {format_key(key)} is gone", "Address that, to bring it back whole.")


def with_value(value: Value, key: Key, new: Value) -> Value:
    """A copy with `new` at a key whose parent exists."""
    if not key:
        return new
    inner = embedded(value)
    step = (locate(inner, key[:1]) or key)[0]
    copy = inner.copy()
    copy[step] = with_value(inner[step], key[1:], new) if key[1:] else new
    return respelled(value, copy)


def respelled(original: Value, merged: Value) -> Value:
    """The merged value, as JSON in a string of the same layout if `original` is one."""
    if not isinstance(original, str) or embedded(original) is original:
        return merged
    if same(embedded(original), merged):
        return original
    with suppress(KnowngoodError, Unparsable):
        return set_key(original, "json", (), merged)
    return json.dumps(merged, ensure_ascii=False)


def _with_parents(keys: Iterable[Key]) -> set[Key]:
    return {key[:depth] for key in keys for depth in range(len(key) + 1)}


def _woven(main: Sequence[Item], other: Sequence[Item]) -> list[Item]:
    """`main`, with each item that only `other` has after the one that it follows there."""
    known = set(main)
    following: dict[Item | None, list[Item]] = {}
    anchor: Item | None = None
    for item in other:
        if item in known:
            anchor = item
        else:
            following.setdefault(anchor, []).append(item)
    return [*following.get(None, []), *(each for item in main for each in (item, *following.get(item, [])))]


def addressed_parts(change: Change, keys: Sequence[Key]) -> list[Change]:
    """The change itself or, where a key lies inside it, what it did to that key."""
    own = parse_key(change.key)
    if any(own[: len(key)] == key for key in keys):
        return [change]
    # Of two lists or two maps, only the order is this change's. Their items have changes of their own.
    if change.line is not None or (
        type(change.old) is type(change.new) and isinstance(change.old, list | dict)
    ):
        return []
    parts = []
    for key in keys:
        old, new = (descend(side, key[len(own) :]) for side in (change.old, change.new))
        if key[: len(own)] == own and old != new:
            kind: Kind = "added" if old is ABSENT else "removed" if new is ABSENT else "changed"
            old, new = (None if side is ABSENT else side for side in (old, new))
            parts.append(replace(change, key=format_key(key), kind=kind, old=old, new=new))
    return parts
