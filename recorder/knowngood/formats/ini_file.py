"""INI and its kin: .cfg, .conf, .properties and unit files. Every value is a string."""

import re
from collections.abc import Iterator

from knowngood.formats import assignments, errors
from knowngood.formats.assignments import end_of_line_or_key, is_pasted_key
from knowngood.formats.edit_request import EditRequest, after_line, at_end, margin
from knowngood.formats.layout import Layout, Member, Node, check_line_count, own_entries, scalar
from knowngood.formats.quoting import Quoting
from knowngood.formats.splices import Splice, line_end, line_start, trimmed
from knowngood_filters.lazy import regex

_COMMENT_STARTS = ("#", ";", "!")
_SECTION = regex(r"\[(?P<name>.*?)\](?=[ \t]*+(?:[#;].*+)?$)", re.MULTILINE)
# The first that fits decides: npm's `//host/:_token=c`, then `a=b:c` or `a: b=c`, and at last Java's `a b`.
_ASSIGNMENTS = (
    regex(r"(?P<name>(?://|@)[^=\s]++)[ \t]*+="),
    regex(r"(?P<name>[^=:]++)[=:](?!//)"),
    regex(r"(?P<name>(?:[\w.-]|<secret[\w.~]++>)++)[ \t]++(?=\S)"),
)
_USUAL_LINE = regex(r"\[.*\]\s*+(?:[#;].*)?$|[^\s=]++(?: [^\s=]++){0,2}\s*+=")
_COLON_LINE = regex(r"[\w.-]++\s*+:")
_QUOTED = regex(r"""("[^"\n]*+"|'[^'\n]*+')(?=[ \t]*+(?:[#;].*+)?$)""", re.MULTILINE)
# With a space on one side only, the sign is more likely part of a value: a colour, a channel, a password.
_INLINE_COMMENT = regex(r"[ \t][#;][ \t]")
_BACKSLASH_BREAK = regex(r"\\\n[ \t]*+")
_INDENT = regex(r"[ \t]*+")


def quote(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def _unquoted(indent: str) -> Quoting:
    return Quoting(
        lambda text: text.replace("\n", "\n" + indent), _BACKSLASH_BREAK, lambda _: "", requote=quote
    )


PLAIN = _unquoted("    ")
_LITERAL = Quoting(requote=quote)
# Java writes `https\://user\:password@host`, in which no URL would be seen.
_JAVA_URL = Quoting(
    lambda text: re.sub(r"[:=#!\\]", r"\\\g<0>", text),
    regex(r"\\[:=#!\\]"),
    lambda sequence: sequence[1],
    requote=quote,
)


def locate(text: str) -> Layout:
    """The layout of an INI text.

    Keys before the first section stand at the top. A line that assigns nothing is prose.
    """
    check_line_count(text)
    root = section = Node(0, len(text), entries={})
    layout, offset = Layout(), 0
    while offset < len(text):
        start, end = trimmed(text, offset, line_end(text, offset))
        if text.startswith("[", start, end) and "=" not in text[start:end].partition("]")[2].split("#")[0]:
            section, start = _section(text, start, root)
        elif not text.startswith(_COMMENT_STARTS, start) and (entry := _entry(text, start, end)):
            section.add(entry)
            start = section.end = entry.node.end
        end = end_of_line_or_key(text, start)
        if text[start:end].strip():
            layout.prose.append(trimmed(text, start, end))
        offset = end + 1
    layout.root = root if root.entries else None
    return layout


def looks_like_ini(text: str) -> bool:
    """Whether the text is sections and `key = value` lines, and little else."""
    lines = [line.rstrip() for line in text.split("\n")]
    lines = [line for line in lines if line and not line.lstrip().startswith(_COMMENT_STARTS)]
    outer = [line for line in lines if not line[0].isspace()]
    has_sections = any(line.startswith("[") for line in outer)
    usual = sum(bool(_USUAL_LINE.match(line) or (has_sections and _COLON_LINE.match(line))) for line in outer)
    has_keys = any("=" in line or ":" in line for line in lines)
    return has_keys and usual >= 0.8 * len(outer) > 0 and not any(line.endswith("{") for line in lines)


def _section(text: str, start: int, root: Node) -> tuple[Node, int]:
    """The section that a header opens, perhaps for the second time, and where the header ends."""
    header = _SECTION.match(text, start)
    if not header:
        raise errors.unparsable_at(text, start)
    key = _key(text, *header.span("name"))
    assert root.entries is not None
    earlier = root.entries.get(key.text)
    if earlier and earlier.node.entries is not None:
        earlier.keys.append(key)
    else:
        root.add(Member([key], Node(start, start, entries={})))
    section = root.entries[key.text].node
    section.end = header.end()
    return section, header.end()


def _key(text: str, start: int, end: int) -> Node:
    start, end = trimmed(text, start, end)
    return scalar(start, end, text[start:end], _LITERAL)


def _entry(text: str, start: int, end: int) -> Member | None:
    if is_pasted_key(text[start:end]):
        return None
    for pattern in _ASSIGNMENTS:
        if match := pattern.match(text, start, end):
            indent = start - line_start(text, start)
            return Member([_key(text, *match.span("name"))], _value(text, match.end(), indent))
    return None


def _value(text: str, after_sign: int, key_indent: int) -> Node:
    end = end_of_line_or_key(text, after_sign)
    while end + 1 < len(text) and _continues(text, end, key_indent):
        end = line_end(text, end + 1)
    start, end = trimmed(text, after_sign, end)
    if end > line_end(text, after_sign):
        quoting = _unquoted(_indent_at(text, line_start(text, end)))
        lines = quoting.decode(text[start:end]).split("\n")
        return scalar(start, end, "\n".join(line.strip() for line in lines), quoting)
    if quoted := _QUOTED.match(text, start):
        return scalar(*quoted.span(), quoted[0][1:-1], _LITERAL, 1)
    if comment := _INLINE_COMMENT.search(text, after_sign, end):
        start, end = trimmed(text, after_sign, comment.start())
    quoting = _JAVA_URL if "\\://" in text[start:end] else PLAIN
    return scalar(start, end, quoting.decode(text[start:end]), quoting)


def _continues(text: str, feed: int, key_indent: int) -> bool:
    """Whether the line after this line feed belongs to the value before it."""
    following = text[feed + 1 : line_end(text, feed + 1)]
    if not following.strip():
        return False
    indent = len(_indent_at(text, feed + 1))
    if indent > key_indent:
        return True
    # A backslash also ends a Windows folder, and then a key or a section follows.
    return text[feed - 1] == "\\" and not re.match(r"\s*(?:\[|[\w. -]+=[^=])", following)


def _indent_at(text: str, offset: int) -> str:
    match = _INDENT.match(text, offset)
    return match[0] if match else ""


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    node, value = request.node, request.value
    if request.action == "delete":
        yield from assignments.delete(request)
    elif node and isinstance(value, str):
        yield from request.in_same_quotes()
        yield [Splice(node.start, node.end, quote(value))]
    else:
        yield _add(request, PLAIN.escape)
        yield _add(request, quote)


def _add(request: EditRequest, spell: assignments.Spelling) -> list[Splice]:
    text, parent = request.text, request.parent
    sign = "=" if "=" in text and " = " not in text else " = "
    entries = {request.path[-1]: request.value} if request.path else request.value
    if not parent or isinstance(request.value, dict):
        return [at_end(text, ("\n" if parent else "") + assignments.lines(entries, "", sign, spell))]
    if siblings := [entry for entry in own_entries(parent) if entry.node.quoting]:
        indent = margin(text, siblings[-1].keys[0].start)
        return [after_line(text, siblings[-1].node.end, assignments.lines(entries, indent, sign, spell))]
    new = assignments.lines(entries, "", sign, spell)
    return [after_line(text, parent.end, new) if len(request.path) > 1 else Splice(0, 0, new + "\n")]
