"""Reads token usage from one line of a transcript."""

import json
from typing import NamedTuple

from knowngood.formats.encoding import decode_lossy
from knowngood.model.policy import UsageSpec
from knowngood_filters.model import Value
from knowngood_filters.pointer import parse_key


class Counts(NamedTuple):
    """Token counts. `input` leaves out cache reads and writes."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(int.__add__, self, other))

    def minus(self, other: "Counts") -> "Counts":
        return Counts(*map(int.__sub__, self, other))


class LineUsage(NamedTuple):
    """What one line says of one model reply. Of several lines with one id, the last counts."""

    id: str | None
    model: str | None
    counts: Counts


class UsageReader:
    def __init__(self, spec: UsageSpec) -> None:
        self._spec = spec
        names = [segment for segment in parse_key(spec.output) if not segment.isdigit()]
        # Only a line that holds this name is worth parsing.
        self._marker = f'"{names[-1]}"'.encode() if names else b""

    def read(self, line: bytes) -> LineUsage | None:
        """The usage on a line, or None if it has none or isn't JSON."""
        if self._marker not in line:
            return None
        try:
            record = json.loads(decode_lossy(line))
        except (ValueError, RecursionError):
            return None
        if _at(record, self._spec.output) is None:
            return None
        return LineUsage(_name(record, self._spec.id), _name(record, self._spec.model), self._counts(record))

    def _counts(self, record: Value) -> Counts:
        spec = self._spec
        given = _count(record, spec.input)
        read, written = _count(record, spec.cache_read), _count(record, spec.cache_write)
        fresh = max(given - read - written, 0) if spec.input_includes_cache else given
        return Counts(fresh, _count(record, spec.output), read, written)


def _at(value: Value, pointer: str | None) -> Value:
    if pointer is None:
        return None
    for segment in parse_key(pointer):
        if isinstance(value, dict):
            value = value.get(segment)
        elif isinstance(value, list) and segment.isdecimal() and int(segment) < len(value):
            value = value[int(segment)]
        else:
            return None
    return value


def _name(record: Value, pointer: str | None) -> str | None:
    value = _at(record, pointer)
    return str(value) if type(value) in (str, int) and value != "" else None


def _count(record: Value, pointer: str | None) -> int:
    value = _at(record, pointer)
    return int(value) if type(value) in (int, float) and 0 <= value < 2**63 else 0
