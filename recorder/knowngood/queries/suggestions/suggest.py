"""Proposes noise rules, each replayed over the history, and refuses those that would hide too much."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from knowngood.config.policy.resolve import Policies
from knowngood.model.clock import epoch
from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood.model.values import is_rotation
from knowngood.queries.reader import Reader
from knowngood.queries.suggestions.churn import rules_for
from knowngood.queries.suggestions.rule import Numbered, ProposedRule, is_classified, ruling
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.times import DAY, HOUR, number, parse_time

_GUARDED = ("permissions", "hooks", "tools", "endpoint", "instructions", "model", "schema")
# Here only a figure can be mechanical.
_GUARDED_BUT_FOR_FIGURES = ("memory", "schedule", "health")
# A secret that is replaced less often than this was replaced by someone.
_TOKEN_LIFE = DAY + 2 * HOUR


@dataclass(frozen=True)
class Suggestion:
    rule: ProposedRule
    hidden: list[Numbered]
    # The snapshots that held nothing else.
    spared: list[int]


@dataclass(frozen=True)
class Suggestions:
    # How many snapshots were replayed, and those that all the rules together would have spared.
    replayed: int
    spared: list[int]
    suggestions: list[Suggestion]


def suggest_rules(reader: Reader, after: int) -> Suggestions:
    """For the snapshots after that one. The rule that would have done most comes first."""
    index, state = reader.history.index, reader.history.state(reader.last.snapshot)
    policies, changes = reader.policies(reader.live), index.changes(after)
    times = {snapshot.snapshot: epoch(snapshot.time) for snapshot in index.snapshots(after)}
    totals = Counter(snapshot for snapshot, _ in changes)
    by_path: dict[str, list[Numbered]] = defaultdict(list)
    for snapshot, change in changes:
        if is_classified(change) and change.path in state.entries and split_path(change.path)[0] in policies:
            by_path[change.path].append((snapshot, change))

    found = [
        Suggestion(rule, hidden, _spared(hidden, totals))
        for path, own in by_path.items()
        for rule, hidden in _safe_rules(
            path,
            own,
            policies[split_path(path)[0]],
            times,
            is_database=state.entries[path].kind == "database",
        )
    ]
    found.sort(key=lambda each: (-len(each.spared), -len(each.hidden), each.rule.address))
    together = {id(change): (snapshot, change) for each in found for snapshot, change in each.hidden}
    return Suggestions(len(times), _spared(together.values(), totals), found)


def is_guarded(change: Change) -> bool:
    """Whether no rule may be proposed that would hide it."""
    if change.risk == "high" or change.category in _GUARDED:
        return True
    if change.category == "credentials":
        return not is_rotation(change.old, change.new)
    are_figures = all(number(side) is not None or parse_time(side) for side in (change.old, change.new))
    return change.category in _GUARDED_BUT_FOR_FIGURES and not are_figures


def _safe_rules(
    path: str, changes: list[Numbered], policies: Policies, times: Mapping[int, float], *, is_database: bool
) -> Iterator[tuple[ProposedRule, list[Numbered]]]:
    verdicts = {id(change): word.verdict for _, change in changes if (word := ruling(change, policies))}
    unruled = [each for each in changes if verdicts.get(id(each[1])) not in ("noise", "activity")]
    for rule in rules_for(path, unruled, is_database=is_database):
        hidden = rule.hidden(changes, policies)
        if (
            hidden
            and not PLACEHOLDER.search(rule.address)
            and not any(is_guarded(change) or verdicts.get(id(change)) == "signal" for _, change in hidden)
            and not _is_seldom_rotated(hidden, times)
        ):
            yield rule, hidden


def _is_seldom_rotated(hidden: list[Numbered], times: Mapping[int, float]) -> bool:
    rotations = sorted({snapshot for snapshot, change in hidden if change.category == "credentials"})
    lives = [times[later] - times[earlier] for earlier, later in pairwise(rotations)]
    return bool(rotations) and (not lives or median(lives) > _TOKEN_LIFE)


def _spared(hidden: Iterable[Numbered], totals: Mapping[int, int]) -> list[int]:
    counts = Counter(snapshot for snapshot, _ in hidden)
    return sorted(snapshot for snapshot, count in counts.items() if count == totals[snapshot])
