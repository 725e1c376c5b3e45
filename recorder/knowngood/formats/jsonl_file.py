"""JSON Lines: a list with one JSON value on each line."""

from collections.abc import Iterator

from knowngood.formats import brackets, errors
from knowngood.formats.edit_request import EditRequest, at_end, without_lines
from knowngood.formats.json_file import Parser, parse_strict
from knowngood.formats.layout import Layout, Node, check_line_count
from knowngood.formats.splices import Splice, line_end, trimmed


def locate(text: str) -> Layout:
    check_line_count(text)
    parser, items = Parser(text), []
    while parser.peek():
        if item := parse_strict(
            text, parser.offset, trimmed(text, parser.offset, line_end(text, parser.offset))[1]
        ):
            parser.offset = item.end
        else:
            item = parser.value(0)
        items.append(item)
        if parser.peek() and text.find("\n", item.end, parser.offset) < 0:
            raise errors.unparsable_at(text, parser.offset)
    return Layout(Node(0, len(text), items=items) if items else None, parser.comments)


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    """Edits as in JSON, except that the outermost list has lines in place of brackets."""
    text, node = request.text, request.node
    if not request.path:
        yield [Splice(0, len(text), "".join(brackets.inline(item, text) + "\n" for item in request.value))]
    elif len(request.path) > 1 or request.action == "replace":
        yield from brackets.edit(request)
    elif node is None:
        yield [at_end(text, brackets.inline(request.value, text))]
    elif request.action == "add":
        yield [Splice(node.start, node.start, brackets.inline(request.value, text) + "\n")]
    else:
        yield [without_lines(text, node.start, node.end)]
