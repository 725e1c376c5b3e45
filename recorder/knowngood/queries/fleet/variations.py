"""Where the config and instructions of some hosts differ from those of most."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from knowngood.capture.compare.pair import Pair
from knowngood.capture.compare.states import compare_states
from knowngood.config.policy.resolve import Policies
from knowngood.model import jsontext
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Change, Problem, Record
from knowngood.model.state import INTACT, State, split_path
from knowngood_filters.model import RISKS, Category, Risk, Value

# Each host has its own, as a matter of course.
_PER_HOST: tuple[Category, ...] = ("memory", "health", "schema")


@dataclass(frozen=True)
class HostState:
    """One host's last state, and the rules that it was recorded by."""

    branch: str
    state: State
    policies: Mapping[str, Policies]


@dataclass(frozen=True)
class Variation(Record):
    """`branches` have `value` where the largest group of hosts has `usual`. None is absence."""

    path: str
    key: str
    value: Value
    branches: list[str]
    usual: Value
    usual_count: int
    usual_branches: list[str]
    category: Category
    risk: Risk


@dataclass
class _Agreement:
    """The hosts that agree on one key or hunk, and how that differs from the version compared with."""

    value: Value
    branches: list[str]
    change: Change
    reverse: Change


def find_variations(settings: Sequence[HostState]) -> tuple[list[Variation], list[Problem]]:
    """Where hosts differ from most others. Each is compared with those that have a source of that name."""
    paths = {path for each in settings for path in each.state.entries if _is_shared(each.state, path)}
    variations: list[Variation] = []
    problems: list[Problem] = []
    for path in sorted(paths):
        peers = [each for each in settings if _is_peer(each.state, path)]
        variations += _variations(path, _by_version(path, peers), problems)
    return sorted(variations, key=_importance), problems


def _importance(variation: Variation) -> tuple[bool, int, int]:
    """The sort key of a variation. Settings come before the lines and files of instructions."""
    return not variation.key, -RISKS.index(variation.risk), len(variation.branches)


def _is_shared(state: State, path: str) -> bool:
    entry = state.entries[path]
    return bool(entry.parts) and not entry.policy.hashes_only


def _is_peer(state: State, path: str) -> bool:
    return _is_shared(state, path) if path in state.entries else split_path(path)[0] in state.sources


def _by_version(path: str, peers: list[HostState]) -> list[list[HostState]]:
    """The hosts whose file reads alike but for placeholders, the largest group first."""
    by_blobs: dict[object, list[HostState]] = {}
    for peer in peers:
        entry = peer.state.entries.get(path)
        by_blobs.setdefault(entry and tuple(entry.parts.items()), []).append(peer)
    groups: dict[object, list[HostState]] = {}
    for alike in by_blobs.values():
        pair = Pair(path, *_comparable(path, alike[0].state, alike[0].state), None)
        parts = sorted(pair.new.parts.keys() - {INTACT}) if pair.new else []
        text = ascii([(part, pair.text(pair.after, part)) for part in parts])
        groups.setdefault(hashlib.sha256(text.encode()).digest(), []).extend(alike)
    return sorted(groups.values(), key=len, reverse=True)


def _comparable(path: str, before: State, after: State) -> tuple[State, State]:
    """Two hosts' states, prepared so that fingerprint keys, locations and mtimes make no difference."""
    entries = {path: replace(before.entries[path], mtime=0)} if path in before.entries else {}
    return (
        replace(before, entries=entries, key_id="ours"),
        replace(after, key_id="theirs", sources=before.sources),
    )


def _variations(path: str, groups: list[list[HostState]], problems: list[Problem]) -> Iterator[Variation]:
    """The variations in one file.

    Hosts that lack the file are counted apart, so that the others are still compared key by key.
    """
    holders = [group for group in groups if path in group[0].state.entries]
    held = [peer.branch for group in holders for peer in group]
    agreements: dict[str, dict[str, _Agreement]] = {}
    for group in groups:
        if group is holders[0]:
            continue
        branches = [peer.branch for peer in group]
        try:
            changes = _differences(path, holders[0][0], group[0])
        except KnowngoodError as error:
            problems.append(Problem(branches[0], f"{path} can't be compared: {error.message}", error.hint))
            continue
        for change, reverse in changes:
            # A hunk has no key, so it is known by its lines.
            place = change.key or jsontext.dumps([change.old, change.new])
            agreement = _Agreement(change.new, [], change, reverse)
            agreements.setdefault(place, {}).setdefault(
                jsontext.dumps(change.new), agreement
            ).branches += branches
    for others in agreements.values():
        yield from _against_the_usual(list(others.values()), held)


def _differences(path: str, usual: HostState, other: HostState) -> list[tuple[Change, Change]]:
    """The changes between two hosts' files, each with its reverse.

    Either host may have the later clock, so what is noise in one direction is left out.
    """
    forward = compare_states(*_comparable(path, usual.state, other.state), [path], usual.policies).changes
    changes = [
        change
        for change in forward
        if change.aspect == "content" and not change.local and change.category not in _PER_HOST
    ]
    if not changes:
        return []
    back = compare_states(*_comparable(path, other.state, usual.state), [path], usual.policies).changes
    reverses = {each.key or jsontext.dumps(each.old): each for each in back if each.aspect == "content"}
    pairs = ((change, reverses.get(change.key or jsontext.dumps(change.new))) for change in changes)
    return [(change, reverse) for change, reverse in pairs if reverse]


def _against_the_usual(others: list[_Agreement], holders: list[str]) -> Iterator[Variation]:
    first = others[0].change
    differing = {branch for agreement in others for branch in agreement.branches}
    rest = _Agreement(first.old, [branch for branch in holders if branch not in differing], first, first)
    usual, *unusual = sorted([rest, *others], key=lambda agreement: -len(agreement.branches))
    if first.category == "other" and len(unusual) > 1 and len(usual.branches) == 1:
        return  # no two hosts agree, as with an id
    for agreement in unusual:
        change = usual.reverse if agreement is rest else agreement.change
        yield Variation(
            change.path,
            change.key,
            agreement.value,
            sorted(agreement.branches),
            usual.value,
            len(usual.branches),
            sorted(usual.branches),
            change.category,
            change.risk,
        )
