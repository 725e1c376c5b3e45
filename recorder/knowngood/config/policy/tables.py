"""The policy of one table, from the rules that match its database."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from knowngood.config.policy import generic
from knowngood.config.policy.rules import PathRule, TableRule
from knowngood.model.policy import PolicyDecision, TableDecision, TableFacts, is_stricter


def decide(table: TableFacts, rules: Iterable[tuple[PathRule, PolicyDecision]]) -> TableDecision:
    """The first rule that names the table decides, but no more loosely than an earlier one holds the file."""
    ceiling: PolicyDecision | None = None
    for rule, of_file in rules:
        if named := next((entry for entry in rule.tables if _names(entry, table)), None):
            if named.policy == "generic":
                break
            decision = TableDecision(named.policy, named.why, of_file.origin, named.watch, named.usage)
            return _held_to(ceiling, decision)
        if of_file.policy.withholds_content:
            ceiling = ceiling if ceiling and not is_stricter(of_file.policy, ceiling.policy) else of_file
    return _held_to(ceiling, generic.for_table(table))


def _names(rule: TableRule, table: TableFacts) -> bool:
    """SQLite's names have no case. A derived table repeats another, so no glob brings it in."""
    name = table.name.lower()
    return any(
        name == glob or (not table.derived and fnmatchcase(name, glob)) for glob in map(str.lower, rule.match)
    )


def _held_to(ceiling: PolicyDecision | None, decision: TableDecision) -> TableDecision:
    if ceiling is None:
        return decision
    if is_stricter(ceiling.policy, decision.policy) or decision.runs:
        return TableDecision(ceiling.policy, ceiling.why, ceiling.origin)
    # Watched values are mirrored, and no value of a local file is.
    return replace(decision, watch=()) if ceiling.policy.stays_local else decision
