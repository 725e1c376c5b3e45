"""The commands that `status` suggests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowngood.model.records import Change
from knowngood.model.state import State, split_path, tables_of
from knowngood.model.values import is_rotation
from knowngood_filters.pointer import parse_key

Arguments = tuple[str, ...]

_WHY = ("--why", "expected")


@dataclass(frozen=True)
class NextStep:
    purpose: str
    # Arguments to knowngood: the exact ones first, then shorter ones for where those don't fit.
    choices: list[Arguments]


HAND_OFF = NextStep("Hand off", [("handoff",)])


def next_steps(
    changes: list[Change], before: State, live: State, lost: Sequence[str], since: str | None
) -> Iterator[NextStep]:
    """The commands to suggest, for changes that come riskiest first and for paths that are `lost`.

    `since` is the REV that the changes are measured from, or None if no one REV names that state.
    """
    if lost:
        yield NextStep("Revert", [("restore", "last", lost[0])])
    elif risky := next((each for each in changes if can_be_restored(each, before, live)), None):
        addresses = risky.paths if risky.aspect == "name" else [risky.address]
        # An address cannot name one hunk, so `restore` would take back the file's other edits too.
        has_siblings = not risky.key and sum(each.path == risky.path for each in changes) > 1
        is_exact = since and not has_siblings and not _came_into_view_after(before, risky)
        exact = [("restore", since, *addresses)] if since and is_exact else []
        yield NextStep("Revert", [*exact, ("reject", risky.id)])
    if changes:
        yield NextStep("Accept", [_acceptance(changes)])
        yield NextStep("Review", [("review",)])
        harmless = [_exclusion(each) for each in reversed(changes) if _may_be_excluded(each)]
        yield NextStep("Exclude", [*harmless[:1], ("noise", "suggest")])
    elif since not in ("good", None):
        yield NextStep("Accept", [("good",)])
    yield HAND_OFF


def _acceptance(changes: list[Change]) -> Arguments:
    """Never more than one high change at a stroke."""
    if changes[0].risk != "high" or len(changes) == 1:
        return ("good",)
    return ("accept", changes[0].id) if changes[-1].risk == "high" else ("accept", "--below", "high")


def can_be_restored(change: Change, *states: State) -> bool:
    """Whether the record can take the change back. It needs the content, and a rotated secret stays."""
    if change.aspect not in ("content", "name", "mode", "link", "owner") or is_rotation(
        change.old, change.new
    ):
        return False
    entries = [entry for state in states if (entry := state.entries.get(change.path))]
    table = next(iter(parse_key(change.key)), "")
    if any(entry.kind == "database" for entry in entries) and table:
        tables = [tables_of(entry)[table] for entry in entries if table in tables_of(entry)]
        return bool(tables) and all(each.policy.holds_text for each in tables)
    return all(entry.policy.holds_content for entry in entries)


def _came_into_view_after(state: State, change: Change) -> bool:
    """Whether the change is measured from a later first record, so that restoring `state` would leave it."""
    is_new_file = change.kind == "added" and not change.key and change.line is None
    is_held = is_new_file or change.paths[-1] in state.entries
    return not is_held or split_path(change.path)[0] not in state.sources


def _may_be_excluded(change: Change) -> bool:
    """Whether to suggest ignoring the change. Never if it could steer the agent."""
    is_unclassified = change.kind == "added" and not change.key and change.new is None
    is_value = change.kind == "changed" and bool(change.key)
    is_harmless = change.aspect == "content" and change.category == "other" and change.risk != "high"
    is_a_setting = change.role == "settings" and change.risk != "low"
    return is_harmless and not is_a_setting and (is_value or is_unclassified)


def _exclusion(change: Change) -> Arguments:
    if change.key:
        return ("noise", "add", change.address, *_WHY)
    return ("policy", "set", change.path, "ignore", *_WHY)
