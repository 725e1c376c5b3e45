"""Edits in files of `name=value` lines: .env and INI."""

import re
from collections.abc import Callable, Iterator

from knowngood.formats import env_file, ini_file
from knowngood.formats.editors.request import Request, after_line, at_end, margin, without_lines
from knowngood.formats.layout import own_entries
from knowngood.formats.splices import Splice, line_end
from knowngood_filters.model import Value

Spelling = Callable[[str], str]


def env_candidates(request: Request) -> Iterator[list[Splice]]:
    text, node, value = request.text, request.node, request.value
    if request.action == "delete":
        yield from _delete(request)
    elif node and isinstance(value, str):
        # A shell would split an unquoted value at a space.
        if node.start < node.body[0] or " " not in value or " " in node.text:
            yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, env_file.spell(value))]
    else:
        export = "export " if re.search(r"^export ", text, re.MULTILINE) else ""
        entries = {request.path[-1]: value} if request.path else value
        yield [at_end(text, _lines(entries, export, "=", env_file.spell))]


def ini_candidates(request: Request) -> Iterator[list[Splice]]:
    node, value = request.node, request.value
    if request.action == "delete":
        yield from _delete(request)
    elif node and isinstance(value, str):
        yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, ini_file.quote(value))]
    else:
        yield _add_to_ini(request, ini_file.PLAIN.escape)
        yield _add_to_ini(request, ini_file.quote)


def _lines(entries: Value, prefix: str, sign: str, spell: Spelling) -> str:
    if not isinstance(entries, dict):
        return ""
    return "\n".join(
        f"[{name}]\n{_lines(value, prefix, sign, spell)}".rstrip("\n")
        if isinstance(value, dict)
        else f"{prefix}{name}{sign}{spell(str(value))}"
        for name, value in sorted(entries.items(), key=lambda entry: isinstance(entry[1], dict))
    )


def _add_to_ini(request: Request, spell: Spelling) -> list[Splice]:
    text, parent = request.text, request.parent
    sign = "=" if "=" in text and " = " not in text else " = "
    entries = {request.path[-1]: request.value} if request.path else request.value
    if not parent or isinstance(request.value, dict):
        return [at_end(text, ("\n" if parent else "") + _lines(entries, "", sign, spell))]
    if siblings := [entry for entry in own_entries(parent) if entry.node.quoting]:
        indent = margin(text, siblings[-1].keys[0].start)
        return [after_line(text, siblings[-1].node.end, _lines(entries, indent, sign, spell))]
    new = _lines(entries, "", sign, spell)
    return [after_line(text, parent.end, new) if len(request.path) > 1 else Splice(0, 0, new + "\n")]


def _delete(request: Request) -> Iterator[list[Splice]]:
    assert request.parent and request.parent.entries and request.node
    text, node = request.text, request.node
    keys = request.parent.entries[str(request.path[-1])].keys
    if node.entries is None:
        yield [without_lines(text, keys[0].start, node.end)]
    else:
        headers = [(key.start, line_end(text, key.start)) for key in keys]
        members = [(entry.keys[0].start, entry.node.end) for entry in own_entries(node)]
        yield [without_lines(text, *span) for span in headers + members]
