""".env files: `export`, quotes, values of several lines and comments. Nothing is expanded."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knowngood.formats import assignments, errors
from knowngood.formats.assignments import end_of_line_or_key, is_pasted_key
from knowngood.formats.edit_request import EditRequest, at_end
from knowngood.formats.layout import Layout, Member, Node, check_line_count, scalar
from knowngood.formats.quoting import Quoting, unescape_backslash
from knowngood.formats.splices import Splice, line_end, trimmed
from knowngood_filters.lazy import regex

_ASSIGNMENT = regex(
    r"[ \t]*+(?:(?:export|set|declare -x)[ \t]++)?(?P<name>(?:[\w.-]|<secret[\w.~]++>)++)[ \t]*+=(?!=+$)",
    re.MULTILINE,
)
_QUOTED = regex(r""""(?:[^"\\]++|\\.)*+"|'[^']*+'|`[^`]*+`""", re.DOTALL)
_AFTER_QUOTES = regex(r"[ \t]*+(?:#.*+)?$", re.MULTILINE)
_UNQUOTED = regex(r"(?:[^\s\\]++|\\\n?|[^\S\n]++(?!#))*+")
_EXPANDS = regex(r"\$[\w{(]")
_VARIABLE = regex(r"\$\{?(\w+)")
_SAFE_UNQUOTED = regex(r"(?!=)[^\s'\"`\\#$;&|<>()]*")


def _escape(text: str) -> str:
    """A backslash that starts no escape is left single, as people write it."""
    return re.sub(r'\\(?=[\\"nrt\n\r]|\Z)|"', r"\\\g<0>", text).replace("\r", "\\r")


def quote(text: str) -> str:
    """A value in quotes: single ones where they will do, since no program expands what is inside them."""
    return f'"{_DOUBLE.escape(text)}"' if re.search(r"['\n\r]", text) else f"'{text}'"


def spell(text: str) -> str:
    return text if _SAFE_UNQUOTED.fullmatch(text) else quote(text)


_LITERAL = Quoting(requote=quote)
_MULTILINE = Quoting(_escape, regex(r'\\[\\"nrt]'), unescape_backslash, requote=quote, needs_mark=True)
_DOUBLE: Quoting = replace(
    _MULTILINE,
    escape=lambda text: _escape(text).replace("\n", "\\n"),
    needs_mark=False,
    when_marked=_MULTILINE,
)


def locate(text: str) -> Layout:
    """A line that assigns nothing, such as the shell code of an .envrc, is prose."""
    check_line_count(text)
    root, layout, offset = Node(0, len(text), entries={}), Layout(), 0
    while offset < len(text):
        match = _ASSIGNMENT.match(text, offset)
        if match and not is_pasted_key(text[offset : line_end(text, offset)]):
            node = _value(text, match.end())
            root.add(Member([scalar(*match.span("name"), match["name"], _LITERAL)], node))
            if text.startswith("'", node.start) and _EXPANDS.search(node.text):
                layout.remarks.append(
                    (offset, f"{match['name']} is in single quotes, so its $ is not expanded")
                )
            offset = node.end
        end = end_of_line_or_key(text, offset)
        if text[offset:end].strip():
            layout.prose.append(trimmed(text, offset, end))
        offset = end + 1
    layout.root = root if root.entries else None
    return layout


def _value(text: str, after_sign: int) -> Node:
    start = trimmed(text, after_sign, line_end(text, after_sign))[0]
    if start > after_sign and text.startswith("#", start):
        return scalar(after_sign, after_sign, "", _LITERAL)
    if text.startswith(('"', "'", "`"), start):
        quoted = _QUOTED.match(text, start)
        if quoted and _AFTER_QUOTES.match(text, quoted.end()):
            return _quoted(quoted)
        if text.count(text[start], start, line_end(text, start)) < 2:
            raise errors.unparsable_at(text, start)
    end = end_of_line_or_key(text, start)
    if end == line_end(text, start) and (unquoted := _UNQUOTED.match(text, start)):
        end = unquoted.end()
    start, end = trimmed(text, start, end)
    return scalar(start, end, text[start:end], _LITERAL)


def _quoted(match: re.Match[str]) -> Node:
    raw = match[0][1:-1]
    if match[0][0] == "`":
        # A shell runs what stands in backticks, so they are part of the value.
        return scalar(*match.span(), match[0], _LITERAL)
    quoting = _LITERAL if match[0][0] == "'" else _MULTILINE if "\n" in raw else _DOUBLE
    return scalar(*match.span(), quoting.decode(raw), quoting, 1)


def used_before_set(text: str) -> set[tuple[str, str]]:
    """Each variable with one that is set only below it and that it may expand, in vain."""
    root = locate(text).root
    nodes = {name: entry.node for name, entry in ((root and root.entries) or {}).items()}
    return {
        (name, used)
        for name, node in nodes.items()
        for used in _VARIABLE.findall(node.text)
        if used in nodes and nodes[used].start > node.start
    }


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    text, node, value = request.text, request.node, request.value
    if request.action == "delete":
        yield from assignments.delete(request)
    elif node and isinstance(value, str):
        # A shell would split an unquoted value at a space.
        if node.start < node.body[0] or " " not in value or " " in node.text:
            yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, spell(value))]
    else:
        export = "export " if re.search(r"^export ", text, re.MULTILINE) else ""
        entries = {request.path[-1]: value} if request.path else value
        yield [at_end(text, assignments.lines(entries, export, "=", spell))]
