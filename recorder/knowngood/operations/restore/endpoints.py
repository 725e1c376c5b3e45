"""Finds the credentials that changed together with the URL, host or provider that they are sent to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from knowngood.capture.recorded import document_of
from knowngood.model.state import State, split_path
from knowngood.operations.restore import endpoint_words
from knowngood_filters.identity import ABSENT, embedded, item_segments
from knowngood_filters.lazy import regex
from knowngood_filters.model import Document, Key, Value
from knowngood_filters.pairing import pair_items
from knowngood_filters.secrets.placeholder import PLACEHOLDER, is_placeholder
from knowngood_filters.vocabulary import words

_URL = regex(r"\b[a-z][a-z0-9+.-]*://[^\s\"'`)]+", re.IGNORECASE)


@dataclass(frozen=True)
class Leaf:
    """One value, as recorded and as it is live. Either may be ABSENT."""

    path: str
    key: Key
    # The key without list indexes, and with the flag before an argument.
    names: Key
    old: Value
    new: Value

    @cached_property
    def endpoints(self) -> tuple[set[str], set[str]]:
        return _endpoints(self.names, self.old), _endpoints(self.names, self.new)

    @cached_property
    def secrets(self) -> tuple[set[str], set[str]]:
        return set(PLACEHOLDER.findall(str(self.old))), set(PLACEHOLDER.findall(str(self.new)))

    @property
    def record(self) -> Key:
        """The key of the map that it is a field of, or an item in a field of."""
        return self.key[:-2] if self.key[-1].isdecimal() else self.key[:-1]

    def service(self, within: Key) -> set[str]:
        """The words of its name, below the key `within`, that tell one service from another."""
        own = self.names[len([each for each in within if not each.isdecimal()]) :]
        return (
            {word for name in own for word in words(name)} - endpoint_words.GENERAL - endpoint_words.ENDPOINTS
        )


@dataclass(frozen=True)
class Move:
    """An endpoint and its credential, both of which differ from the snapshot."""

    endpoint: Leaf
    credential: Leaf

    def was_mixed(self, recorded: State, version: State) -> bool:
        """Whether, in that version, the live credential stood beside the recorded endpoint."""
        sides = {self.endpoint.path, self.credential.path}
        then = {(each.path, each.key): each for path in sides for each in _leaves(path, recorded, version)}
        endpoint, credential = (then.get((each.path, each.key)) for each in (self.endpoint, self.credential))
        return bool(
            endpoint
            and credential
            and endpoint.endpoints[1] == self.endpoint.endpoints[0]
            and credential.secrets[1] == self.credential.secrets[1]
        )


def find_moves(recorded: State, live: State, paths: Iterable[str]) -> Iterator[Move]:
    """The credentials that changed together with their endpoint, among the `paths` that differ."""
    leaves = [leaf for path in paths if path in live.entries for leaf in _leaves(path, recorded, live)]
    credentials = [leaf for leaf in leaves if any(leaf.secrets)]
    if all(old == new for old, new in (leaf.secrets for leaf in credentials)):
        return
    for leaf in leaves:
        if leaf.endpoints[0] != leaf.endpoints[1]:
            own = _credentials_of(leaf, credentials, leaves)
            yield from (Move(leaf, each) for each in own if each.secrets[0] != each.secrets[1])


def _credentials_of(endpoint: Leaf, credentials: list[Leaf], leaves: list[Leaf]) -> list[Leaf]:
    """The nearest that there are: in its own text, in its record, named by its record, or by its service."""
    if any(endpoint.secrets):
        return [endpoint]
    record, service = endpoint.record, endpoint.service(endpoint.record)
    beside = [each for each in credentials if _is_in(each, endpoint.path, record)]
    for fits in (
        lambda words: words == service,
        lambda words: words & service,
        lambda words: not words,
    ):
        if found := [each for each in beside if fits(each.service(record))]:
            return found
    if not service and (found := [each for each in beside if each.record == record]):
        return found

    source = split_path(endpoint.path)[0]
    said = " ".join(f"{each.old} {each.new}" for each in leaves if _is_in(each, endpoint.path, record))
    apart = [each for each in credentials if split_path(each.path)[0] == source and each not in beside]
    if named := [
        each for each in apart if each.key[-1].isupper() and each.key[-1] in re.findall(r"\w+", said)
    ]:
        return named
    about = endpoint.service(()) | set(words(" ".join(set.union(*endpoint.endpoints))))
    placed = {(each.path, each.record) for each in leaves if any(each.endpoints)}
    loose = (each for each in apart if (each.path, each.record) not in placed)
    return [each for each in loose if each.service(()) <= about]


def _is_in(leaf: Leaf, path: str, record: Key) -> bool:
    return leaf.path == path and leaf.key[: len(record)] == record


def _endpoints(names: Key, value: Value) -> set[str]:
    if not isinstance(value, str):
        return set()
    found = {PLACEHOLDER.sub("", url).rstrip("/.,;") for url in _URL.findall(value)}
    last = words(names[-1])[-1:] if names else ()
    if found or PLACEHOLDER.search(value) or not last:
        return found
    if last[0] == "model" and "/" in value:
        return {value.partition("/")[0]}
    return {value} if last[0] in endpoint_words.ENDPOINTS else set()


def _leaves(path: str, recorded: State, live: State) -> Iterator[Leaf]:
    old, new = (document_of(state, path) or Document(None) for state in (recorded, live))
    yield from _paired(path, old.value, new.value, (), ())
    yield from _paired(path, _by_wording(old.lines), _by_wording(new.lines), (), ())


def _by_wording(lines: Iterable[str]) -> dict[str, str]:
    """The lines with a URL or a secret, each by the words before that, as if it were a key's value."""
    found = ((line, re.search(f"{PLACEHOLDER.pattern}|{_URL.pattern}", line)) for line in lines)
    return {line[: first.start()].strip(): line for line, first in found if first}


def _paired(path: str, old: Value, new: Value, key: Key, names: Key) -> Iterator[Leaf]:
    old, new = embedded(old), embedded(new)
    if isinstance(old, dict) or isinstance(new, dict):
        was, now = (side if isinstance(side, dict) else {} for side in (old, new))
        for name in {**was, **now}:
            yield from _paired(
                path, was.get(name, ABSENT), now.get(name, ABSENT), (*key, name), (*names, name)
            )
    elif isinstance(old, list) and isinstance(new, list):
        segments = item_segments(new)
        for i, j in pair_items(old, new, item_segments(old), segments):
            flag = new[j - 1] if j and isinstance(new[j - 1], str) and new[j - 1].startswith("-") else None
            own = (flag,) if flag else () if segments[j].isdecimal() else (segments[j],)
            # A flag says where the secret after it goes.
            own = ("endpoint",) if _is_flag_of_secret(old, i) and _is_flag_of_secret(new, j) else own
            yield from _paired(path, old[i], new[j], (*key, segments[j]), (*names, *own))
    elif key:
        yield Leaf(path, key, names, old, new)


def _is_flag_of_secret(items: list[Value], index: int) -> bool:
    return str(items[index]).startswith("-") and any(map(is_placeholder, items[index + 1 : index + 2]))
