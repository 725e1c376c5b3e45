"""Parses YAML into a Document: several documents, anchors, merges, and tags of any kind."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from knowngood.formats import errors
from knowngood.formats.layout import Layout, Member, Node, check_depth, scalar, value_of
from knowngood.formats.quoting import LITERAL
from knowngood.formats.splices import Span, trimmed
from knowngood.formats.yaml_file.scalars import PLAIN, STANDARD_TAG, scalar_node
from knowngood.model import limits
from knowngood_filters.lazy import regex

_INDENT_WITH_TAB = regex(r"^[ -]*\t[ \t-]*?(?=[^ \t-]|-[^ \t]|-?\Z)", re.MULTILINE)
_LEADING_SPACES = regex(r"^\t*( +)\S", re.MULTILINE)
_TAB_WIDTHS = (2, 4, 8)
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# An event, and where it starts and ends.
LocatedEvent = tuple[Any, int, int]
_BETWEEN_SCALARS = regex(r"(?P<comment>#.*)|^%.*|[!&*][^\s]+", re.MULTILINE)
_IMPLIED_TAGS = {None, "!", *(STANDARD_TAG + name for name in ("str", "map", "seq"))}


def readings(text: str) -> Iterator[Iterator[LocatedEvent]]:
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


def _events(text: str, loader_type: Any, offset: Callable[[int], int]) -> Iterator[LocatedEvent]:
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


def locate(text: str) -> Layout:
    """The layout of a YAML text. A file of several documents is a list of them."""
    offsets = []
    for events in readings(text):
        try:
            return _Builder(text, events).layout()
        except yaml.YAMLError as error:
            # libyaml looks ahead, and can reach its own limit before we reach ours.
            if "nesting depth" in (getattr(error, "problem", None) or ""):
                raise errors.too_deep() from None
            offsets.append(_offset_of(error, text))
    raise errors.unparsable_at(text, offsets[0])


def _offset_of(error: yaml.YAMLError, text: str) -> int:
    if mark := getattr(error, "problem_mark", None):
        return int(mark.index)
    return len(text.encode()[: getattr(error, "position", 0)].decode(errors="ignore"))


class _Builder:
    def __init__(self, text: str, events: Iterator[LocatedEvent]) -> None:
        self.text = text
        self.events = events
        self.bodies: list[Span] = []
        self.remarks: list[tuple[int, str]] = []
        # Each anchor's node, and how many nodes an alias of it stands for.
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.size = 0
        self.has_aliases = False

    def layout(self) -> Layout:
        documents = [
            self._node(next(self.events), 0, "")
            for event, _, _ in self.events
            if type(event) is yaml.DocumentStartEvent
        ]
        documents = [node for node in documents if node.start < node.end]
        root = Node(0, len(self.text), items=documents) if len(documents) > 1 else next(iter(documents), None)
        if self.has_aliases:
            _check_expanded_depth(root)
        layout = Layout(root, remarks=self.remarks)
        self._sort_the_rest(layout)
        return layout

    def _node(self, located: LocatedEvent, depth: int, name: str) -> Node:
        event, start, end = located
        if type(event) is yaml.AliasEvent:
            return self._alias(str(event.anchor), start, end)
        size_before = self.size
        self._grow(1)
        if event.tag not in _IMPLIED_TAGS:
            self.remarks.append((start, f"{name}: {event.tag.replace(STANDARD_TAG, '!!')}"))
        if type(event) is yaml.ScalarEvent:
            node = scalar_node(self.text, event, start, end)
            self.bodies.append(node.body)
        else:
            node = self._container(event, end, depth)
        if event.anchor:
            # A long scalar costs its length each time that it is repeated.
            self.anchors[event.anchor] = (node, self.size - size_before + (node.end - node.start) // 32)
        return node

    def _container(self, event: Any, opened_at: int, depth: int) -> Node:
        if depth >= limits.NESTING:
            raise errors.too_deep()
        is_map = type(event) is yaml.MappingStartEvent
        node = Node(opened_at, opened_at, flow=bool(event.flow_style))
        node.entries, node.items = ({}, None) if is_map else (None, [])
        if self.text[opened_at - 1 : opened_at] in ("{", "[") or (
            not is_map and self._is_dash(opened_at - 1)
        ):
            node.start -= 1
        merges: list[Node] = []
        while not isinstance((located := next(self.events))[0], yaml.CollectionEndEvent):
            child = self._node(located, depth + 1, "-")
            if node.items is not None:
                node.items.append(child)
            else:
                child = self._entry(node, self._as_key(child), depth, merges)
            node.end = child.end
        if node.flow and located[2] > located[1]:
            node.end = located[2]
        _inherit(node, merges)
        return node

    def _is_dash(self, offset: int) -> bool:
        return self.text[offset : offset + 1] == "-"

    def _entry(self, parent: Node, key: Node, depth: int, merges: list[Node]) -> Node:
        child = self._node(next(self.events), depth + 1, key.text)
        sources = [each.alias_of for each in child.items or [child]] if key.text == "<<" else []
        if sources and key.quoting is PLAIN and all(each and each.entries is not None for each in sources):
            merges += filter(None, sources)
        else:
            parent.add(Member([key], child))
        return child

    def _as_key(self, node: Node) -> Node:
        """The node as a string key.

        A list or a map in that place, as in `{{ name }}`, is known by its text.
        """
        target = node.alias_of or node
        if target.quoting:
            return target
        return scalar(node.start, node.end, self.text[node.start : node.end], LITERAL)

    def _alias(self, anchor: str, start: int, end: int) -> Node:
        if anchor not in self.anchors:
            raise errors.unparsable_at(self.text, start)
        target, size = self.anchors[anchor]
        self._grow(size)
        self.has_aliases = True
        return Node(start, end, alias_of=target)

    def _grow(self, nodes: int) -> None:
        self.size += nodes
        if self.size > limits.YAML_NODES:
            raise errors.too_many_nodes()

    def _sort_the_rest(self, layout: Layout) -> None:
        """The parser reports no comments. They are what follows a # outside every scalar."""
        start = 0
        for end, next_start in [*self.bodies, (len(self.text), 0)]:
            if end - start > 2 or self.text.find("#", start, end) >= 0:
                for match in _BETWEEN_SCALARS.finditer(self.text, start, end):
                    spans = layout.prose if match["comment"] else layout.markup
                    spans.append(trimmed(self.text, *match.span()))
            start = next_start


def _inherit(node: Node, sources: list[Node]) -> None:
    for source in sources:
        assert node.entries is not None and source.entries is not None
        for name, entry in source.entries.items():
            node.entries.setdefault(name, Member(entry.keys, entry.node, inherited=True))


def _check_expanded_depth(root: Node | None) -> None:
    try:
        check_depth(value_of(root))
    except RecursionError:
        raise errors.too_deep() from None
