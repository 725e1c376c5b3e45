"""Applies the key rules of a user or a profile. They come before the built-in rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from knowngood_filters.identity import embedded, leaves
from knowngood_filters.model import Difference, KeyRule, Value
from knowngood_filters.pairing import canonical
from knowngood_filters.pointer import covers
from knowngood_filters.times import number, parse_time


def deciding_rule(difference: Difference, rules: Sequence[KeyRule]) -> KeyRule | None:
    """The rule that decides. A subtree is signal if any leaf is, and skipped only if every leaf is."""
    if not rules:
        return None
    verdicts = [_first_applicable(leaf, rules) for leaf in _leaves(difference)]
    for verdict in ("signal", "judge", "activity", "noise"):
        if found := next((rule for rule in verdicts if rule and rule.verdict == verdict), None):
            return found if verdict == "signal" or all(verdicts) else None
    return None


def _leaves(difference: Difference) -> Iterator[Difference]:
    old, new = embedded(difference.old), embedded(difference.new)
    if difference.line is not None or not any(side and isinstance(side, dict | list) for side in (old, new)):
        yield difference
        return
    olds = {} if difference.kind == "added" else dict(leaves(old, difference.key))
    news = {} if difference.kind == "removed" else dict(leaves(new, difference.key))
    for key in olds | news:
        yield replace(difference, key=key, old=olds.get(key), new=news.get(key))


def _first_applicable(leaf: Difference, rules: Sequence[KeyRule]) -> KeyRule | None:
    # An empty list of permissions that comes with a new entry grants nothing, so there is nothing to protect.
    is_hollow = leaf.kind != "changed" and leaf.values[0] in ([], {})
    for rule in rules:
        if covers(rule.key, leaf.key) and _holds(rule, leaf) and not (is_hollow and rule.verdict == "signal"):
            return rule
    return None


def _holds(rule: KeyRule, leaf: Difference) -> bool:
    if rule.kinds and leaf.kind not in rule.kinds:
        return False
    if rule.rising and not _rises(leaf):
        return False
    values = leaf.values
    if rule.pattern is not None and not all(_matches(rule.pattern, value, leaf) for value in values):
        return False
    return (rule.minimum is None and rule.maximum is None) or all(_in_range(rule, each) for each in values)


def _rises(leaf: Difference) -> bool:
    """A number or a time that grew, or that is set for the first time."""
    for read in (number, parse_time):
        old, new = read(leaf.old), read(leaf.new)
        if new is not None and (leaf.old is None or (old is not None and old < new)):
            return True
    return False


def _in_range(rule: KeyRule, value: Value) -> bool:
    amount = number(value)
    if amount is None:
        return False
    return (rule.minimum is None or amount >= rule.minimum) and (
        rule.maximum is None or amount <= rule.maximum
    )


def _matches(pattern: str, value: Value, leaf: Difference) -> bool:
    """Whether the pattern matches all of a value, or of each line of a hunk."""
    text = value if isinstance(value, str) else canonical(value)
    parts = text.split("\n") if leaf.line is not None else [text]
    return all(_compiled(pattern).fullmatch(part.encode(errors="replace")) for part in parts)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern.encode())
