"""Putting placeholders in place of a file's secrets, and of nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowngood.formats import salvage
from knowngood.formats.formats import Unparsable, locate
from knowngood.formats.layout import KeyPath, Layout, Node, check_line_length, value_of, walk
from knowngood.formats.quoting import MARK
from knowngood.formats.rewrite import Rewrite, escape_raw_lookalikes, settle
from knowngood.formats.splices import Span, Splice, apply, trimmed, with_line_feeds
from knowngood.formats.unredact import unredact
from knowngood.model.policy import Format
from knowngood_filters.pointer import covers
from knowngood_filters.secrets.names import holds_variables
from knowngood_filters.secrets.redactor import Redactor
from knowngood_filters.secrets.spans import merged

__all__ = ["Redacted", "redact", "unredact"]

# In a map no larger than this, an overridden entry is judged beside its neighbours, as in a name/value pair.
_SMALL_MAP = 16


class Redacted(NamedTuple):
    text: str
    # Where the file stops parsing, if it does.
    broken: str | None = None


def redact(text: str, format: Format, redactor: Redactor, places: Sequence[str] = ()) -> Redacted:
    """The text without its secrets. Raises ReadError for one that is past a limit."""
    text = escape_raw_lookalikes(text)
    plain = with_line_feeds(text)
    search = _Search(plain, format, redactor, places)
    try:
        layout = locate(plain, format)
    except Unparsable as error:
        return Redacted(apply(text, search.hide(search.in_broken_text())), error.position)
    check_line_length(plain, layout)
    # JSON spells each value as it is, or with a backslash, so one look at its text can spare the walk.
    if format in ("json", "jsonl") and not (places or redactor.might_hold_secret(plain)):
        return Redacted(text)

    in_scalars, in_prose = search.in_scalars(layout.root), search.in_prose(layout)
    if not in_scalars and not in_prose:
        return Redacted(text)
    rewrites = [search.rewrite(node, spans) for node, spans in in_scalars.items()]
    splices = settle(plain, format, layout, rewrites, search.hide(in_prose))
    if splices is not None:
        return Redacted(apply(text, splices))
    # No placeholder is valid where this secret stands, as in the name of a YAML anchor. It goes all the same.
    return _as_it_comes(apply(text, search.hide(in_prose + [node.body for node in in_scalars])), format)


def _as_it_comes(text: str, format: Format) -> Redacted:
    try:
        locate(with_line_feeds(text), format)
    except Unparsable as error:
        return Redacted(text, error.position)
    return Redacted(text)


class _Search(NamedTuple):
    text: str
    format: Format
    redactor: Redactor
    places: Sequence[str]

    def in_scalars(self, root: Node | None) -> dict[Node, list[Span]]:
        """The spans to hide in each key's or scalar's decoded text."""
        found: dict[Node, list[Span]] = defaultdict(list)
        for prefix, view in _views(root):
            key = tuple(map(str, prefix))
            env = self.format == "env" or any(map(holds_variables, key[-1:]))
            for finding in self.redactor.find_all(value_of(view), env=env, places=self.places, key=key):
                for node in _nodes_at(view, finding.path, finding.in_key):
                    # A number can be spelled otherwise than Python spells it.
                    found[node] += finding.spans if finding.text == node.text else [(0, len(node.text))]
        return {node: kept for node, spans in found.items() if (kept := _tidy(node.text, spans))}

    def in_prose(self, layout: Layout) -> list[Span]:
        all_secret = layout.root is None and any(covers(place, ()) for place in self.places)
        spans: list[Span] = []
        for start, end in [*_passages(self.text, layout.prose), *layout.markup]:
            passage = self.text[start:end]
            found = self.redactor.find(passage, place="secret" if all_secret else "prose")
            if self.format == "env":
                found = [*found, *salvage.env_spans(passage, self.redactor)]
            spans += [(start + first, start + last) for first, last in found]
        return spans

    def in_broken_text(self) -> list[Span]:
        spans = self.redactor.find(self.text, place="prose")
        if self.format == "env":
            spans = [*spans, *salvage.env_spans(self.text, self.redactor)]
        return [*spans, *salvage.guessed_spans(self.text, self.redactor, self.places)]

    def hide(self, spans: Sequence[Span]) -> list[Splice]:
        return [self._splice(self.text, span) for span in _tidy(self.text, spans)]

    def rewrite(self, node: Node, spans: list[Span]) -> Rewrite:
        assert node.quoting
        hidden = [self._splice(node.text, span) for span in spans]
        new = _spliced(node.text, hidden)
        start, end = node.body
        splices = []
        if node.quoting.bare:
            splices = [Splice(start, end, node.quoting.requote(new))]
        elif raw_spans := node.quoting.raw_spans(self.text[start:end], node.text, spans):
            pairs = zip(raw_spans, hidden, strict=True)
            splices = [Splice(start + first, start + last, each.text) for (first, last), each in pairs]
        if splices and node.quoting.needs_mark:
            splices.append(Splice(node.end, node.end, MARK))
        return Rewrite(node, new, splices, new)

    def _splice(self, text: str, span: Span) -> Splice:
        secret = text[span[0] : span[1]]
        return Splice(*span, self.redactor.replace(secret, [(0, len(secret))]))


def _spliced(text: str, splices: Sequence[Splice]) -> str:
    starts = [0, *(splice.end for splice in splices)]
    return (
        "".join(text[at : each.start] + each.text for at, each in zip(starts, splices, strict=False))
        + text[starts[-1] :]
    )


def _tidy(text: str, spans: Sequence[Span]) -> list[Span]:
    """The spans, merged and without the white space at their ends, which is often the file's layout."""
    return merged(trimmed(text, *span) for span in spans)


def _views(root: Node | None) -> Iterator[tuple[KeyPath, Node]]:
    """The value, and then each overridden entry in a map of its own, as if it had won."""
    if root is None:
        return
    overriding = [(path, node) for path, node in walk(root) if node.shadowed]
    yield (), root
    for path, node in overriding:
        assert node.entries and node.shadowed
        neighbours = {}
        if len(node.entries) <= _SMALL_MAP:
            neighbours = {name: entry for name, entry in node.entries.items() if entry.node.quoting}
        for entry in node.shadowed:
            yield path, Node(node.start, node.end, entries={**neighbours, entry.keys[0].text: entry})


def _nodes_at(root: Node, path: KeyPath, in_key: bool) -> list[Node]:
    node = root.find(path[:-1] if in_key else path)
    assert node, "a finding is part of the value that was searched"
    node = node.opened()
    return node.entries[str(path[-1])].keys if node.entries else [node]


def _passages(text: str, prose: Sequence[Span]) -> list[Span]:
    """The prose spans, with adjacent comments joined, since a private key can fill many lines."""
    passages: list[Span] = []
    for start, end in prose:
        if passages and not text[passages[-1][1] : start].strip():
            start = passages.pop()[0]
        passages.append((start, end))
    return passages
