"""TOML. A library reads the values; positions are worked out only when they are asked for."""

import datetime
import re
import tomllib
from functools import partial

from knowngood.formats import errors
from knowngood.formats.layout import Layout, Member, Node, check_depth, scalar
from knowngood.formats.quoting import BARE, DOUBLE, LITERAL, Quoting
from knowngood.formats.splices import trimmed
from knowngood.model import limits
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_STRING = (
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''(?:[^']++|'(?!''))*+'{3,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"'
    r"|'[^'\n]*+'"
)
_STRING_OR_COMMENT = regex(rf"{_STRING}|(?P<comment>#.*)")
_KEY_PART = rf"{_STRING}|[\w-]++"
_KEY = regex(rf"[ \t]*({_KEY_PART})[ \t]*(\.?)")
_SCALAR = regex(rf"{_STRING}|[^,\]}}#\n]++")
_FILLER = regex(r"(?:[\s,=]++|#.*+)*+")
# tomllib needs memory in the square of a key's length.
_ENDLESS_KEY = regex(rf"^[ \t\[]*+(?:(?:{_KEY_PART})[ \t]*+\.[ \t]*+){{{limits.NESTING}}}", re.MULTILINE)
_POSITION = regex(r"\(at (line \d+, column \d+)\)$")
_MULTILINE = Quoting(
    lambda text: "\n".join(DOUBLE.escape(line).replace('\\"', '"') for line in text.split("\n")),
    DOUBLE.sequences,
    DOUBLE.unescape,
)
_QUOTINGS = {'"""': _MULTILINE, "'''": LITERAL, '"': DOUBLE, "'": LITERAL}
# tomlkit reads TOML 1.1 too, but about a hundred kilobytes a second.
_SLOW_PARSER_LIMIT = 100_000


def locate(text: str) -> Layout:
    value = _load(text)
    matches = _STRING_OR_COMMENT.finditer(text) if "#" in text else ()
    comments = [trimmed(text, *match.span()) for match in matches if match["comment"]]
    return Layout(Node(0, len(text), value, unfold=partial(_unfold, text)) if value else None, comments)


def _load(text: str) -> Value:
    if _ENDLESS_KEY.search(text):
        raise errors.too_deep()
    try:
        value = tomllib.loads(text)
    except RecursionError:
        raise errors.too_deep() from None
    except ValueError as error:
        value = _load_newer(text)
        if value is None:
            position = _POSITION.search(str(error))
            raise (
                errors.Unparsable(position[1]) if position else errors.unparsable_at(text, len(text))
            ) from None
    check_depth(value)
    return _with_times_as_text(value)


def _load_newer(text: str) -> Value:
    """Parses TOML 1.1, in which an inline table may run over several lines and end in a comma."""
    if len(text) > _SLOW_PARSER_LIMIT or not re.search(r",\s*+}|{[^{}\n]*+\n|,[^,\n]*+\n\s*+}", text):
        return None
    import tomlkit

    try:
        return tomlkit.parse(text).unwrap()
    except (tomlkit.exceptions.TOMLKitError, ValueError, RecursionError):
        return None


def _with_times_as_text(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _with_times_as_text(child) for name, child in value.items()}
    if isinstance(value, list):
        return [_with_times_as_text(child) for child in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    return value


def _unfold(text: str, root: Node) -> None:
    root.entries = {}
    _Locator(text).read_file(root)


class _Locator:
    """Walks a text that is known to be valid, beside the value that was read from it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0

    def read_file(self, root: Node) -> None:
        table = root
        while char := self._peek():
            if char == "[":
                table = self._header(root)
            else:
                self._assignment(table)

    def _header(self, root: Node) -> Node:
        brackets = 2 if self.text.startswith("[[", self.offset) else 1
        self.offset += brackets
        table = root
        for key in self._keys():
            table = _enter(table.items[-1] if table.items else table, key)
        self.offset += brackets
        if table.items is None:
            return table
        table.items.append(Node(self.offset, self.offset, table.value[len(table.items)], entries={}))
        return table.items[-1]

    def _assignment(self, table: Node) -> None:
        *parents, key = self._keys()
        for parent in parents:
            table = _enter(table, parent)
        table.add(Member([key], self._value(table.value[key.text])))

    def _keys(self) -> list[Node]:
        keys = []
        while match := _KEY.match(self.text, self.offset):
            self.offset = match.end()
            keys.append(self._scalar(*match.span(1)))
            if not match[2]:
                break
        return keys

    def _value(self, value: Value) -> Node:
        char, start = self._peek(), self.offset
        if char not in "[{":
            match = _SCALAR.match(self.text, start)
            assert match
            self.offset = match.end()
            node = self._scalar(*trimmed(self.text, *match.span()))
            node.value = value
            node.text = node.text if node.quoting is BARE else value
            return node
        node = _container(start, value)
        node.flow = True
        self.offset += 1
        while self._peek() not in "]}":
            if node.items is None:
                self._assignment(node)
            else:
                node.items.append(self._value(value[len(node.items)]))
        node.end = self.offset = self.offset + 1
        return node

    def _scalar(self, start: int, end: int) -> Node:
        for quote, quoting in _QUOTINGS.items():
            if self.text.startswith(quote, start, end):
                raw = self.text[start + len(quote) : end - len(quote)]
                return scalar(start, end, quoting.decode(raw), quoting, len(quote))
        return scalar(start, end, self.text[start:end], BARE)

    def _peek(self) -> str:
        filler = _FILLER.match(self.text, self.offset)
        assert filler
        self.offset = filler.end()
        return self.text[self.offset : self.offset + 1]


def _container(start: int, value: Value) -> Node:
    if isinstance(value, dict):
        return Node(start, start, value, entries={})
    return Node(start, start, value, items=[])


def _enter(table: Node, key: Node) -> Node:
    """The table, or array of tables, that one part of a dotted key names."""
    assert table.entries is not None
    if key.text not in table.entries:
        table.entries[key.text] = Member([], _container(key.end, table.value[key.text]))
    table.entries[key.text].keys.append(key)
    return table.entries[key.text].node
