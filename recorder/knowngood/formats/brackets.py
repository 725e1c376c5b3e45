"""Edits between brackets: JSON, JSON Lines, and YAML's flow style."""

import json
import re
from collections.abc import Iterator

from knowngood.formats.edit_request import (
    EditRequest,
    after_line,
    at_end,
    indented,
    margin,
    starts_line,
    without_lines,
)
from knowngood.formats.quoting import double_quoted
from knowngood.formats.splices import Splice, line_start
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_COMMA = regex(r"(?:\s++|(?:#|//).*+|/\*[\s\S]*?\*/)*+,")
_REST_OF_LINE = regex(r"[ \t]*+(?:(?:#|//).*+|/\*.*?\*/[ \t]*+)?$", re.MULTILINE)
_FIRST_INDENT = regex(r"^[ \t]+(?=\S)", re.MULTILINE)


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    text, node = request.text, request.node
    if request.action == "replace":
        yield from request.in_same_quotes()
        if node:
            yield [Splice(node.start, node.end, _spell(request, node.start))]
        else:
            yield [at_end(text, json.dumps(request.value, ensure_ascii=False, indent=2))]
    else:
        yield _add(request) if request.action == "add" else _delete(request)


def _is_compact(text: str) -> bool:
    return '":' in text and '": ' not in text


def inline(value: Value, text: str) -> str:
    if isinstance(value, str):
        return double_quoted(value)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":") if _is_compact(text) else None)


def _spell(request: EditRequest, offset: int) -> str:
    """The value, over several lines if its container is."""
    text, parent = request.text, request.parent
    step = _FIRST_INDENT.search(text)
    is_spread = parent and parent.flow and text.find("\n", parent.start, parent.end) >= 0
    if not (step and is_spread and isinstance(request.value, dict | list)):
        return inline(request.value, text)
    indent = _FIRST_INDENT.match(text, line_start(text, offset))
    return indented(
        json.dumps(request.value, ensure_ascii=False, indent=step[0]), indent[0] if indent else ""
    )


def _add(request: EditRequest) -> list[Splice]:
    assert request.parent
    text, children, position = request.text, request.children(), request.position()
    space = "" if _is_compact(text) else " "
    name = request.path[-1]
    key = "" if isinstance(name, int) else f"{double_quoted(name)}:{space}"
    if not children:
        inside = request.parent.start + 1
        return [Splice(inside, inside, key + inline(request.value, text))]
    start, end = children[min(position, len(children) - 1)]
    new = key + _spell(request, start)
    gap = "\n" + margin(text, start) if starts_line(text, start) else space
    if position < len(children):
        return [Splice(start, start, f"{new},{gap}")]
    comma = _COMMA.match(text, end)
    if gap == space or not _REST_OF_LINE.match(text, comma.end() if comma else end):
        return [Splice(end, end, f",{gap}{new}")]
    # The comment at the end of the last line stays with that line.
    if comma:
        return [after_line(text, comma.end(), f"{gap[1:]}{new},")]
    return [Splice(end, end, ","), after_line(text, end, gap[1:] + new)]


def _delete(request: EditRequest) -> list[Splice]:
    text, children, position = request.text, request.children(), request.position()
    start, end = children[position]
    splices = []
    if comma := _COMMA.match(text, end):
        end = comma.end()
    elif position and (comma := _COMMA.match(text, children[position - 1][1])):
        splices.append(Splice(comma.end() - 1, comma.end(), ""))
    if starts_line(text, start) and _REST_OF_LINE.match(text, end):
        return [*splices, without_lines(text, start, end)]
    if splices:
        start -= text[start - 1] == " "
    elif position < len(children) - 1:
        end += text[end] == " "
    return [*splices, Splice(start, end, "")]
