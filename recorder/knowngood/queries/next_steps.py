"""What an operator can do about a status: revert, exclude, accept, hand off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowngood.model.records import Change
from knowngood.model.state import State, split_path
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.placeholder import is_placeholder

Arguments = tuple[str, ...]

_WHY = ("--why", "expected")


@dataclass(frozen=True)
class Step:
    purpose: str
    # Arguments to knowngood: the exact ones first, then shorter ones for where those don't fit.
    choices: list[Arguments]


HAND_OFF = Step("Hand off", [("handoff",)])


def next_steps(
    changes: list[Change], since: str, before: State, live: State, lost: Sequence[str] = ()
) -> Iterator[Step]:
    """`since` is the REV that the changes, riskiest first, are measured from. What is `lost` comes first."""
    if lost:
        yield Step("Revert", [("restore", "last", lost[0])])
    elif risky := next((each for each in changes if _can_be_restored(each, before, live)), None):
        exact = (risky.old, risky.path) if risky.aspect == "name" else (risky.address,)
        scopes = [exact, (risky.path,), (split_path(risky.path)[0],)]
        yield Step("Revert", [("restore", since, *scope) for scope in scopes])
    if changes:
        harmless = [_exclusion(each) for each in reversed(changes) if _may_be_excluded(each)]
        yield Step("Exclude", [*harmless[:1], ("noise", "suggest")])
    if changes or since != "good":
        yield Step("Accept", [("good",)])
    yield HAND_OFF


def _can_be_restored(change: Change, *states: State) -> bool:
    """Only what was copied can be, and a rotated secret stays rotated."""
    if change.aspect not in ("content", "name", "mode", "link") or is_placeholder(change.old):
        return False
    entries = [entry for state in states if (entry := state.entries.get(change.path))]
    table = next(iter(parse_key(change.key)), "")
    if any(entry.kind == "database" for entry in entries) and table:
        tables = [entry.tables[table] for entry in entries if table in entry.tables]
        return bool(tables) and all(each.policy in ("track", "local") for each in tables)
    return all(entry.policy in ("track", "local", "lfs") for entry in entries)


def _may_be_excluded(change: Change) -> bool:
    """Never what could steer the agent: a pasted command must not blind the recorder."""
    is_unclassified = change.kind == "added" and not change.key and change.new is None
    is_value = change.kind == "changed" and bool(change.key)
    is_harmless = change.aspect == "content" and change.category == "other" and change.risk != "high"
    return is_harmless and (is_value or is_unclassified)


def _exclusion(change: Change) -> Arguments:
    if change.key:
        return ("noise", "add", change.address, *_WHY)
    return ("policy", "set", change.path, "ignore", *_WHY)
