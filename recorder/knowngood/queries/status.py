"""The live state against the last known-good point, and what an operator can do next."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knowngood.formats.sqlite.errors import is_damage
from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood.model.records import Alert, Change, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.model.state import State, split_path, tables_of
from knowngood.model.system.files import is_within
from knowngood.model.values import is_rotation
from knowngood.queries.health.alerts import current_alerts, mirror_alerts
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.reverted import find_reverted
from knowngood.queries.review.groups import Group, grouped
from knowngood.queries.revisions import resolve_start
from knowngood.queries.selection import EVERYTHING, Selection
from knowngood.store.deliver import inspect_all
from knowngood_filters.model import Risk
from knowngood_filters.pointer import format_key, parse_key

Arguments = tuple[str, ...]

_WHY = ("--why", "expected")


@dataclass(frozen=True)
class NextStep:
    purpose: str
    # Arguments to knowngood: the exact ones first, then shorter ones for where those don't fit.
    choices: list[Arguments]


@dataclass(frozen=True)
class Status:
    name: str
    last: Snapshot
    known_good: Mark | None
    # What the changes are measured from: the last point that a person approved, or the first snapshot.
    since: Snapshot
    changes: list[Change]
    receipts: list[Receipt]
    problems: list[Problem]
    mirrors: list[MirrorState]
    alerts: list[Alert]
    # When a run last read every source and had no mirror in trouble. In a mirror, the last run reported.
    last_success: str | None
    # The size of the store. None when a mirror is read.
    store_bytes: int | None = None
    # What was changed in the period and put back.
    reverted: Sequence[Address] = ()
    # How many changes the next snapshot would record.
    unrecorded: int = 0
    next_steps: Sequence[NextStep] = ()

    @property
    def groups(self) -> list[Group]:
        return grouped(self.changes)

    @property
    def complete(self) -> bool:
        return not self.problems and not any(mirror.in_trouble for mirror in self.mirrors)

    def needs_attention(self, risk: Risk) -> bool:
        drifted = any(change.reaches(risk) for change in self.changes)
        return drifted or bool(self.alerts) or any(mirror.in_trouble for mirror in self.mirrors)

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "snapshot": self.last.snapshot,
            "known_good": self.known_good and self.known_good.snapshot,
            "since": self.since.snapshot,
            "last_success": self.last_success,
            "store_bytes": self.store_bytes,
            "changes": [change.to_json() for change in self.changes],
            "groups": [group.to_json() for group in self.groups],
            "unrecorded_count": self.unrecorded,
            "reverted": [{"path": each.path, "key": format_key(each.key)} for each in self.reverted],
            "receipts": [receipt.to_json() for receipt in self.receipts],
            "problems": [problem.to_json() for problem in self.problems],
            "mirrors": [mirror.to_json() for mirror in self.mirrors],
            "alerts": [alert.to_json() for alert in self.alerts],
        }


def read_status(reader: Reader, selection: Selection = EVERYTHING) -> Status:
    start = resolve_start(reader, "good")
    every_change, receipts = diff_between(reader, start, reader.live)
    changes, receipts = selection.changes(every_change), selection.receipts(receipts)
    machine = reader.machine
    return Status(
        name=(reader.history.identity() or {}).get("name", ""),
        last=reader.last,
        known_good=reader.known_good,
        since=reader.history.index.numbered(start.number) or reader.first,
        changes=changes,
        receipts=receipts,
        problems=[problem for problem in reader.problems if selection.holds(problem.path)],
        mirrors=inspect_all(machine.config, machine.store) if machine else [],
        alerts=current_alerts(machine.config, machine.store, machine.pending)
        if machine
        else mirror_alerts(reader),
        last_success=reader.history.last_success(),
        store_bytes=_size(machine.store.folder) if machine else None,
        reverted=[each for each in find_reverted(reader, start, every_change) if selection.holds(each.path)],
        unrecorded=len(selection.changes(reader.unrecorded.changes)),
        next_steps=list(_next_steps(reader, start, changes)),
    )


def _next_steps(reader: Reader, start: Revision, changes: list[Change]) -> Iterable[NextStep]:
    if reader.machine is None:
        return [HAND_OFF]
    sides = reader.state(start), reader.state(reader.live)
    is_good = reader.known_good and reader.known_good.snapshot == start.number
    since = "good" if is_good else None if start.state or reader.known_good else str(start.number)
    return next_steps(changes, *sides, _lost(reader), since)


def _lost(reader: Reader) -> list[str]:
    """The sources that are gone and the databases that are damaged, where the record can make them again."""
    if not (reader.machine and (problems := reader.problems)):
        return []
    gone = {source.name for source in reader.machine.config.sources if not os.path.exists(source.path)}
    held = [
        path for path, entry in reader.state(Revision(reader.last.snapshot)).entries.items() if entry.parts
    ]
    lost = (each.path for each in problems if each.path in gone or is_damage(each))
    return [path for path in lost if any(is_within(each, path) for each in held)]


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a run may be at work
                total += os.lstat(f"{parent}/{name}").st_size
    return total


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
        exact = [("restore", since, *addresses)] if since and not _came_into_view_after(before, risky) else []
        yield NextStep("Revert", [*exact, ("reject", risky.id)])
    if changes:
        is_mixed = changes[0].risk == "high" != changes[-1].risk
        yield NextStep("Accept", [("accept", "--below", "high") if is_mixed else ("good",)])
        yield NextStep("Review", [("review",)])
        harmless = [_exclusion(each) for each in reversed(changes) if _may_be_excluded(each)]
        yield NextStep("Exclude", [*harmless[:1], ("noise", "suggest")])
    elif since not in ("good", None):
        yield NextStep("Accept", [("good",)])
    yield HAND_OFF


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
    return is_harmless and (is_value or is_unclassified)


def _exclusion(change: Change) -> Arguments:
    if change.key:
        return ("noise", "add", change.address, *_WHY)
    return ("policy", "set", change.path, "ignore", *_WHY)
