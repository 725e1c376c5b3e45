"""A commit's manifest: a line of JSON a path. A run parses and rewrites only the lines that it needs."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from knowngood.model import jsontext
from knowngood.model.errors import KnowngoodError
from knowngood.model.state import CONTENT, INTACT, Entry, entry_from_json
from knowngood_filters.lazy import regex
from knowngood_mirror.names import stored_path

_PLAIN_PATH = regex(r'\{"path": "([^"\\]*)"')


def part_path(path: str, part: str) -> str:
    """Where in the tree one part of an entry lies."""
    if part == INTACT:
        return "record/intact/" + stored_path(path)
    return "state/" + stored_path(path if part == CONTENT else f"{path}/{part}")


class Listing(NamedTuple):
    """An entry as a commit holds it."""

    entry: Entry
    line: str
    # Where in the tree each of its parts lies.
    places: dict[str, str]


def listing(path: str, entry: Entry) -> Listing:
    places = {part: part_path(path, part) for part in entry.parts}
    fields = {"path": path, **entry.to_json(), **({"parts": places} if places else {})}
    return Listing(entry, jsontext.dumps(fields), places)


class Manifest(Mapping[str, Entry]):
    """A commit's entries by path, parsed on demand. `files` are the commit's blob ids, by their tree path."""

    def __init__(self, data: bytes, files: Mapping[str, str]) -> None:
        self.files = files
        self._lines = {_path_of(line): line for line in data.decode().split("\n") if line}
        self._entries: dict[str, Entry] = {}

    def __getitem__(self, path: str) -> Entry:
        if path not in self._entries:
            fields = json.loads(self._lines[path])
            fields["parts"] = {part: self._blob(stored) for part, stored in fields.get("parts", {}).items()}
            self._entries[path] = entry_from_json(fields)
        return self._entries[path]

    def __contains__(self, path: object) -> bool:
        return path in self._lines

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)

    def _blob(self, stored: str) -> str:
        # Not a KeyError, which `get` would take to mean that the path was never recorded.
        if stored not in self.files:
            raise KnowngoodError("a snapshot lacks a file that its manifest names", "Run: knowngood verify")
        return self.files[stored]

    def stored_paths(self, path: str) -> list[str]:
        """The tree paths of an entry's parts, as they were written: a later release may escape more names."""
        return list(json.loads(self._lines[path]).get("parts", {}).values()) if path in self._lines else []

    def secrets(self) -> set[str]:
        """The placeholders of the secrets that its entries hold."""
        holders = (path for path, line in self._lines.items() if '"secrets"' in line)
        return {placeholder for path in holders for placeholder in self[path].secrets}

    def line(self, path: str) -> str | None:
        return self._lines.get(path)


def _path_of(line: str) -> str:
    plain = _PLAIN_PATH.match(line)
    return plain[1] if plain else str(json.loads(line)["path"])
