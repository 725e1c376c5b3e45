"""The facts that a handoff is written from. All of them are public."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowngood.model.jsontext import Json
from knowngood.model.records import Alert, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.queries.handoff.net import Step
from knowngood.queries.handoff.tasks import ChosenTasks


@dataclass(frozen=True)
class Standing:
    name: str
    last: Snapshot
    known_good: Mark | None
    # The snapshot that the changes are measured from.
    since: int
    # The most important first.
    changes: Sequence[Step]
    receipts: Sequence[Receipt]
    # The lines of record/policies.jsonl.
    policies: Sequence[Json]
    problems: Sequence[Problem]
    tasks: ChosenTasks
    # False if the period is so long that only its riskiest and newest changes were looked at.
    is_whole: bool = True
    alerts: Sequence[Alert] = ()
    # When the sources were read, if that was for this handoff.
    read_at: str | None = None
    mirrors: Sequence[MirrorState] = ()
