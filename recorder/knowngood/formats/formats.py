"""Which format a file has, and the Document that its text stands for."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module

from knowngood.formats import json_file
from knowngood.formats.faults import Unparsable, too_many_values
from knowngood.formats.layout import Layout, Node, document
from knowngood.formats.splices import with_line_feeds
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.policy import Format
from knowngood_filters.model import Document
from knowngood_filters.secrets.patterns import regex

__all__ = ["Format", "Unparsable", "detect_format", "locate", "parse"]


_SUFFIXES: dict[Format, str] = {
    "json": "json jsonc json5 webmanifest code-workspace",
    "jsonl": "jsonl ndjson",
    "yaml": "yaml yml",
    "toml": "toml",
    "ini": "ini properties editorconfig gitconfig npmrc pypirc",
    "env": "env envrc flaskenv",
    "markdown": "md markdown mdc mdx",
    "text": "sh bash zsh fish ps1 bat py js mjs cjs ts rb pl lua sql rules csv tsv html xml rst",
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SOMETIMES_INI = {"cfg", "conf", "cnf", "config", "service", "timer", "socket", "desktop"}
_TWO_JSON_LINES = regex(r"\s*+\{.*\}[ \t]*+\n\s*+\{")
_ENV_LINE = regex(r"\s*+(?:#.*|(?:export\s+)?[A-Z][A-Z0-9_]*=.*)?")


def detect_format(name: str, text: str) -> Format:
    """By the last suffix that names a format, as in `Config.JSON.bak-2`; otherwise by content."""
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
    """Raises Unparsable for a broken text, and ReadError for one past a limit."""
    text = with_line_feeds(text)
    return document(text, locate(text, format))


def locate(text: str, format: Format) -> Layout:
    """The layout of a text whose lines end in line feeds."""
    if format == "text":
        return Layout(prose=[(0, len(text))])
    if format in ("jsonl", "ini", "env") and text.count("\n") > limits.LOCATED_VALUES:
        raise too_many_values(limits.LOCATED_VALUES)
    if format == "jsonl":
        return json_file.locate_lines(text)
    return _reader(format)(text)


@lru_cache(maxsize=1024)
def _suffixes(ending: str) -> list[str]:
    return [re.split(r"[~#( _]|-(?!workspace)", part)[0] for part in ending.lower().split(".")]


@cache
def _reader(format: Format) -> Callable[[str], Layout]:
    """Imported by name, so that a run pays only for the parsers that it needs."""
    locate: Callable[[str], Layout] = import_module(f"knowngood.formats.{format}_file").locate
    return locate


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
