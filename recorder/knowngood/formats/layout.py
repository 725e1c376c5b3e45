"""A parsed file that remembers where its keys, values and comments stand."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from knowngood.formats import errors
from knowngood.formats.quoting import Quoting
from knowngood.formats.splices import Span
from knowngood.model import limits
from knowngood_filters.model import Document, Value

KeyPath = tuple[str | int, ...]


@dataclass(slots=True, eq=False)
class Node:
    """A scalar, a map, a list or an alias, with its span."""

    start: int
    end: int
    # A scalar's value, or the whole value of a container that is still folded.
    value: Value = None
    # A scalar's decoded text, how it is spelled, and the span inside its quotes.
    text: str = ""
    quoting: Quoting | None = None
    body: Span = (0, 0)
    entries: "dict[str, Member] | None" = None
    # Entries that a later one of the same name overrides.
    shadowed: "list[Member] | None" = None
    items: "list[Node] | None" = None
    alias_of: "Node | None" = None
    # Whether the container is written between brackets, with commas.
    flow: bool = False
    # Fills in `entries` or `items`. It lets a fast parser do the work until a position is asked for.
    unfold: "Callable[[Node], None] | None" = None

    def opened(self) -> "Node":
        """The node that holds this one's content, with its children located."""
        node = self.alias_of or self
        if node.unfold:
            unfold, node.unfold = node.unfold, None
            unfold(node)
        return node

    def add(self, entry: "Member") -> None:
        assert self.entries is not None
        name = entry.keys[0].text
        if earlier := self.entries.get(name):
            self.shadowed = self.shadowed or []
            self.shadowed.append(earlier)
        self.entries[name] = entry

    def child(self, segment: str | int) -> "Node | None":
        node = self.opened()
        if isinstance(segment, int):
            return node.items[segment] if node.items and 0 <= segment < len(node.items) else None
        entry = node.entries.get(segment) if node.entries else None
        return entry.node if entry else None

    def find(self, path: KeyPath) -> "Node | None":
        node: Node | None = self
        for segment in path:
            node = node and node.child(segment)
        return node


@dataclass(slots=True, eq=False)
class Member:
    """A member of a map."""

    # Every place where its name is written: a section or a table can be opened more than once.
    keys: list[Node]
    node: Node
    # Whether a YAML merge brought it here from elsewhere.
    inherited: bool = False


@dataclass
class Layout:
    root: Node | None = None
    # Comments and free text.
    prose: list[Span] = field(default_factory=list)
    # Other text that is in no key or scalar and could hold a secret, such as tags and anchors.
    markup: list[Span] = field(default_factory=list)
    # What means something but is neither a value nor prose: its offset, and a line that tells it.
    remarks: list[tuple[int, str]] = field(default_factory=list)


def scalar(start: int, end: int, text: str, quoting: Quoting, quotes: int = 0) -> Node:
    """A string, with `quotes` characters of quotation on each side."""
    return Node(start, end, text, text, quoting, (start + quotes, end - quotes))


def value_of(node: Node | None, changed: Mapping[Node, Value] = MappingProxyType({})) -> Value:
    """The node's plain value, as it would be with some keys and scalars changed."""
    if node is None:
        return None
    node = node.alias_of or node
    if node.entries is not None:
        return {
            str(changed.get(entry.keys[0], name)): value_of(entry.node, changed)
            for name, entry in node.entries.items()
        }
    if node.items is not None:
        return [value_of(item, changed) for item in node.items]
    return changed.get(node, node.value)


def same(one: Value, other: Value) -> bool:
    """Equality under which 1, 1.0 and True differ, and NaN is itself."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def walk(root: Node | None, unfold: Callable[[Node], object] | None = None) -> Iterator[tuple[KeyPath, Node]]:
    """Every node where it is written: overridden ones too, but none through an alias or a merge.

    Folded containers are entered only where `unfold` says so.
    """
    pending: list[tuple[KeyPath, Node]] = [((), root)] if root else []
    while pending:
        path, node = pending.pop()
        yield path, node
        if node.unfold and unfold and unfold(node):
            node.opened()
        if node.items:
            pending += [((*path, index), item) for index, item in enumerate(node.items)]
        elif node.entries:
            pending += [((*path, entry.keys[0].text), entry.node) for entry in own_entries(node)]


def own_entries(node: Node) -> list[Member]:
    """The entries written in a map, overridden ones too, in the file's order."""
    entries = [entry for entry in (node.entries or {}).values() if not entry.inherited]
    return sorted(entries + (node.shadowed or []), key=lambda entry: entry.keys[0].start)


def check_depth(value: Value) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        children = (each.values() if type(each) is dict else each for each in level)
        level = [child for group in children for child in group if type(child) in (dict, list)]
        if not level:
            return
    raise errors.too_deep()


def check_line_length(text: str, layout: Layout) -> None:
    for start, end in layout.prose if len(text) > limits.LINE_LENGTH else ():
        if max(map(len, text[start:end].split("\n"))) > limits.LINE_LENGTH:
            raise errors.line_too_long()


def document(text: str, layout: Layout) -> Document:
    """What the filters see of a file. Anything left out here could change unnoticed."""
    check_line_length(text, layout)
    passages = [(start, text[start:end]) for start, end in layout.prose]
    passages += layout.remarks + list(_overridden(layout.root))
    lines, numbers = _numbered(text, sorted(passages))
    in_order = numbers == list(range(1, len(numbers) + 1))
    return Document(value_of(layout.root), tuple(lines), () if in_order else tuple(numbers))


def _overridden(root: Node | None) -> Iterator[tuple[int, str]]:
    """A line for each entry that a later one overrides. Some programs take the first, and some both."""
    for _, node in walk(root):
        for entry in node.shadowed or ():
            value = json.dumps(value_of(entry.node), ensure_ascii=False, sort_keys=True)
            yield entry.keys[0].start, f"{entry.keys[0].text}: {value} (set again below)"


def _numbered(text: str, passages: Sequence[tuple[int, str]]) -> tuple[list[str], list[int]]:
    lines: list[str] = []
    numbers: list[int] = []
    number, counted = 1, 0
    for start, passage in passages:
        number, counted = number + text.count("\n", counted, start), start
        new = passage.removesuffix("\n").split("\n") if passage else []
        lines += new
        numbers += range(number, number + len(new))
    return lines, numbers


def check_line_count(text: str) -> None:
    """Raises for too many lines, in a format that has a value on each."""
    if text.count("\n") > limits.LOCATED_VALUES:
        raise errors.too_many_values(limits.LOCATED_VALUES)
