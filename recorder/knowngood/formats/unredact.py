"""Filling a redacted file's placeholders, each spelled as its place requires."""

import re
from collections.abc import Callable, Iterator

from knowngood.formats.formats import Unparsable, locate
from knowngood.formats.layout import Layout, Node, own_entries, walk
from knowngood.formats.quoting import MARK
from knowngood.formats.rewrite import Rewrite, settle, unescape_raw_lookalikes
from knowngood.formats.splices import Span, Splice, apply, with_line_feeds
from knowngood.model.errors import KnowngoodError
from knowngood.model.policy import Format
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER

SecretFor = Callable[[str], str]


def unredact(text: str, format: Format, secret_for: SecretFor) -> str:
    """The text with its placeholders filled. `secret_for` gives each secret, or "" to leave it blank."""
    plain = with_line_feeds(text)
    secrets = {placeholder: secret_for(placeholder) for placeholder in _placeholders(plain)}
    if not secrets:
        return unescape_raw_lookalikes(text)
    try:
        layout = locate(plain, format)
    except Unparsable:
        layout = Layout()
    splices = _fill(plain, format, layout, secrets.__getitem__)
    if splices is None:
        raise KnowngoodError(
            "a secret cannot be written where its placeholder stands",
            "Restore with --blank-secrets, then set the secret by hand.",
        )
    return unescape_raw_lookalikes(apply(text, splices))


def _placeholders(text: str) -> set[str]:
    return {match[0] for match in PLACEHOLDER.finditer(text)}


def _fill(text: str, format: Format, layout: Layout, secret_for: SecretFor) -> list[Splice] | None:
    keys, values = _keys_and_scalars(text, layout)
    nodes = [node for node in {*keys, *values} if PLACEHOLDER.search(text, *node.body)]
    nodes.sort(key=lambda node: node.start)
    in_nodes = {match.start() for node in nodes for match in PLACEHOLDER.finditer(text, *node.body)}
    in_prose = [each for each in _fills(text, (0, len(text)), secret_for, str) if each.start not in in_nodes]
    if layout.root is None:
        return in_prose
    rewrites = [_rewrite(text, format, node, secret_for, is_key=node in keys) for node in nodes]
    return settle(text, format, layout, rewrites, in_prose)


def _keys_and_scalars(text: str, layout: Layout) -> tuple[set[Node], list[Node]]:
    nodes = [
        node for _, node in walk(layout.root, lambda node: PLACEHOLDER.search(text, node.start, node.end))
    ]
    keys = {key for node in nodes if node.entries for entry in own_entries(node) for key in entry.keys}
    return keys, [node for node in nodes if node.quoting]


def _fills(text: str, span: Span, secret_for: SecretFor, escape: Callable[[str], str]) -> Iterator[Splice]:
    for match in PLACEHOLDER.finditer(text, *span):
        yield Splice(*match.span(), escape(secret_for(match[0])))


def _rewrite(text: str, format: Format, node: Node, secret_for: SecretFor, *, is_key: bool) -> Rewrite:
    assert node.quoting
    new = PLACEHOLDER.sub(lambda match: secret_for(match[0]), node.text)
    quoting, unmark = node.quoting, []
    if quoting.when_marked and text.startswith(MARK, node.end):
        quoting, unmark = quoting.when_marked, [Splice(node.end, node.end + len(MARK), "")]
    if not quoting.bare:
        splices = [*_fills(text, node.body, secret_for, quoting.escape), *unmark]
        return Rewrite(node, new, splices, new if is_key else quoting.read(new))
    value = (new if re.fullmatch(r"[\w$-]+", new) else None) if is_key else _bare_value(new, format)
    if value is None:
        return Rewrite(node, new, [Splice(node.start, node.end, quoting.requote(new)), *unmark], new)
    return Rewrite(node, new, [Splice(node.start, node.end, new), *unmark], value)


def _bare_value(word: str, format: Format) -> Value:
    """The number or time that a word is without quotes, or None."""
    if not re.fullmatch(r"[+-]?[0-9.][\w.:+ -]*", word):
        return None
    try:
        is_json = format in ("json", "jsonl")
        root = locate(f'{{"v": {word}}}' if is_json else f"v = {word}", "json" if is_json else "toml").root
    except Unparsable:
        return None
    node = root and root.child("v")
    return node and node.value
