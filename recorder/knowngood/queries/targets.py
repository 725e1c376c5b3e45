"""An ADDRESS as the subject of a new rule. It need not be recorded, or even exist yet."""

import glob
import os
import posixpath
import re
from dataclasses import dataclass
from typing import NamedTuple

from knowngood.config.model import Config, Source
from knowngood.config.policy.resolve import Policies
from knowngood.config.validation import suggestion
from knowngood.formats.sqlite.connect import is_database
from knowngood.model import words
from knowngood.model.address import is_outside, key_starts
from knowngood.model.errors import UsageError
from knowngood.model.state import State, split_path
from knowngood.model.system.files import is_within
from knowngood.queries.addresses import recorded_paths
from knowngood_filters.model import Key
from knowngood_filters.pointer import parse_key

# A backslash stands in brackets, as the config takes a bare one for a Windows path.
_LITERALLY = {"*": r"\*", "?": r"\?", "[": r"\[", "{": r"\{", "\\": r"[\\]"}
# A config can't hold what can't be printed. This stands for any one character but those of plain ASCII.
_UNPRINTABLE = "[! -~]"


@dataclass(frozen=True)
class Target:
    """A source, folder or file, and perhaps a table in that file."""

    path: str
    table: str | None
    exists: bool

    @property
    def source(self) -> str:
        return split_path(self.path)[0]

    @property
    def match(self) -> str:
        """The glob for this one path."""
        inside = split_path(self.path)[1]
        spelt = "".join(_LITERALLY.get(each, each) if each.isprintable() else _UNPRINTABLE for each in inside)
        return "/" + re.sub(" $", "[ ]", spelt) if inside else "**"

    @property
    def table_match(self) -> str | None:
        return self.table and glob.escape(self.table)


class KeyLocation(NamedTuple):
    path: str
    key: Key
    # Where it is, or would be, on this machine.
    file: str


def find_key(config: Config, text: str) -> KeyLocation:
    """Resolves an address that need not exist yet.

    If a name has `#` in it, the longest that exists wins. Where none does, the key begins at `#/`.
    """
    sources = State(sources={source.name: _described(source) for source in config.sources})
    readings = [(path, cut) for cut in key_starts(text) for path in _paths(text[:cut], sources)]
    existing = [(path, cut) for path, cut in readings if os.path.lexists(_file(path, sources))]
    # A mistyped source must not be taken for a folder that is yet to be made in the home.
    is_file_path = text.startswith(("/", "~", "./", "../")) or split_path(text)[0] in sources.sources
    planned = [
        (path, cut)
        for path, cut in readings
        if cut == len(text.partition("#/")[0]) and (is_file_path or not is_outside(split_path(path)[1]))
    ]
    if not existing and not planned:
        hint = suggestion(split_path(text)[0], sources.sources)
        raise UsageError(f"{words.brief(text, 200)} lies in no source", f"An address is SOURCE/PATH. {hint}")

    path, cut = (existing or planned)[0]
    return KeyLocation(path, parse_key(text[cut + 1 :]), _file(path, sources))


def find_target(config: Config, text: str) -> Target:
    path, key, file = find_key(config, text)
    exists = os.path.lexists(file)
    if key and (len(key) > 1 or not key[0] or (exists and not _can_hold_tables(file))):
        raise UsageError(
            "a policy is for a folder, a file or a table, not for a key or a row",
            "To have a key's changes skipped: knowngood noise add ADDRESS --why TEXT",
        )
    target = Target(path, key[0] if key else None, exists)
    [source] = (each for each in config.sources if each.name == target.source)
    if key and (ignored := Policies(source).ignored(split_path(path)[1])):
        raise UsageError(
            f"{words.brief(path, 200)} is ignored, so its tables are not read: {ignored.why}",
            "Give the file a policy first: knowngood policy set ADDRESS track --why TEXT",
        )
    return target


def _described(source: Source) -> dict[str, object]:
    return source.describe() | {"is_file": source.path.is_file()}


def _paths(text: str, sources: State) -> list[str]:
    as_typed = posixpath.normpath(text)
    is_address = any(is_within(as_typed, name) for name in sources.sources)
    return [*([as_typed] if is_address else []), *recorded_paths(text, sources.sources)]


def _file(path: str, sources: State) -> str:
    return os.path.expanduser(sources.file(path))


def _can_hold_tables(file: str) -> bool:
    """Whether the file is a database, or empty, as a new one is until its first write."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as opened:
        head = opened.read(100)
    return not head or is_database(head)
