"""Which of the paths that came are paths that went, under another name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from knowngood.capture.compare.content import compare_content
from knowngood.capture.compare.databases import compare_database
from knowngood.capture.compare.pair import Pair
from knowngood.model.records import Change
from knowngood.model.state import split_path

# Files that are not byte for byte the same must be compared each with each.
_MOST_COMPARISONS = 25


def find_renames(pairs: Callable[[], Iterable[Pair]]) -> dict[str, Pair]:
    """By new path, the pair whose content went there, unchanged but for noise."""
    gone = [pair for pair in pairs() if not pair.new and _may_be_renamed(pair)]
    if not gone:
        return {}
    come = [pair for pair in pairs() if not pair.old and _may_be_renamed(pair)]
    renames = dict(_same_bytes(gone, come))
    taken = {pair.path for pair in renames.values()}
    gone = [pair for pair in gone if pair.path not in taken]
    come = [pair for pair in come if pair.path not in renames]
    if len(gone) * len(come) <= _MOST_COMPARISONS:
        renames.update(_same_but_for_noise(gone, come))
    return renames


def _may_be_renamed(pair: Pair) -> bool:
    entry = pair.entries[0]
    return bool(entry.parts) and not (entry.kind == "file" and entry.empty) and not pair.is_transient


def _same_bytes(gone: list[Pair], come: list[Pair]) -> Iterator[tuple[str, Pair]]:
    def likeness(pair: Pair) -> tuple[object, ...]:
        return (*_nature(pair), *sorted(pair.entries[0].parts.items()))

    waiting: dict[tuple[object, ...], list[Pair]] = {}
    for pair in reversed(gone):
        waiting.setdefault(likeness(pair), []).append(pair)
    for pair in come:
        if candidates := waiting.get(likeness(pair)):
            yield pair.path, candidates.pop()


def _same_but_for_noise(gone: list[Pair], come: list[Pair]) -> Iterator[tuple[str, Pair]]:
    waiting = list(gone)
    for target in come:
        if source := next((each for each in waiting if _differ_by_noise(each, target)), None):
            waiting.remove(source)
            yield target.path, source


def _differ_by_noise(source: Pair, target: Pair) -> bool:
    """By the built-in rules alone: one that takes a whole file for noise would make it like any other."""
    entry = target.entries[0]
    if _nature(source) != _nature(target) or entry.policy.holds_raw_bytes:
        return False
    compare = compare_database if entry.kind == "database" else compare_content
    pair = replace(target.continuing(source), policies=None, never_skip=())
    return not any(isinstance(finding, Change) for finding in compare(pair))


def _nature(pair: Pair) -> tuple[str, str, str]:
    entry = pair.entries[0]
    return split_path(pair.path)[0], entry.kind, entry.policy
