"""Edits in TOML. tomlkit does those that need more than a new string between old quotes."""

from collections.abc import Iterator
from typing import Any

from knowngood.formats.edit_request import EditRequest
from knowngood.formats.quoting import BARE, double_quoted
from knowngood.formats.splices import Splice


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    from tomlkit.exceptions import TOMLKitError

    node, value = request.node, request.value
    if request.action == "replace" and node and node.quoting and isinstance(value, str):
        if node.quoting is BARE and isinstance(node.value, str):
            # A time is a string to us, and goes back as a time.
            yield [Splice(node.start, node.end, value)]
        yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, double_quoted(value))]
    try:
        edited = _edited(request)
    except (TOMLKitError, ValueError, TypeError, AttributeError):
        return
    yield [_difference(request.text, edited)]


def _edited(request: EditRequest) -> str:
    import tomlkit

    document = tomlkit.parse(request.text)
    if not request.path:
        document.update(request.value)
        return document.as_string()
    *parents, last = request.path
    container: Any = document
    for segment in parents:
        container = container[segment]
    if request.action == "delete":
        del container[last]
    elif request.action == "add" and isinstance(last, int):
        container.insert(last, request.value)
    else:
        container[last] = request.value
    return document.as_string()


def _shared_length(one: str, other: str) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _difference(old: str, new: str) -> Splice:
    start = _shared_length(old, new)
    shared_end = _shared_length(old[start:][::-1], new[start:][::-1])
    return Splice(start, len(old) - shared_end, new[start : len(new) - shared_end])
