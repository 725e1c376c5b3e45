"""Edits in YAML that is laid out by indentation."""

import json
import re
import sys
from collections.abc import Iterator

import yaml

from knowngood.formats import brackets
from knowngood.formats.edit_request import (
    EditRequest,
    after_line,
    at_end,
    indented,
    margin,
    starts_line,
    without_lines,
)
from knowngood.formats.splices import Splice
from knowngood.formats.yaml_file.scalars import PLAIN, STANDARD_TAG, resolve
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_DASH = regex(r"^[ \t]*+(?=-(?:\s|\Z))", re.MULTILINE)


class _Dumper(yaml.SafeDumper):
    """Quotes each string that YAML 1.1 or 1.2 would read as something else, and keeps it on one line."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        needs_quotes = not text.isprintable() or not isinstance(resolve(text), str)
        return self.represent_scalar(f"{STANDARD_TAG}str", text, style='"' if needs_quotes else None)

    def ignore_aliases(self, data: Value) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    if request.action == "replace":
        yield from _replace(request)
    elif request.parent and request.parent.flow:
        yield from brackets.edit(request)
    elif request.action == "add":
        yield from _add(request)
    else:
        yield _delete(request)


def _dump(value: Value, *, flow: bool = False) -> str:
    text = yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize, default_flow_style=flow
    )
    return text.removesuffix("\n").removesuffix("\n...")


def _type_in_yaml_1_1(text: str) -> str:
    return str(_Dumper(None).resolve(yaml.ScalarNode, text, (True, False)))  # type: ignore[arg-type, no-untyped-call]


def _replace(request: EditRequest) -> Iterator[list[Splice]]:
    text, node, parent, value = request.text, request.node, request.parent, request.value
    if node is None:
        yield [at_end(text, _dump(value))]
        return
    # Many agents read `off` as false. It stays without quotes only in place of a word of its own kind.
    if isinstance(value, str) and node.start < node.end:
        keeps_type = _type_in_yaml_1_1(value) in (f"{STANDARD_TAG}str", _type_in_yaml_1_1(node.text))
        if keeps_type or node.quoting is not PLAIN:
            yield from request.in_same_quotes()
    is_block = bool(value) and isinstance(value, dict | list) and not (parent and parent.flow)
    space = " " if node.start == node.end else ""
    if parent and parent.entries and not parent.flow and (is_block or not (node.flow or node.quoting)):
        yield [_after_key(request, is_block)]
    elif is_block:
        yield [Splice(node.start, node.end, space + indented(_dump(value), margin(text, node.start) + space))]
    yield [Splice(node.start, node.end, space + _dump(value, flow=True))]
    yield [Splice(node.start, node.end, space + json.dumps(value, ensure_ascii=False))]


def _after_key(request: EditRequest, is_block: bool) -> Splice:
    assert request.parent and request.parent.entries and request.node
    key = request.parent.entries[str(request.path[-1])].keys[0]
    new = indented("\n" + _dump(request.value), margin(request.text, key.start) + "  ")
    return Splice(key.end, request.node.end, ":" + (new if is_block else " " + _dump(request.value)))


def _add(request: EditRequest) -> Iterator[list[Splice]]:
    assert request.parent
    text, first, name = request.text, request.parent.start, request.path[-1]
    indent = margin(text, first)
    new = indented(_dump([request.value] if isinstance(name, int) else {name: request.value}), indent)
    if position := request.position():
        end = request.children()[position - 1][1] if isinstance(name, int) else request.parent.end
        yield [after_line(text, end, indent + new)]
    yield [Splice(first, first, f"{new}\n{indent}")]


def _delete(request: EditRequest) -> list[Splice]:
    assert request.parent
    text, parent, children, position = request.text, request.parent, request.children(), request.position()
    starts = [start for start, _ in children]
    if parent.items:
        dashes = (_DASH.search(text, end) for _, end in children[:-1])
        starts = [parent.start, *(dash.end() if dash else len(text) for dash in dashes)]
    start, end = starts[position], children[position][1]
    if len(children) == 1 and (parent.items or len(parent.entries or ()) == 1):
        return [_emptied(text, parent.start, parent.end, "[]" if parent.items else "{}")]
    if starts_line(text, start) or position == len(children) - 1:
        return [without_lines(text, start, end)]
    return [Splice(start, starts[position + 1], "")]


def _emptied(text: str, start: int, end: int, empty: str) -> Splice:
    before = text[:start].rstrip()
    if before.endswith(":") and "#" not in before.rpartition("\n")[2]:
        return Splice(len(before), end, " " + empty)
    return Splice(start, end, "  " + empty if empty == "[]" and starts_line(text, start) else empty)
