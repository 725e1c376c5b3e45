"""A difference as the rules see it: one value, its name, and what else moved in the records around it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.model import Context, Difference, Key, Value
from knowngood_filters.noise import terms
from knowngood_filters.times import DAY, HOUR, MINUTE, moment, number
from knowngood_filters.vocabulary import words

# A record reaches this far out through nested maps: `/metrics/memory/rss` is beside `/updated_at`.
WIDEST_RECORD = 3
ROW_DEPTH = 2
# Extended JSON writes a value inside a map that only gives its type.
TYPE_WRAPPERS = ("$date", "$numberLong", "$numberInt", "$numberDouble")
_FORMAT_SUFFIX = regex(r"\.(?:txt|json[c5l]?|ya?ml|toml|ini|env|md|dat|db|sqlite3?)$", re.IGNORECASE)
_SECONDS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(d|days?|h|hours?|m|min|minutes?|s|sec|seconds?),? ?"
_ELAPSED = rf"(?P<parts>(?:{_PART}){{0,4}})(?:(?P<h>\d{{1,5}}):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))?)?"


class RecordPair(NamedTuple):
    """Both versions of a map or row."""

    key: Key
    old: dict[str, Value]
    new: dict[str, Value]


@dataclass(frozen=True)
class Field:
    """A value that moved. `old` is None where it is set for the first time."""

    name: str
    old: Value
    new: Value
    context: Context
    # The names around it, outermost first, beginning with the file's.
    owners: tuple[str, ...] = ()
    # The records that it is part of, innermost first.
    records: tuple[RecordPair, ...] = ()
    # How many of those it is a direct member of: two for the value of a key-value row.
    homes: int = 1
    # Whether it is an item of a plain list, and so has only the list's name.
    is_item: bool = False

    @property
    def owner(self) -> str:
        return self.owners[-1] if self.owners else ""

    @property
    def neighbours(self) -> list[str]:
        """The names in its own record. Empty if that is too large to describe one thing."""
        return [name for record in self.records[:1] if len(record.new) < 30 for name in record.new]

    @property
    def numbers(self) -> tuple[float, float] | None:
        old, new = number(self.old), number(self.new)
        return None if old is None or new is None else (old, new)

    @property
    def is_first_number(self) -> bool:
        return self.old is None and number(self.new) is not None


def file_name(context: Context) -> str:
    """The file's name as the name of its content: `last_run.txt` is `last_run`, `bot.pid` stays."""
    return _FORMAT_SUFFIX.sub("", context.path.rpartition("/")[2])


def field_of(difference: Difference, context: Context) -> Field:
    """The field of a difference that has a key."""
    difference = _new_row_as_its_value(_unwrapped(difference))
    names = [file_name(context), *_names(difference, context.database)]
    is_labelled = bool(difference.key) and bool(_label(difference.key[-1], difference.new_parents[-1]))
    is_uptime = terms.UPTIME.ends(names[-1])
    return Field(
        name=names[-1],
        old=elapsed(difference.old) if is_uptime else difference.old,
        new=elapsed(difference.new) if is_uptime else difference.new,
        context=context,
        owners=tuple(names[:-1]),
        records=tuple(_records(difference, context.database, is_labelled))[:WIDEST_RECORD],
        homes=2 if is_labelled else 1,
        is_item=bool(difference.key) and isinstance(difference.new_parents[-1], list),
    )


def _names(difference: Difference, database: bool) -> Iterator[str]:
    for depth, (segment, parent) in enumerate(zip(difference.key, difference.new_parents, strict=True)):
        if isinstance(parent, list) or (database and depth == ROW_DEPTH - 1):
            continue
        if label := _label(segment, parent):
            yield label
        elif not terms.VALUE.is_all_of(segment):
            yield segment
        elif database and depth == ROW_DEPTH:
            yield difference.key[depth - 1]


def _label(segment: str, record: Value) -> str | None:
    """The name that a key-value row or a name/value pair gives to the value under `segment`."""
    if not isinstance(record, dict):
        return None
    if not (terms.VALUE.is_all_of(segment) or "value" in words(segment)):
        return None
    labels = (cell for name, cell in record.items() if isinstance(cell, str) and terms.LABEL.ends(name))
    return next(labels, None)


def _records(difference: Difference, database: bool, is_labelled: bool) -> Iterator[RecordPair]:
    key, olds, news = difference.key, difference.old_parents, difference.new_parents
    for depth in reversed(range(len(key))):
        # The pairs in a list or table are the members of one record.
        holds_pairs = is_labelled and depth == len(key) - 2
        if holds_pairs:
            yield RecordPair(key[:depth], {}, {})
            return
        if isinstance(news[depth], dict):
            yield RecordPair(key[:depth], olds[depth], news[depth])
            is_item = (depth and isinstance(news[depth - 1], list)) or (database and depth == ROW_DEPTH)
            if is_item and not is_labelled:
                return


def _unwrapped(difference: Difference) -> Difference:
    key, olds, news = difference.key, difference.old_parents, difference.new_parents
    if not key or key[-1] not in TYPE_WRAPPERS or difference.kind != "changed":
        return difference
    return _unwrapped(replace(difference, key=key[:-1], old_parents=olds[:-1], new_parents=news[:-1]))


def _new_row_as_its_value(difference: Difference) -> Difference:
    """Turns a new key-value row that holds only a name and times into that name's first value."""
    row = difference.new
    if difference.kind != "added" or not isinstance(row, dict):
        return difference
    column = next((name for name in row if row[name] is not None and _label(name, row)), None)
    if column is None:
        return difference
    others = (cell for name, cell in row.items() if name != column and cell is not None)
    if [cell for cell in others if not moment(cell)] != [_label(column, row)]:
        return difference
    return replace(
        difference,
        key=(*difference.key, column),
        new=row[column],
        old_parents=(*difference.old_parents, {}),
        new_parents=(*difference.new_parents, row),
    )


def elapsed(value: Value) -> Value:
    """The seconds in a text such as `2h 10m` or `0:15:02`. Any other value comes back as it is."""
    match = re.fullmatch(_ELAPSED, value) if isinstance(value, str) and value else None
    if not match:
        return value
    parts = [*re.findall(_PART, match["parts"]), *((match[unit] or 0, unit) for unit in "hms")]
    return sum(float(amount) * _SECONDS[unit[0]] for amount, unit in parts)


FieldTest = Callable[[Field], object]


class Scene:
    """All the fields that moved in one file, by record, for rules that need more than one field."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._members: defaultdict[Key, list[Field]] = defaultdict(list)
        self._within: defaultdict[Key, list[Field]] = defaultdict(list)
        self._answers: dict[tuple[Key, FieldTest, bool], list[Field]] = {}
        for field in fields:
            for place, record in enumerate(field.records):
                self._within[record.key].append(field)
                if place < field.homes:
                    self._members[record.key].append(field)

    def beside(self, field: Field, test: FieldTest) -> list[Field]:
        """The fields that pass `test` in the nearest of this field's records that has any."""
        return self._nearest(field, test, nested=False)

    def around(self, field: Field, test: FieldTest) -> list[Field]:
        """Like `beside`, with the fields of nested maps counted in."""
        return self._nearest(field, test, nested=True)

    def _nearest(self, field: Field, test: FieldTest, *, nested: bool) -> list[Field]:
        for record in field.records:
            question = (record.key, test, nested)
            if question not in self._answers:
                fields = (self._within if nested else self._members)[record.key]
                self._answers[question] = list(filter(test, fields))
            if self._answers[question]:
                return self._answers[question]
        return []
