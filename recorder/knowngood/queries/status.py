"""The live state against the last known-good point."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knowngood.formats.sqlite.errors import is_damage
from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood.model.records import Alert, Change, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.model.system.files import is_within
from knowngood.queries.health.alerts import current_alerts, mirror_alerts
from knowngood.queries.next_steps import HAND_OFF, NextStep, next_steps
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.reverted import find_reverted
from knowngood.queries.review.groups import Group, grouped
from knowngood.queries.revisions import resolve_start
from knowngood.queries.selection import EVERYTHING, Selection
from knowngood.store.deliver import inspect_all
from knowngood_filters.model import Risk
from knowngood_filters.pointer import format_key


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
