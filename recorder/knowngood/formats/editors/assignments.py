"""What the editors of `name=value` lines share: .env and INI."""

from collections.abc import Callable, Iterator

from knowngood.formats.editors.request import EditRequest, without_lines
from knowngood.formats.layout import own_entries
from knowngood.formats.splices import Splice, line_end
from knowngood_filters.model import Value

Spelling = Callable[[str], str]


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
