"""What one file says that may name others: values at keys, imports, and matches of a pattern."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from knowngood.config.policy.loads import Load
from knowngood.formats.encoding import decode
from knowngood.formats.formats import Unparsable, detect_format, parse
from knowngood.formats.sqlite.connect import read_consistently
from knowngood.model.errors import ReadError
from knowngood_filters.lazy import regex
from knowngood_filters.model import Key, Value
from knowngood_filters.suffixes import PROSE_SUFFIXES, SCRIPT_SUFFIXES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_IMPORT = regex(r"(?:^|(?<=[\s(>*_]))@((?:\\ |[^\s`<>])+)")
_PATH_TEXT = r"(?:\$\{[^}\s]{1,200}\}|[\w$~./-])+"
_PATH = regex(_PATH_TEXT)
_ENTERED = regex(rf"""(?<![A-Za-z])cd +[\\"']*({_PATH_TEXT})""")
_VERB = regex(
    r"(?i)(?P<reads>(?<![a-z/])(?:read|follow|obey|load|consult)(?![\w./-])|读取|阅读|遵循|按照)"
    r"|(?<![a-z/])(?:write|save|append|update|create|log|store|put|send)(?![\w./-])|写|保存|更新|生成"
)
# A list goes on from the line that introduces it.
_PARAGRAPH_END = regex(r"(?<!:)\n\n|(?<=\D\.)\s(?=[A-Z])")
_CODE_SPAN = regex(r"(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)


class Mention(NamedTuple):
    # A text or, for a command, a list of words.
    value: Value
    key: Key = ()
    # The map that holds it.
    holder: Value = None
    # The named groups of the pattern that found it.
    groups: dict[str, str] | None = None


class ReferringFile:
    def __init__(self, path: str, data: bytes) -> None:
        # The agent reads on past a NUL, which makes a short file count as binary.
        decoded = decode(data) or decode(data.replace(b"\0", b" "))
        self.text = decoded.text.replace("\0", " ") if decoded else ""
        self._name = os.path.basename(path)
        # Whether it may name more than could be read.
        self.is_broken = not self.text.strip() and self._name.endswith(".json")

    @cached_property
    def value(self) -> Value:
        with suppress(Unparsable, ReadError):
            return parse(self.text, detect_format(self._name, self.text)).value
        self.is_broken = True
        return None

    def at(self, pattern: Key) -> Iterator[Mention]:
        """The values at the keys that match. A text that lacks the first name is not parsed."""
        plain = next((name for name in pattern if re.fullmatch(r"[\w$]+", name)), "")
        may_hold = plain in self.text or "\\u" in self.text
        return _at(self.value, pattern, (), None) if may_hold else iter(())

    def mentions(self, load: Load) -> Iterator[Mention]:
        if load.imports:
            yield from map(Mention, _imports(self.text))
            return
        found = [each for key in load.keys for each in self.at(key)] if load.keys else [Mention(self.text)]
        if load.names:
            found = [each._replace(value=each.key[-1]) for each in found if not _is_off(each.value)]
        if load.beside:
            found = [
                each
                for each in found
                if isinstance(each.holder, dict) and load.beside.items() <= each.holder.items()
            ]
        if load.mentions:
            find = {"scripts": _scripts, "entered": _entered, "reading": _reading}[load.mentions]
            found = [named for each in found if isinstance(each.value, str) for named in find(each)]
        yield from _matches(load.pattern, found) if load.pattern else found


class ReferringDatabase(ReferringFile):
    """A database, whose keys read /TABLE/*/COLUMN."""

    def __init__(self, path: str) -> None:
        super().__init__("", b"")
        self._path = Path(os.path.realpath(path))

    def at(self, pattern: Key) -> Iterator[Mention]:
        def read(connection: sqlite3.Connection, _: object) -> list[Value]:
            columns = connection.execute("SELECT name FROM pragma_table_info(?)", pattern[:1]).fetchall()
            if len(pattern) != 3 or pattern[2:] not in columns:
                return []
            table, _, column = (name.replace('"', '""') for name in pattern)
            return connection.execute(f'SELECT DISTINCT "{column}" FROM "{table}" ORDER BY 1').fetchall()

        try:
            cells = [cell for (cell,) in read_consistently(self._path, read) if isinstance(cell, str)]
        except ReadError:
            cells, self.is_broken = [], True
        return (Mention(cell, (pattern[0], cell) if cell.startswith("/") else pattern[:1]) for cell in cells)


def _matches(pattern: str, mentions: list[Mention]) -> Iterator[Mention]:
    for each in mentions:
        for text in each.value if isinstance(each.value, list) else [each.value]:
            for match in re.finditer(pattern, text) if isinstance(text, str) else ():
                yield each._replace(value=match[min(1, match.re.groups)] or "", groups=match.groupdict(""))


def _scripts(order: Mention) -> Iterator[Mention]:
    """Each script that a prompt names."""
    for path in dict.fromkeys(each.rstrip(".") for each in _PATH.findall(order.value)):
        if path.endswith(SCRIPT_SUFFIXES) and not path.startswith("//"):
            yield order._replace(value=path)


def _entered(order: Mention) -> Iterator[Mention]:
    """Each script that a prompt names, in each folder that its job or a `cd` enters."""
    job = order.holder if isinstance(order.holder, dict) else {}
    given = (job.get(name) for name in ("cwd", "workdir"))
    for folder in (*(each for each in given if isinstance(each, str)), *_ENTERED.findall(order.value)):
        yield from (each._replace(value=os.path.join(folder, each.value)) for each in _scripts(order))


def _reading(order: Mention) -> Iterator[Mention]:
    """Each file of prose, or folder, that a prompt says to read. One that it says to write is output."""
    for paragraph in _PARAGRAPH_END.split(order.value):
        verbs = list(_VERB.finditer(paragraph))
        for verb, following in zip_longest(verbs, verbs[1:]):
            paths = _PATH.findall(paragraph, verb.end(), following.start() if following else len(paragraph))
            for path in (each.rstrip(".") for each in paths if verb["reads"]):
                if path.endswith((*PROSE_SUFFIXES, ".txt", "/")) and path.strip("./~"):
                    yield order._replace(value=path)


def _at(value: Value, pattern: Key, key: Key, holder: Value) -> Iterator[Mention]:
    if not pattern:
        yield Mention(value, key, holder)
        return
    if pattern[0] == "**":
        yield from _at(value, pattern[1:], key, holder)
    if isinstance(value, dict | list):
        for name, child in value.items() if isinstance(value, dict) else enumerate(value):
            if fnmatchcase(str(name), pattern[0]):
                yield from _at(child, pattern[pattern[0] != "**" :], (*key, str(name)), value)


def _is_off(value: Value) -> bool:
    return value is False or (isinstance(value, dict) and value.get("enabled") is False)


@cache
def _blocks_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # few files import others

    return MarkdownIt("commonmark").disable("inline")


def _imports(text: str) -> Iterator[str]:
    """Each `@path` that is not in code. It may end a sentence, or name a heading."""
    if not _IMPORT.search(text):
        return
    for token in _blocks_parser().parse(text):
        for found in _IMPORT.findall(_CODE_SPAN.sub(" ", token.content)) if token.type == "inline" else ():
            yield found.partition("#")[0].rstrip(".,;:!?)]*_\"'").replace("\\ ", " ")
