"""JSON, also with comments, trailing commas and the rest of JSON5."""

import json
import math
import re
from functools import partial

from knowngood.formats import errors
from knowngood.formats.brackets import edit
from knowngood.formats.layout import Layout, Member, Node, check_depth, scalar
from knowngood.formats.quoting import BARE, DOUBLE, Quoting, escape_backslash
from knowngood.formats.splices import Span, line_end, trimmed
from knowngood.model import limits
from knowngood_filters.identity import has_more_values
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

__all__ = ["Parser", "edit", "locate", "parse_strict"]

_SINGLE = Quoting(
    lambda text: escape_backslash(text).replace('\\"', '"').replace("'", "\\'"),
    DOUBLE.sequences,
    DOUBLE.unescape,
)
_SPACE = regex(r"[\s\ufeff]*+")
_STRING = regex(r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'""", re.DOTALL)
_NAME = regex(r"[\w$]++")
_WORD = regex(r"[\w.+-]++")
_INTEGER = regex(r"[+-]?(?:0|[1-9][0-9]*)|[+-]?0[xX][0-9a-fA-F]+")
_FLOAT = regex(r"[+-]?(?:(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity|NaN)")
_CONSTANTS = {"true": True, "false": False, "null": None}
_LONE_SURROGATE = regex(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|(?<![^\\]\\u[dD][89abAB]..\\u[dD])[c-fC-F])"
)
# Python refuses to convert much longer integers.
_LONGEST_NUMBER = 1000


def locate(text: str) -> Layout:
    if root := parse_strict(text, *trimmed(text, 0, len(text))):
        return Layout(root)
    parser = Parser(text)
    root = parser.value(0) if parser.peek() else None
    if parser.peek():
        raise errors.unparsable_at(text, parser.offset)
    return Layout(root, parser.comments)


def _without_duplicates(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key stands twice")
    return members


def _float(word: str) -> float | str:
    """Parses a float. One that is too large stays text, so that two such numbers still differ."""
    number = float(word)
    return word if math.isinf(number) and word[-1].isdigit() else number


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates, parse_float=_float)


def parse_strict(text: str, start: int, end: int) -> Node | None:
    """A folded container, if the standard library reads the span and loses nothing of it."""
    part = text[start:end]
    if not part.startswith(("{", "[")) or _LONE_SURROGATE.search(part):
        return None
    try:
        value = _DECODER.decode(part)
    except ValueError:
        return None
    except RecursionError:
        raise errors.too_deep() from None
    if part.count(",") > limits.JSON_VALUES and has_more_values(value, limits.JSON_VALUES):
        raise errors.too_many_values(limits.JSON_VALUES)
    if part.count("{") + part.count("[") > limits.NESTING:
        check_depth(value)
    return Node(start, end, value, flow=True, unfold=partial(_unfold, text))


def _unfold(text: str, node: Node) -> None:
    opened = Parser(text, node.start, fold=True).value(0)
    node.entries, node.items = opened.entries, opened.items


class Parser:
    """Reads JSON5. With `fold`, the text is known to be strict, and inner containers are left folded."""

    def __init__(self, text: str, offset: int = 0, *, fold: bool = False) -> None:
        self.text = text
        self.offset = offset
        self.fold = fold
        self.values = 0
        self.comments: list[Span] = []

    def peek(self) -> str:
        """The next character that is neither white space nor in a comment; "" at the end."""
        text = self.text
        while True:
            start = self.offset = self._match(_SPACE)
            char = text[start : start + 1]
            if char == "#" or (char == "/" and text.startswith("//", start)):
                self.offset = line_end(text, start)
                self.comments.append(trimmed(text, start, self.offset))
            elif char == "/" and text.startswith("/*", start) and (end := text.find("*/", start + 2)) > 0:
                self.offset = end + 2
                self.comments.append(trimmed(text, start + 2, end))
            else:
                return char

    def value(self, depth: int) -> Node:
        char, start = self.peek(), self.offset
        self.values += 1
        if self.values > limits.LOCATED_VALUES:
            raise errors.too_many_values(limits.LOCATED_VALUES)
        if char in ('"', "'"):
            return self._string()
        if char not in ("{", "["):
            return self._word()
        if depth >= limits.NESTING:
            raise errors.too_deep()
        if self.fold and depth:
            value, self.offset = _DECODER.raw_decode(self.text, start)
            return Node(start, self.offset, value, flow=True, unfold=partial(_unfold, self.text))
        return self._container(char, depth)

    def _container(self, opener: str, depth: int) -> Node:
        node = Node(self.offset, self.offset, flow=True)
        node.entries, node.items, closer = ({}, None, "}") if opener == "{" else (None, [], "]")
        self.offset += 1
        while self.peek() != closer:
            if node.items is None:
                key = self._key()
                self._expect(":")
                node.add(Member([key], self.value(depth + 1)))
            else:
                node.items.append(self.value(depth + 1))
            if self.peek() != closer:
                self._expect(",")
        node.end = self.offset = self.offset + 1
        return node

    def _key(self) -> Node:
        start = self.offset
        if self.text.startswith(('"', "'"), start):
            return self._string()
        self.offset = self._match(_NAME)
        return scalar(start, self.offset, self.text[start : self.offset], BARE)

    def _string(self) -> Node:
        start, self.offset = self.offset, self._match(_STRING)
        quoting = DOUBLE if self.text[start] == '"' else _SINGLE
        raw = self.text[start + 1 : self.offset - 1]
        return scalar(start, self.offset, DOUBLE.decode(raw) if "\\" in raw else raw, quoting, 1)

    def _word(self) -> Node:
        start, self.offset = self.offset, self._match(_WORD)
        word = self.text[start : self.offset]
        node = scalar(start, self.offset, word, BARE)
        if word in _CONSTANTS:
            node.value = _CONSTANTS[word]
        elif _INTEGER.fullmatch(word):
            node.value = int(word, 0) if len(word) <= _LONGEST_NUMBER else word
        elif _FLOAT.fullmatch(word):
            node.value = _float(word)
        else:
            raise errors.unparsable_at(self.text, start)
        return node

    def _expect(self, char: str) -> None:
        if self.peek() != char:
            raise errors.unparsable_at(self.text, self.offset)
        self.offset += 1

    def _match(self, pattern: re.Pattern[str]) -> int:
        if match := pattern.match(self.text, self.offset):
            return match.end()
        raise errors.unparsable_at(self.text, self.offset)
