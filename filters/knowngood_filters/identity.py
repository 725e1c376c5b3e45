"""How list items are named, and how a key finds its way into a value."""

import json
from collections import Counter
from collections.abc import Iterator

from knowngood_filters.model import Key, Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER

# What stands under a key that is not there, which null does not.
ABSENT: Value = object()

# In order of preference. They are part of every recorded key, so entries may only be appended.
IDENTITY_FIELDS = ("id", "uuid", "job_id", "jobId", "name", "key", "slug", "ID", "Id", "Name", "Key", "_id")
NAME_FIELDS = ("name", "title", "label", "display_name", "displayName", "Name")
LONGEST_IDENTITY = 200
DEEPEST_EMBEDDED = 100


def item_segments(items: list[Value]) -> list[str]:
    """Each item's key segment: `id=digest` where no other item shares that, else its index."""
    identities = [_identity(item) for item in items]
    uses = Counter(identities)
    return [name if name and uses[name] == 1 else str(index) for index, name in enumerate(identities)]


def item_name(item: Value) -> str | None:
    """What a person would call a list item or a row, which may keep its name in a JSON cell."""
    if not isinstance(item, dict):
        return None
    cells = (embedded(cell) for cell in item.values() if isinstance(cell, str))
    records = [item, *(cell for cell in cells if isinstance(cell, dict))]
    for fields in (NAME_FIELDS, IDENTITY_FIELDS):
        for record in records:
            if field := _naming_field(record, fields):
                return str(record[field])
    return None


def locate(value: Value, key: Key) -> tuple[str | int, ...] | None:
    """A key as plain dict keys and indexes, or None if it is absent. It stops at a string of JSON."""
    path: list[str | int] = []
    for segment in key:
        if isinstance(value, str) and embedded(value) is not value:
            break
        step = _step(value, segment)
        if step is None:
            return None
        path.append(step)
        value = value[step]
    return tuple(path)


def descend(value: Value, key: Key) -> Value:
    """The value under `key`, also inside JSON that a string holds, or ABSENT."""
    for segment in key:
        value = embedded(value)
        steps = locate(value, (segment,))
        if not steps:
            return ABSENT
        value = value[steps[0]]
    return value


def embedded(value: Value) -> Value:
    """The dict or list inside a JSON string, else the value itself."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        inner = json.loads(value, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        return value
    return value if _is_too_deep(inner) else inner


def leaves(value: Value, key: Key = ()) -> Iterator[tuple[Key, Value]]:
    """Every scalar and empty container in a value, with its key, looking inside JSON strings."""
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        inner = embedded(value)
        if inner and isinstance(inner, dict):
            pending += [((*key, name), child) for name, child in inner.items()]
        elif inner and isinstance(inner, list):
            pending += [((*key, name), item) for name, item in zip(item_segments(inner), inner, strict=True)]
        else:
            yield key, inner


def has_more_values(value: Value, most: int) -> bool:
    """Whether more than `most` values lie below this one. It stops counting there."""
    pending = [value]
    while pending and most >= 0:
        inner = embedded(pending.pop())
        if isinstance(inner, dict | list):
            most -= len(inner)
            pending += inner.values() if isinstance(inner, dict) else inner
    return most < 0


def _identity(item: Value) -> str | None:
    field = _naming_field(item, IDENTITY_FIELDS) if isinstance(item, dict) else None
    return field and f"{field}={item[field]}"


def _naming_field(record: dict[str, Value], fields: tuple[str, ...]) -> str | None:
    for field in fields:
        if field in record and _can_name(record[field]):
            return field
    return None


def _can_name(value: Value) -> bool:
    if isinstance(value, str):
        # A secret can't name an item: the live file has the secret where the record has a placeholder.
        return 0 < len(value) <= LONGEST_IDENTITY and not PLACEHOLDER.search(value)
    return type(value) is int


def _step(container: Value, segment: str) -> str | int | None:
    if isinstance(container, dict):
        return segment if segment in container else None
    if not isinstance(container, list):
        return None
    if segment.isdecimal():
        return int(segment) if int(segment) < len(container) else None
    segments = item_segments(container)
    return segments.index(segment) if segment in segments else None


def without_repeats(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a repeated key would hide its first value")
    return record


def _is_too_deep(value: Value) -> bool:
    level = [value]
    for _ in range(DEEPEST_EMBEDDED):
        children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True
