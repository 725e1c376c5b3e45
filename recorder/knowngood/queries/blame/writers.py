"""Who made a change, where a task's record or the agent's own transcript proves it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from knowngood.capture.sessions.writes import Write, sessions_that_wrote
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.clock import epoch
from knowngood.model.decision import REJECTED
from knowngood.model.records import Change, Record, Snapshot
from knowngood.queries.reader import Reader
from knowngood.queries.tasks.catalog import Catalog


@dataclass(frozen=True)
class Writer(Record):
    # A recorded task, a transcript's tool call, one in a table of sessions, or a person's decision.
    proof: Literal["task", "transcript", "table", "reject"]
    agent: str | None
    session: str | None
    # The task's id, and what it was for.
    task_id: str | None = None
    task: str | None = None
    # Who rejected the change that this one takes back.
    person: str | None = None


class Writers:
    """Finds who made a change."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def of(self, snapshot: Snapshot | None, change: Change) -> Writer | None:
        """Who made the change, or None unless exactly one writer can have.

        No snapshot means not recorded yet.
        """
        if change.aspect == "first":
            return None
        if snapshot and (person := self._rejected_by(snapshot, change)):
            return Writer("reject", None, None, person=person)
        tasks = list(self._tasks_around(snapshot.snapshot, change.path)) if snapshot else []
        sessions = self._sessions(snapshot, change)
        if len(sessions) == 1:
            [writer] = sessions
            return next((_as_writer(each) for each in tasks if each.session == writer.session), writer)
        return _as_writer(tasks[0]) if len(tasks) == 1 and not sessions else None

    def _rejected_by(self, snapshot: Snapshot, change: Change) -> str | None:
        """The person whose `reject` this snapshot records, if it took back a change to the same path."""
        if (snapshot.trigger, snapshot.reason) != ("restore", REJECTED):
            return None
        just_before = (each for each in self._reader.decisions if each.snapshot == snapshot.snapshot - 1)
        rejections = (each for each in just_before if each.verdict == "rejected")
        return next((each.by for each in rejections if change.path in each.change.paths), None)

    def _tasks_around(self, number: int, path: str) -> Iterator[Checkpoint]:
        for task in self._tasks:
            is_during = (task.snapshot_before or number) < number <= (task.snapshot_after or 0)
            if is_during and any(each.path == path for each in task.runtime):
                yield task

    @cached_property
    def _tasks(self) -> list[Checkpoint]:
        machine = self._reader.machine
        return list(Catalog(self._reader.history, machine.config if machine else None))

    def _sessions(self, snapshot: Snapshot | None, change: Change) -> list[Writer]:
        """The sessions whose transcripts show the write. Only their own machine can read those."""
        reader = self._reader
        if reader.machine is None:
            return []
        earlier = (
            reader.history.index.snapshots(until=snapshot.snapshot - 1, limit=1)
            if snapshot
            else [reader.last]
        )
        write = Write(
            change.path,
            change.old if change.new is None else change.new,
            epoch(earlier[0].time) if earlier else 0,
            epoch(snapshot.time) + 1 if snapshot else float("inf"),
        )
        found = sessions_that_wrote(write, reader.state(reader.live))
        return [Writer("table" if each.in_table else "transcript", each.source, each.id) for each in found]


def _as_writer(task: Checkpoint) -> Writer:
    return Writer("task", task.agent, task.session, task.id, task.task)
