"""Markdown: its front matter is the value, and its body is prose."""

from collections.abc import Iterator

from knowngood.formats.edit import edit_once, set_key
from knowngood.formats.edit_request import EditRequest
from knowngood.formats.errors import Unparsable
from knowngood.formats.formats import Format, handler
from knowngood.formats.layout import Layout, value_of
from knowngood.formats.splices import Splice
from knowngood_filters.lazy import regex

_FRONT_MATTER = regex(r"(---|\+\+\+)[ \t]*\n(?:.*\n)*?(?P<fence>(?:\1|\.\.\.)[ \t]*(?:\n|\Z))")
_FORMATS: dict[str, Format] = {"---": "yaml", "+++": "toml"}


def locate(text: str) -> Layout:
    """The layout of a Markdown text. If its front matter doesn't parse, all of it is prose, as for agents."""
    if match := _FRONT_MATTER.match(text):
        try:
            # Blanks in place of the first fence keep every offset.
            layout = handler(_FORMATS[match[1]]).locate("   " + text[3 : match.start("fence")])
        except Unparsable:
            layout = Layout()
        if isinstance(value_of(layout.root), dict):
            layout.prose.append((match.end(), len(text)))
            return layout
    return Layout(prose=[(0, len(text))])


def edit(request: EditRequest) -> Iterator[list[Splice]]:
    text = request.text
    if not request.path and request.node is None:
        yield [Splice(0, 0, f"---\n{set_key('', 'yaml', (), request.value)}---\n")]
    elif text.startswith("+++"):
        start, end = text.index("\n") + 1, text.find("\n+++") + 1
        edited = edit_once(text[start:end], "toml", request.action, request.path, request.value)
        yield [Splice(start, end, edited)]
    else:
        yield from handler("yaml").edit(request)
