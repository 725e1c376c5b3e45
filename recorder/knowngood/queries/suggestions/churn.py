"""Finds the keys and lines of one file that keep making snapshots."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from knowngood.queries.suggestions.conditions import line_shapes, narrowest
from knowngood.queries.suggestions.rule import Condition, Numbered, ProposedRule
from knowngood_filters.model import Key
from knowngood_filters.pointer import format_key, parse_key

# The snapshots that a key must have made. More where each entry changes only once, as edits by hand do.
OFTEN, OFTEN_ONCE_EACH = 3, 5
# Names with no figure in them are ids only if this many have the same key moving.
_NAMESAKES = 3
_ID = re.compile(r".*[0-9=@:].*", re.DOTALL)


def rules_for(path: str, changes: Sequence[Numbered], *, is_database: bool) -> Iterator[ProposedRule]:
    by_key: dict[Key, list[Numbered]] = defaultdict(list)
    for number, change in changes:
        by_key[parse_key(change.key)].append((number, change))
    yield from _line_rules(path, by_key.pop((), []))

    for pattern, keys in _families(list(by_key), is_database).items():
        family = [each for key in keys for each in by_key[key]]
        repeats = any(sum(change.kind == "changed" for _, change in by_key[key]) > 1 for key in keys)
        is_plain = all(change.category == "other" for _, change in family)
        count = len({number for number, _ in family})
        if count >= OFTEN if repeats else is_plain and count >= OFTEN_ONCE_EACH:
            condition, why = narrowest([change for _, change in family])
            yield ProposedRule(path, format_key(pattern), why, condition)


def _line_rules(path: str, hunks: list[Numbered]) -> Iterator[ProposedRule]:
    """A file has one rule for its text, so the shapes of its lines share a pattern."""
    seen = {(number, shape) for number, change in hunks if not change.local for shape in line_shapes(change)}
    shapes = sorted(shape for shape, count in Counter(shape for _, shape in seen).items() if count >= OFTEN)
    if shapes:
        yield ProposedRule(path, "", "only figures move in these lines", Condition(pattern="|".join(shapes)))


def _families(keys: list[Key], is_database: bool) -> dict[Key, list[Key]]:
    """The keys under each pattern. A segment becomes a wildcard only where keys differ in nothing else."""
    families = {tuple(map(glob.escape, key)): [key] for key in keys}
    for depth in range(int(is_database), max(map(len, keys), default=0)):
        siblings: dict[Key, list[Key]] = defaultdict(list)
        for pattern in families:
            if depth < len(pattern):
                siblings[(*pattern[:depth], _wildcard(pattern[depth]), *pattern[depth + 1 :])].append(pattern)
        for wider, patterns in siblings.items():
            is_row = is_database and depth == 1
            if len(patterns) > 1 and (is_row or _are_ids(patterns, depth)):
                families[wider] = [key for pattern in patterns for key in families.pop(pattern)]
    return families


def _wildcard(segment: str) -> str:
    field, is_named, _ = segment.partition("=")
    return f"{field}=*" if is_named else "*"


def _are_ids(patterns: list[Key], depth: int) -> bool:
    """A last segment is mostly a field's name, and `p50` is no id. A first one is mostly a section's."""
    names = [pattern[depth] for pattern in patterns]
    if depth in (0, len(patterns[0]) - 1):
        return all("=" in name or name.isdigit() or sum(map(str.isdigit, name)) > 3 for name in names)
    return len(names) >= _NAMESAKES or all(_ID.fullmatch(name) for name in names)
