"""The facts that a handoff is written from. All of them are public."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knowngood.capture.tasks.assemble import is_empty
from knowngood.capture.tasks.compact import compact
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.task import open_tasks
from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.clock import timestamp
from knowngood.model.decision import Decision
from knowngood.model.jsontext import Json
from knowngood.model.records import Alert, Change, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.queries.handoff.tasks import ChosenTasks, candidates, choose
from knowngood.queries.public import public_status
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.reverted import find_reverted
from knowngood.queries.review.groups import Group, grouped
from knowngood.queries.revisions import resolve_start
from knowngood.store import tree
from knowngood.store.public import public_changes, public_decisions
from knowngood_filters.model import RISKS

_LISTED_SINGLY = 3


@dataclass(frozen=True)
class Step:
    change: Change
    # The last snapshot that had a part in it. None if none has recorded it yet.
    snapshot: int | None
    # Whether things are back as they were.
    undone: bool = False
    # Where it stands for many that are no riskier.
    group: Group | None = None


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
    # Oldest first.
    decisions: Sequence[Decision] = ()
    alerts: Sequence[Alert] = ()
    # When the sources were read, if that was for this handoff.
    read_at: str | None = None
    mirrors: Sequence[MirrorState] = ()


def read_standing(reader: Reader) -> Standing:
    """For this moment: with alerts, mirrors and tasks that have not ended."""
    status, store = public_status(reader), reader.machine.store if reader.machine else None
    return Standing(
        name=status.name,
        last=status.last,
        known_good=status.known_good,
        since=status.since.snapshot,
        changes=steps_of(reader, resolve_start(reader, "good"), status.changes),
        decisions=shown_decisions(reader),
        receipts=status.receipts,
        policies=jsontext.load_lines(reader.history.read(tree.POLICIES) or b""),
        problems=status.problems,
        tasks=choose([*candidates(reader.history, store), *_unfinished(reader)]),
        read_at=timestamp() if store else None,
        alerts=status.alerts,
        mirrors=status.mirrors,
    )


def steps_of(
    reader: Reader, start: Revision, changes: list[Change], recording: int | None = None
) -> list[Step]:
    """The public `changes` since `start`, each with its snapshot, and then those that were undone.

    `recording` is the number of the snapshot that is being taken, if one is.
    """
    by_key = reader.touched(start, reader.live)
    by_path = {path: number for (path, _), number in sorted(by_key.items(), key=lambda each: each[1])}

    def step(change: Change, *, undone: bool = False, group: Group | None = None) -> Step:
        number = by_key.get((change.path, change.key), by_path.get(change.path, reader.last.snapshot))
        return Step(change, recording if number > reader.last.snapshot else number, undone, group)

    live = reader.state(reader.live).entries
    undone = [
        # Once a path is no longer tracked, the values that it had before are not repeated either.
        replace(change, local=True)
        if change.path in live and not live[change.path].policy.mirrors_text
        else change
        for change in find_reverted(reader, start, changes).values()
        if change
    ]
    steps = [step(each, undone=True) for each in public_changes(undone)]
    for group in grouped(change for change in changes if change.role != "runtime"):
        is_folded = len(group.changes) > _LISTED_SINGLY
        steps += [step(group.changes[0], group=group)] if is_folded else map(step, group.changes)
    return sorted(steps, key=_importance)


def shown_decisions(reader: Reader) -> list[Decision]:
    return public_decisions(reader.decisions, reader.state(reader.live))


def _importance(step: Step) -> tuple[object, ...]:
    return (step.undone, -RISKS.index(step.change.risk), step.snapshot is not None, -(step.snapshot or 0))


def _unfinished(reader: Reader) -> Iterator[Checkpoint]:
    for task in open_tasks(Tasks(reader.machine.store.folder)) if reader.machine else ():
        parts = (part.checkpoint for part in task.parts(live=True))
        yield from (compact(each) for each in parts if each.trigger == "manual" or not is_empty(each))
