"""The events of a YAML text, with offsets into that text even where it was indented with tabs."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from knowngood_filters.secrets.patterns import regex

_INDENT_WITH_TAB = regex(r"^[ -]*\t[ \t-]*?(?=[^ \t-]|-[^ \t]|-?\Z)", re.MULTILINE)
_LEADING_SPACES = regex(r"^\t*( +)\S", re.MULTILINE)
_TAB_WIDTHS = (2, 4, 8)
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# An event, and where it starts and ends.
Located = tuple[Any, int, int]


def readings(text: str) -> Iterator[Iterator[Located]]:
    """Ways to read the text, the strict one first. Each raises YAMLError where it fails."""
    yield _events(text, _FAST_LOADER, int)
    if "\\ud" in text.lower():
        # libyaml refuses a surrogate pair, which is how JSON writers spell an emoji.
        yield _events(text, yaml.BaseLoader, int)
    if "\t" in text and _INDENT_WITH_TAB.search(text):
        # An editor that mixes both writes a tab for the shortest run of spaces that it never leaves.
        longest = max(map(len, _LEADING_SPACES.findall(text)), default=0)
        for width in sorted(_TAB_WIDTHS, key=lambda width: width <= longest):
            expanded, original_offset = _expand_tabs(text, width)
            yield _events(expanded, _FAST_LOADER, original_offset)


def _events(text: str, loader_type: Any, offset: Callable[[int], int]) -> Iterator[Located]:
    # libyaml leaves a leading BOM out of its count.
    loader = loader_type(" " + text[1:] if text.startswith("\ufeff") else text)
    while event := loader.get_event():
        yield event, offset(event.start_mark.index), offset(event.end_mark.index)


def _expand_tabs(text: str, width: int) -> tuple[str, Callable[[int], int]]:
    ends, growth = [0], [0]

    def expand(match: re.Match[str]) -> str:
        spaces = match[0].expandtabs(width)
        growth.append(growth[-1] + len(spaces) - len(match[0]))
        ends.append(match.end() + growth[-1])
        return spaces

    expanded = _INDENT_WITH_TAB.sub(expand, text)
    return expanded, lambda offset: offset - growth[bisect_right(ends, offset) - 1]
