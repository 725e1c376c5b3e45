"""What .env and INI share: editing `name=value` lines, and reading private keys pasted without quotes."""

import re
from collections.abc import Callable, Iterator

from knowngood.formats.edit_request import EditRequest, without_lines
from knowngood.formats.layout import own_entries
from knowngood.formats.splices import Splice, line_end, trimmed
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_PEM_LINES = regex(
    r"(?:\n[ \t]*+(?:[A-Za-z0-9+/]*+={0,2}|(?:Proc-Type|DEK-Info|Version|Comment): .*+)[ \t]*+$)*+"
    r"(?:\n[ \t]*+-----END [A-Z0-9 ]++-----)?",
    re.MULTILINE,
)
_PADDED = regex(r"\s*+(?=.*[0-9])(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/_-]{20,}+={1,2}\s*+")
Spelling = Callable[[str], str]


def end_of_line_or_key(text: str, start: int) -> int:
    """Where the line ends, or the PEM block that begins on it. Split into lines, a key would not be found."""
    end = line_end(text, start)
    line = text[start:end]
    if "-----BEGIN " in line and "-----END " not in line and (rest := _PEM_LINES.match(text, end)):
        return trimmed(text, start, rest.end())[1]
    return end


def is_pasted_key(line: str) -> bool:
    """Whether a line is the start of a PEM block, or base64 whose padding looks like an assignment."""
    return line.lstrip().startswith("-----BEGIN ") or bool(_PADDED.fullmatch(line))


def lines(entries: Value, prefix: str, sign: str, spell: Spelling) -> str:
    if not isinstance(entries, dict):
        return ""
    return "\n".join(
        f"[{name}]\n{lines(value, prefix, sign, spell)}".rstrip("\n")
        if isinstance(value, dict)
        else f"{prefix}{name}{sign}{spell(str(value))}"
        for name, value in sorted(entries.items(), key=lambda entry: isinstance(entry[1], dict))
    )


def delete(request: EditRequest) -> Iterator[list[Splice]]:
    assert request.parent and request.parent.entries and request.node
    text, node = request.text, request.node
    keys = request.parent.entries[str(request.path[-1])].keys
    if node.entries is None:
        yield [without_lines(text, keys[0].start, node.end)]
    else:
        headers = [(key.start, line_end(text, key.start)) for key in keys]
        members = [(entry.keys[0].start, entry.node.end) for entry in own_entries(node)]
        yield [without_lines(text, *span) for span in headers + members]
