"""Markdown: its front matter is the value, and its body is prose."""

from importlib import import_module

from knowngood.formats.faults import Unparsable
from knowngood.formats.layout import Layout, value_of
from knowngood_filters.secrets.patterns import regex

_FRONT_MATTER = regex(r"(---|\+\+\+)[ \t]*\n(?:.*\n)*?(?P<fence>(?:\1|\.\.\.)[ \t]*(?:\n|\Z))")
_READERS = {"---": "knowngood.formats.yaml_file", "+++": "knowngood.formats.toml_file"}


def locate(text: str) -> Layout:
    """Front matter that doesn't parse is common, and agents forgive it: then all of the file is prose."""
    if match := _FRONT_MATTER.match(text):
        try:
            # Blanks in place of the first fence keep every offset.
            layout: Layout = import_module(_READERS[match[1]]).locate("   " + text[3 : match.start("fence")])
        except Unparsable:
            layout = Layout()
        if isinstance(value_of(layout.root), dict):
            layout.prose.append((match.end(), len(text)))
            return layout
    return Layout(prose=[(0, len(text))])
