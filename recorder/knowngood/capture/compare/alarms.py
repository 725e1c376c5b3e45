"""Keeps alarms for what deserves them: the agent's own output is quiet, and a plugin is one event."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from knowngood.capture.compare.pair import GUARDED, Finding, Pair
from knowngood.config.policy.resolve import USER, Policies
from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood_filters.identity import leaves
from knowngood_filters.model import Difference, Skip
from knowngood_filters.pointer import parse_key

# A day with or without its time, a week, a month, or seconds since 1970.
_DATED = re.compile(
    r"(?<![0-9])(?:20\d\d([-_./]?)(?:0[1-9]|1[0-2])\1(?:[0-2]\d|3[01])(?:\d{4}|\d{6})?"
    r"|20\d\d-(?:W\d\d|0[1-9]|1[0-2])|1[6-9]\d{8}(?:\d{3})?)(?![0-9])"
)
# The format of a list of installed plugins, which comes with the first of them.
_VERSION = ("version",)


def quieted(pair: Pair, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Work product is low. Dated output and runtime are activity, with one receipt for the file."""
    if not pair.is_output:
        yield from findings
        return
    skip, is_skipped = _skip(pair), False
    for each in findings:
        if not isinstance(each, Change) or each.aspect in ("first", "policy") or each.why.startswith(GUARDED):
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


def one_alarm_a_plugin(changes: list[Change], policies: Mapping[str, Policies]) -> list[Change]:
    """Of the alarms in a plugin's files and in the settings that install it, the most telling stays high."""
    alarms: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, change in enumerate(changes):
        source = split_path(change.path)[0]
        is_alarm = change.risk == "high" and source in policies and not change.why.startswith(GUARDED)
        if is_alarm and (plugin := _plugin_of(policies[source], change)):
            alarms[source, plugin].append(number)
    folded = list(changes)
    for (_, plugin), numbers in alarms.items():
        lead = min(numbers, key=lambda number: _dullness(changes[number]))
        for number in set(numbers) - {lead}:
            folded[number] = replace(changes[number], risk="medium")
        if (files := len({changes[number].path for number in numbers})) > 1:
            why = f"{files} files of the plugin {plugin} changed; here, {changes[lead].why}"
            folded[lead] = replace(changes[lead], why=why)
    return folded


def _plugin_of(policies: Policies, change: Change) -> str | None:
    """Its name. A section of settings belongs to a plugin only if it holds nothing else."""
    from knowngood.config.policy.reference import plugin_of, plugin_set_by

    if folder := plugin_of(policies.profile, split_path(change.path)[1]):
        return folder.rpartition("/")[2]
    if change.role != "settings" or change.new is None:
        return None
    values = leaves(change.new, parse_key(change.key))
    names = {
        plugin_set_by(policies.profile, key, value) for key, value in values if value and key != _VERSION
    }
    return names.pop() if len(names) == 1 else None


def _dullness(change: Change) -> tuple[bool, bool, int]:
    """A planted order tells most, then what came, then the manifest at the top."""
    return change.category != "instructions", change.kind == "removed", change.path.count("/")
