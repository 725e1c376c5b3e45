"""Keeps the agent's own output quiet."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from knowngood.capture.compare.pair import Finding, Pair
from knowngood.config.policy import name_words
from knowngood.config.policy.resolve import USER
from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood_filters.lazy import regex
from knowngood_filters.model import Difference, Skip
from knowngood_filters.reasons import is_guarded
from knowngood_filters.suffixes import DATA_SUFFIXES

# A day with or without its time, a week, a month, or seconds since 1970.
_DATED = regex(
    r"(?<![0-9])(?:20\d\d([-_./]?)(?:0[1-9]|1[0-2])\1(?:[0-2]\d|3[01])(?:\d{4}|\d{6})?"
    r"|20\d\d-(?:W\d\d|0[1-9]|1[0-2])|1[6-9]\d{8}(?:\d{3})?)(?![0-9])"
)


def quieted(pair: Pair, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Work product is low. Dated output and runtime are activity, with one receipt for the file."""
    if not pair.is_output:
        yield from (_as_kept_state(each) if _is_alarm_in_state(pair, each) else each for each in findings)
        return
    skip, is_skipped = _skip(pair), False
    for each in findings:
        if not isinstance(each, Change) or each.aspect in ("first", "policy") or is_guarded(each):
            yield each
        elif each.aspect in ("mode", "owner"):
            yield replace(each, risk="medium") if each.risk == "high" else each
        elif skip:
            is_skipped = True
        else:
            yield replace(each, risk="low")
    if skip and is_skipped:
        yield pair.receipt(
            Difference((), "changed" if pair.old and pair.new else "added" if pair.new else "removed"), skip
        )


def _is_alarm_in_state(pair: Pair, finding: Finding) -> bool:
    """Whether it is an alarm in data that a hook, plugin or skill keeps for itself, going by its name."""
    if not isinstance(finding, Change) or finding.risk != "high" or finding.aspect != "content":
        return False
    folder, _, name = split_path(pair.path)[1].rpartition("/")
    stem, suffix = os.path.splitext(name)
    is_named = name_words.KEPT_STATE.ends(stem) or name_words.KEPT_STATE.starts(stem) or _DATED.search(stem)
    is_data = suffix in (*DATA_SUFFIXES, "") and not any(
        int(each.mode or "0", 8) & 0o111 for each in pair.entries
    )
    is_beside_code = bool(pair.policies and pair.policies.role(f"{folder}/x") in ("code", "instructions"))
    return (
        bool(is_named)
        and is_data
        and is_beside_code
        and not is_guarded(finding)
        and not _is_referred_to(pair)
    )


def _is_referred_to(pair: Pair) -> bool:
    return "/" in (pair.loaded_by or "")


def _as_kept_state(finding: Finding) -> Finding:
    assert isinstance(finding, Change)
    return replace(finding, category="other", risk="medium", why="state that a hook, plugin or skill keeps")


def _skip(pair: Pair) -> Skip | None:
    """A restore asks for every change, and so does a user who wrote a rule for the file."""
    is_asked_for = any(entry.origin == USER for entry in pair.entries) or any(
        rule.verdict == "signal" for rule in pair.context.rules
    )
    if math.isinf(pair.most) or is_asked_for or (pair.role.is_guessed and pair.old):
        return None
    if pair.role.role == "runtime":
        return Skip("activity", "runtime", "a copy or a working file, which the agent does not load")
    if _DATED.search(split_path(pair.path)[1]):
        return Skip("activity", "dated-output", "the agent's own output, with a date in its name")
    return None
