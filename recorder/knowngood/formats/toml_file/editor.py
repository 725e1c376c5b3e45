"""Edits one key of a TOML text, with its comments and layout kept."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from knowngood.formats.edit_request import EditRequest, after_line
from knowngood.formats.layout import Node, walk
from knowngood.formats.quoting import BARE, double_quoted
from knowngood.formats.splices import Splice, line_end, line_start
from knowngood_filters.lazy import regex

_CONTENT_LINE = regex(r"^[ \t]*[^#\s].*\n?", re.MULTILINE)
_DELETED = '"knowngood: deleted item"'


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    node, value = request.node, request.value
    if request.action == "replace" and node and node.quoting and isinstance(value, str):
        if node.quoting is BARE and isinstance(node.value, str):
            # A time is a string to us, and goes back as a time.
            yield [Splice(node.start, node.end, value)]
        yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, double_quoted(value))]
    from tomlkit.exceptions import TOMLKitError

    with suppress(TOMLKitError, ValueError, TypeError, AttributeError):
        yield from _in_array_of_tables(request)
    with suppress(TOMLKitError, ValueError, TypeError, AttributeError):
        yield [_difference(request.text, _edited(request))]


def _in_array_of_tables(request: EditRequest) -> Iterator[list[Splice]]:
    """Adds, replaces or deletes one `[[table]]`. tomlkit would part the tables from their comments."""
    from knowngood.formats.toml_file.writer import section

    text, parent = request.text, request.parent
    if not parent or not parent.items or parent.flow:
        return
    tables, index = parent.items, request.position()
    own = _own_lines(text, tables[min(index, len(tables) - 1)])
    if request.action == "delete":
        yield own
    elif isinstance(request.value, dict):
        block = section(
            [name for name in request.path if isinstance(name, str)], request.value, in_array=True
        )
        if request.action == "replace":
            yield [Splice(own[0].start, own[0].end, block), *own[1:]]
        elif index < len(tables):
            start = _above_comments(text, own[0].start)
            yield [Splice(start, start, block + "\n")]
        else:
            yield [after_line(text, own[-1].end - 1, "\n" + block.removesuffix("\n"))]


def _own_lines(text: str, table: Node) -> list[Splice]:
    """A splice that deletes each line of a table, but for its comments and blank lines."""
    end = line_end(text, max(node.end for _, node in walk(table))) + 1
    lines = _CONTENT_LINE.finditer(text, line_start(text, table.start), end)
    return [Splice(*line.span(), "") for line in lines]


def _above_comments(text: str, start: int) -> int:
    while start and text[line_start(text, start - 1) : start].lstrip().startswith("#"):
        start = line_start(text, start - 1)
    return start


def _edited(request: EditRequest) -> str:
    """The whole text, as tomlkit edits it."""
    import tomlkit

    from knowngood.formats.toml_file.writer import inline

    document, value = tomlkit.parse(request.text), request.value
    if not request.path:
        document.update(value)
        return document.as_string()
    *parents, last = request.path
    container: Any = document
    for segment in parents:
        container = container[segment]
    is_inline = bool(request.parent and request.parent.flow)
    if is_inline and request.action != "delete":
        value = tomlkit.value(inline(value))
    elif request.node is None and isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = tomlkit.array(f"[\n  {inline(value[0])},\n]")
    if request.action == "delete" and is_inline and isinstance(last, int):
        # Deleting an item would take the comment beside it too, so it is marked and then cut from the text.
        container[last] = tomlkit.value(_DELETED)
        cut = f"{_DELETED}[ \t]*,?[ \t]*"
        return re.sub(f"(?m)^[ \t]*{cut}\n|,[ \t]*{_DELETED}(?=[ \t]*\\])|{cut}", "", document.as_string())
    if request.action == "delete":
        del container[last]
    elif request.action == "add" and isinstance(last, int):
        container.insert(last, value)
    else:
        container[last] = value
    return document.as_string()


def _shared_length(one: str, other: str) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _difference(old: str, new: str) -> Splice:
    start = _shared_length(old, new)
    shared_end = _shared_length(old[start:][::-1], new[start:][::-1])
    return Splice(start, len(old) - shared_end, new[start : len(new) - shared_end])
