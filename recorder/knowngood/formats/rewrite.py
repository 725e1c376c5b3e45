"""Replacing parts of scalars in their own spelling, and proving the result by parsing it again."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from knowngood.formats.errors import Unparsable
from knowngood.formats.formats import locate
from knowngood.formats.layout import Layout, Node, same, value_of
from knowngood.formats.splices import Splice, apply
from knowngood.model.policy import Format
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import escape_lookalikes, fill

# Finding the few scalars that need new quotes takes one parse for each that is rewritten.
_MOST_CHARACTERS_PARSED = 5_000_000


class Rewrite(NamedTuple):
    """A new text for one key or scalar."""

    node: Node
    text: str
    # The least that would spell it, and the value that it would then have. Empty if nothing less will do.
    splices: Sequence[Splice]
    value: Value

    def requoted(self) -> list[Splice]:
        assert self.node.quoting
        return [Splice(self.node.start, self.node.end, self.node.quoting.requote(self.text))]


def settle(
    text: str, format: Format, layout: Layout, rewrites: Sequence[Rewrite], others: Sequence[Splice]
) -> list[Splice] | None:
    """The smallest splices after which the text parses to the intended value, if there are any."""

    def attempt(requoted: Collection[Node]) -> list[Splice] | None:
        splices, changed = list(others), {}
        for each in rewrites:
            whole = each.node in requoted or not each.splices
            splices += each.requoted() if whole else each.splices
            changed[each.node] = each.text if whole else each.value
        try:
            result = value_of(locate(apply(text, splices), format).root)
        except Unparsable:
            return None
        return splices if same(result, value_of(layout.root, changed)) else None

    if (best := attempt(())) is not None:
        return best
    nodes = {each.node for each in rewrites}
    best = attempt(nodes)
    for each in rewrites[: _MOST_CHARACTERS_PARSED // (len(text) + 1)]:
        if (smaller := attempt(nodes - {each.node})) is not None:
            best, nodes = smaller, nodes - {each.node}
    return best


_ESCAPED_OPENING = regex(r"(\\u003[cC]secret)(~*\.)")


def escape_raw_lookalikes(text: str) -> str:
    return _ESCAPED_OPENING.sub(r"\1~\2", escape_lookalikes(text)) if "secret" in text else text


def unescape_raw_lookalikes(text: str) -> str:
    return _ESCAPED_OPENING.sub(lambda match: match[1] + match[2].removeprefix("~"), fill(text, str))
