"""Takes a difference apart, down to the single values that came, went or changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from knowngood_filters.identity import embedded
from knowngood_filters.model import Context, Difference, Key, Value
from knowngood_filters.risk import lexicon
from knowngood_filters.vocabulary import spaced

# The field that holds a setting's value in a name/value pair, and the field that holds its name.
_VALUE_FIELDS = frozenset({"value", "val", "v", "value_json", "Value", "data"})
_NAME_FIELDS = ("key", "name", "k", "setting", "Name", "Key")
DEEPEST = 100


@dataclass(frozen=True, slots=True)
class Edit:
    """One value, with what surrounds it. None stands for a value that is absent or empty."""

    key: Key
    # The settings that it stands under, outermost first, as words. Indexes and row keys are left out.
    names: tuple[str, ...]
    old: Value = None
    new: Value = None
    # The containers around it, one for each segment of the key. None where that side has none.
    old_parents: tuple[Value, ...] = ()
    new_parents: tuple[Value, ...] = ()
    reordered: bool = False

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def value(self) -> Value:
        return self.old if self.new is None else self.new

    @property
    def is_item(self) -> bool:
        return bool(self.key) and any(
            isinstance(side[-1], list) for side in (self.old_parents, self.new_parents)
        )


def edits(difference: Difference, context: Context) -> Iterator[Edit]:
    key = difference.key
    olds, news = (_padded(parents, len(key)) for parents in (difference.old_parents, difference.new_parents))
    holders = tuple(new or old for old, new in zip(olds, news, strict=True))
    names: tuple[str, ...] = ()
    for depth in range(1, len(key) + 1):
        names = _named(names, key[:depth], holders[:depth], context.database)
    if difference.is_order:
        yield Edit(key, names, embedded(difference.old), embedded(difference.new), olds, news, reordered=True)
    else:
        yield from _split(Edit(key, names, difference.old, difference.new, olds, news), context.database)


def beside(edit: Edit, name: str) -> Edit:
    """The edit of another key in the same map. Its sides may be equal."""
    holders = (edit.old_parents[-1], edit.new_parents[-1])
    old, new = (_content(each.get(name)) if isinstance(each, dict) else None for each in holders)
    return replace(edit, key=(*edit.key[:-1], name), names=(*edit.names[:-1], spaced(name)), old=old, new=new)


def switch(value: Value) -> bool | None:
    """Whether a value says on or off, however it is spelled."""
    if isinstance(value, bool):
        return value
    word = value_words(value)
    return True if word in lexicon.ON else False if word in lexicon.OFF else None


def value_words(value: Value) -> str:
    """A short value as words, to be looked up."""
    text = str(value) if isinstance(value, str | int) else ""
    return spaced(text) if text[:1].isalnum() and len(text) < 40 and _is_identifier(text) else ""


def _padded(parents: tuple[Value, ...], depth: int) -> tuple[Value, ...]:
    return tuple(map(embedded, parents)) if len(parents) == depth else (None,) * depth


def _split(edit: Edit, database: bool) -> Iterator[Edit]:
    old, new = _content(edit.old), _content(edit.new)
    children = _children(old, new) if len(edit.key) < DEEPEST else []
    containers = [side if isinstance(side, dict | list) else None for side in (old, new)]
    parents = (*edit.old_parents, containers[0]), (*edit.new_parents, containers[1])
    for segment, was, now in children:
        key = (*edit.key, segment)
        names = _named(edit.names, key, parents[0 if now is None else 1], database)
        yield from _split(Edit(key, names, was, now, *parents), database)
    reordered = not children and all(containers) and repr(old) != repr(new)
    if not reordered:
        old, new = (None if isinstance(side, dict | list) else side for side in (old, new))
    if old is not None or new is not None or not children:
        yield Edit(edit.key, edit.names, old, new, edit.old_parents, edit.new_parents, reordered)


def _content(value: Value) -> Value:
    return None if value == "" else embedded(value)


def _children(old: Value, new: Value) -> list[tuple[str, Value, Value]]:
    if not isinstance(old, dict | list) and not isinstance(new, dict | list):
        return []
    old_map, new_map = (side if isinstance(side, dict) else {} for side in (old, new))
    old_list, new_list = (side if isinstance(side, list) else [] for side in (old, new))
    children = [
        (name, old_map.get(name), new_map.get(name))
        for name in new_map | old_map
        if name not in old_map or name not in new_map or old_map[name] != new_map[name]
    ]
    children += [(str(index), None, item) for index, item in _lacking(new_list, old_list)]
    return children + [(str(index), item, None) for index, item in _lacking(old_list, new_list)]


def _lacking(items: list[Value], others: list[Value]) -> list[tuple[int, Value]]:
    known = set(map(repr, others)) if items else set()
    return [(index, item) for index, item in enumerate(items) if not known or repr(item) not in known]


def _named(names: tuple[str, ...], key: Key, holders: tuple[Value, ...], database: bool) -> tuple[str, ...]:
    segment, holder = key[-1], holders[-1]
    if isinstance(holder, list) or (database and len(key) == 2) or (holder is None and _is_position(segment)):
        return names
    if segment in _VALUE_FIELDS:
        fields = [holder.get(field) for field in _NAME_FIELDS] if isinstance(holder, dict) else []
        row = key[1] if database and len(key) == 3 else segment
        segment = next((field for field in fields if isinstance(field, str)), row)
    in_item = (len(key) > 1 and isinstance(holders[-2], list)) or (database and len(key) == 3)
    if in_item and names and lexicon.COLLECTIONS.ends(names[-1]):
        names = (*names, "")  # the member itself, which has no name here
    return _extended(names, segment)


def _is_position(segment: str) -> bool:
    return segment.isdecimal() or "=" in segment


@lru_cache(maxsize=8192)
def _extended(names: tuple[str, ...], segment: str) -> tuple[str, ...]:
    name = spaced(segment) if _is_identifier(segment) else ""
    if len(names) > 1 and lexicon.COLLECTIONS.ends(names[-2]) and not _is_setting(names[-1]):
        names = (*names[:-1], "")
    # `sandbox.enabled` reads as `sandbox_enabled`.
    if names and names[-1] and name and not lexicon.FILLERS.trim(name):
        return (*names[:-1], f"{names[-1]} {name}")
    return (*names, name)


def _is_setting(name: str) -> bool:
    """Whether a key in a collection is a setting, not the name that a user gave a member."""
    settings = (lexicon.ALLOWING, lexicon.DENYING, lexicon.GRANTS, lexicon.HOOKS, lexicon.TOOLS)
    return any(name in terms for terms in settings) or lexicon.TOOL_SERVERS.is_in(name)


def _is_identifier(name: str) -> bool:
    """Whether it could be a setting's name, and is no path, pattern or sentence."""
    return len(name) <= 80 and re.fullmatch(r"[\w.:$@ -]+", name) is not None and name.count(" ") < 4
