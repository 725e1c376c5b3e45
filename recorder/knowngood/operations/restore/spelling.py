"""A value goes back as it was spelled. To many agents, `no` and `'no'` are not the same, nor 0o17 and 15."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from knowngood.formats import formats
from knowngood.formats.layout import Node, same, value_of
from knowngood.formats.splices import Splice, apply, with_line_feeds
from knowngood.model.policy import Format
from knowngood_filters.identity import locate
from knowngood_filters.model import Key


def spelled_as_in(model: str, text: str, format: Format, keys: Iterable[Key]) -> str:
    """The text with each scalar at or below `keys` spelled as `model` has it, if that reads the same."""
    if format == "text":
        return text
    plain = with_line_feeds(model)
    roots = [formats.locate(each, format).root for each in (plain, with_line_feeds(text))]
    values = [value_of(root) for root in roots]
    splices = set()
    for key in keys:
        theirs, ours = (
            root.find(path) if root and (path := locate(value, key)) is not None else None
            for root, value in zip(roots, values, strict=True)
        )
        for source, target in _scalars(theirs, ours):
            spelling = plain[source.start : source.end]
            if spelling and "\n" not in spelling and same(source.value, target.value):
                splices.add(Splice(target.start, target.end, spelling))
    respelled = apply(text, splices)
    with suppress(formats.Unparsable):
        if same(formats.parse(respelled, format).value, formats.parse(text, format).value):
            return respelled
    return text


def _scalars(one: Node | None, other: Node | None) -> Iterator[tuple[Node, Node]]:
    """Those that stand at the same place in both, and are written there."""
    if not one or not other or one.alias_of or other.alias_of:
        return
    one, other = one.opened(), other.opened()
    if one.entries is not None:
        for name, entry in (other.entries or {}).items():
            yield from () if entry.inherited else _scalars(one.child(name), entry.node)
    elif one.items is not None:
        for pair in zip(one.items, other.items or (), strict=False):
            yield from _scalars(*pair)
    elif other.entries is None and other.items is None:
        yield one, other
