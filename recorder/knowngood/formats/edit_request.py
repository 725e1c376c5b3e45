"""One edit of one container, and what every editor needs to lay it out."""

import re
from dataclasses import dataclass
from typing import Literal

from knowngood.formats.layout import KeyPath, Node, own_entries
from knowngood.formats.splices import Span, Splice, line_end, line_start
from knowngood_filters.model import Value

Action = Literal["replace", "add", "delete"]


@dataclass(frozen=True)
class EditRequest:
    action: Action
    # The whole file, with line feeds.
    text: str
    path: KeyPath
    value: Value
    # The container that is edited: None for the root's own place.
    parent: Node | None
    # What stands at the path now.
    node: Node | None

    def children(self) -> list[Span]:
        """The span of each item, or of each entry from its key on."""
        assert self.parent
        if self.parent.items is not None:
            return [(item.start, item.end) for item in self.parent.items]
        return [(entry.keys[0].start, entry.node.end) for entry in own_entries(self.parent)]

    def position(self) -> int:
        """Which of the children is meant. A new key comes last."""
        assert self.parent
        if isinstance(self.path[-1], int):
            return self.path[-1]
        nodes = [entry.node for entry in own_entries(self.parent)]
        return nodes.index(self.node) if self.node in nodes else len(nodes)

    def in_same_quotes(self) -> list[list[Splice]]:
        """A string in place of a string, spelled as the old one was, if that is the edit."""
        node = self.node
        if not (node and node.quoting and not node.quoting.bare and isinstance(self.value, str)):
            return []
        is_block = node.body[0] - node.start > 1 and node.body[1] == node.end
        return [[Splice(*node.body, node.quoting.escape(self.value.rstrip() if is_block else self.value))]]


def margin(text: str, offset: int) -> str:
    """White space as wide as what stands before `offset` on its line."""
    return re.sub(r"[^\t]", " ", text[line_start(text, offset) : offset])


def starts_line(text: str, offset: int) -> bool:
    return not text[line_start(text, offset) : offset].strip()


def indented(block: str, indent: str) -> str:
    """The block with every line but its first indented."""
    return re.sub(r"\n(?!\n)", "\n" + indent, block)


def without_lines(text: str, start: int, end: int) -> Splice:
    return Splice(line_start(text, start), min(len(text), line_end(text, end) + 1), "")


def after_line(text: str, offset: int, new: str) -> Splice:
    end = line_end(text, offset)
    return Splice(end, end, "\n" + new)


def at_end(text: str, new: str) -> Splice:
    return Splice(len(text), len(text), ("\n" if text and not text.endswith("\n") else "") + new + "\n")
