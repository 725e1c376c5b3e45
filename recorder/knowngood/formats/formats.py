"""Which format a file has, and the Document that its text stands for."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import Protocol, cast

from knowngood.formats.edit_request import EditRequest
from knowngood.formats.errors import Unparsable
from knowngood.formats.layout import Layout, Node, document
from knowngood.formats.splices import Splice, with_line_feeds
from knowngood.model.errors import ReadError
from knowngood.model.policy import Format
from knowngood_filters.lazy import regex
from knowngood_filters.model import Document

__all__ = ["Format", "Unparsable", "detect_format", "handler", "locate", "parse"]


SUFFIXES: dict[Format, str] = {
    "json": "json jsonc json5 webmanifest code-workspace",
    "jsonl": "jsonl ndjson",
    "yaml": "yaml yml",
    "toml": "toml",
    "ini": "ini properties editorconfig gitconfig npmrc pypirc",
    "env": "env envrc flaskenv",
    "markdown": "md markdown mdc mdx",
    "text": "sh bash zsh fish ps1 bat py js mjs cjs ts rb pl lua sql rules csv tsv html xml rst",
}
_BY_SUFFIX = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes.split()}
_SOMETIMES_INI = {"cfg", "conf", "cnf", "config", "service", "timer", "socket", "desktop"}
_TWO_JSON_LINES = regex(r"\s*+\{.*\}[ \t]*+\n\s*+\{")
_ENV_LINE = regex(r"\s*+(?:#.*|(?:export\s+)?[A-Z][A-Z0-9_]*=.*)?")


class Handler(Protocol):
    """What each `NAME_file` module provides."""

    def locate(self, text: str) -> Layout:
        """Where each key and value stands. Raises Unparsable for a broken text."""

    def edit(self, request: EditRequest) -> Iterator[list[Splice]]:
        """Ways to make one edit, best first. The first that parses to the intended value is taken."""


def detect_format(name: str, text: str) -> Format:
    """A file's format: by the last suffix that names one, as in `Config.JSON.bak-2`, or else by content."""
    suffixes = _suffixes(name.rpartition("/")[2].partition(".")[2])
    named = next(filter(None, map(_BY_SUFFIX.get, reversed(suffixes))), None)
    if named and named != "json":
        return named
    text = with_line_feeds(text)
    if _holds_json_lines(text):
        return "jsonl"
    if named or (re.match(r"\s*[{\[/]", text) and _parses(text, "json")):
        return "json"
    if "txt" in suffixes or text.startswith("#!"):
        return "text"
    if not _SOMETIMES_INI.isdisjoint(suffixes) or re.match(r"(?:\s*+[#;].*+)*+\s*+\[", text):
        from knowngood.formats.ini_file import looks_like_ini

        return "ini" if _parses(text, "ini") and looks_like_ini(text) else "text"
    return "env" if all(map(_ENV_LINE.fullmatch, text.split("\n"))) and _parses(text, "env") else "text"


def parse(text: str, format: Format) -> Document:
    """The Document for a text. Raises Unparsable for a broken text, and ReadError for one past a limit."""
    text = with_line_feeds(text)
    return document(text, locate(text, format))


def locate(text: str, format: Format) -> Layout:
    """The layout of a text whose lines end in line feeds."""
    if format == "text":
        return Layout(prose=[(0, len(text))])
    return handler(format).locate(text)


@lru_cache(maxsize=1024)
def _suffixes(ending: str) -> list[str]:
    return [re.split(r"[~#( _]|-(?!workspace)", part)[0] for part in ending.lower().split(".")]


@cache
def handler(format: Format) -> Handler:
    """The format's module. It is imported by name, so that a run pays only for the parsers that it needs."""
    return cast(Handler, import_module(f"knowngood.formats.{format}_file"))


def _holds_json_lines(text: str) -> bool:
    return bool(_TWO_JSON_LINES.match(text)) and _parses(text, "jsonl")


def _parses(text: str, format: Format) -> bool:
    try:
        return locate(text, format).root is not None
    except (Unparsable, ReadError):
        return False


def keys_on_lines(text: str, format: Format, numbers: range) -> list[tuple[str, ...]]:
    """The outermost keys and list items that begin on these lines, counted from 1."""
    text = with_line_feeds(text)
    starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text) + 1]
    first, last = (starts[min(number, len(starts)) - 1] for number in (numbers.start, numbers.stop))

    def below(node: Node, key: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        node = node.opened()
        children = [(name, each.keys[0].start, each.node) for name, each in (node.entries or {}).items()]
        children += [(str(index), item.start, item) for index, item in enumerate(node.items or ())]
        for name, start, child in children:
            yield from [(*key, name)] if first <= start < last else below(child, (*key, name))

    root = locate(text, format).root
    return list(below(root, ())) if root else []
