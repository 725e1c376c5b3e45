"""The facts that a handoff is written from. All of them are public."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from knowngood.capture.tasks.compact import read_recorded, recorded_checkpoints
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.decision import Decision
from knowngood.model.jsontext import Json
from knowngood.model.records import Alert, Change, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.queries.handoff.summary import Summary
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.reverted import find_reverted
from knowngood.queries.review.groups import Group, grouped
from knowngood.store import journal_keys
from knowngood.store.history import History
from knowngood.store.public import public_changes, public_decisions
from knowngood.store.store import Store
from knowngood_filters.model import RISKS

# A task that is still open can lose its claim to a place, so a few more are kept for each.
_KEPT_PER_PLACE = 3
_LISTED_SINGLY = 3


@dataclass(frozen=True)
class ChosenTasks:
    # The last that did or said something.
    real: Checkpoint | None
    # The last that left claims.
    claimed: Checkpoint | None
    newest: Checkpoint | None


@dataclass(frozen=True)
class ListedChange:
    change: Change
    # The last snapshot that had a part in it. None if none has recorded it yet.
    snapshot: int | None
    # Whether things are back as they were.
    undone: bool = False
    # Where it stands for many that are no riskier.
    group: Group | None = None


@dataclass(frozen=True)
class HandoffFacts:
    name: str
    last: Snapshot
    known_good: Mark | None
    # The snapshot that the changes are measured from.
    since: int
    # The most important first.
    changes: Sequence[ListedChange]
    receipts: Sequence[Receipt]
    # The lines of record/policies.jsonl.
    policies: Sequence[Json]
    problems: Sequence[Problem]
    tasks: ChosenTasks
    summary: Summary = field(default_factory=dict)
    # Oldest first.
    decisions: Sequence[Decision] = ()
    alerts: Sequence[Alert] = ()
    # When the sources were read, if that was for this handoff.
    read_at: str | None = None
    mirrors: Sequence[MirrorState] = ()


def choose_tasks(checkpoints: Iterable[Checkpoint]) -> ChosenTasks:
    """The tasks that the handoff speaks of. Of two records with one id, the later counts."""
    ordered = _newest_first(checkpoints)
    return ChosenTasks(*(next(filter(fits, ordered), None) for fits in _PLACES))


def candidates(history: History, store: Store | None) -> list[Checkpoint]:
    """The tasks that a handoff may speak of, oldest first: those cached in the journal, or else all."""
    noted = store.journal.get(journal_keys.HANDOFF_TASKS) if store else None
    if noted is not None:
        found = [each for name in noted if (each := read_recorded(history, name))]
        if len(found) == len(noted):
            return found
    return list(recorded_checkpoints(history))[::-1]


def cache_candidates(store: Store, checkpoints: Sequence[Checkpoint]) -> None:
    """Saves the candidates' ids in the journal, so that the next commit need not read every record."""
    ordered = _newest_first(checkpoints)
    kept = {each.id for fits in _PLACES for each in list(filter(fits, ordered))[:_KEPT_PER_PLACE]}
    ids = [each.id for each in reversed(ordered) if each.id in kept]
    if ids != store.journal.get(journal_keys.HANDOFF_TASKS):
        with store.journal.transaction():
            store.journal.put(journal_keys.HANDOFF_TASKS, ids)


def _newest_first(checkpoints: Iterable[Checkpoint]) -> list[Checkpoint]:
    """The checkpoints, newest first. Times are to the second, so the order given breaks a tie."""
    latest = {each.id: each for each in checkpoints}
    return sorted(latest.values(), key=lambda each: each.updated)[::-1]


def _is_real(checkpoint: Checkpoint) -> bool:
    return bool(
        checkpoint.files or checkpoint.commits or checkpoint.checks or checkpoint.claims or checkpoint.undone
    )


_PLACES: tuple[Callable[[Checkpoint], bool], ...] = (_is_real, lambda each: bool(each.claims), lambda _: True)


def listed_changes(
    reader: Reader, start: Revision, changes: list[Change], recording: int | None = None
) -> list[ListedChange]:
    """The public `changes` since `start`, each with its snapshot, and then those that were undone.

    `recording` is the number of the snapshot that is being taken, if one is.
    """
    by_key = reader.touched(start, reader.live)
    by_path = {path: number for (path, _), number in sorted(by_key.items(), key=lambda each: each[1])}

    def step(change: Change, *, undone: bool = False, group: Group | None = None) -> ListedChange:
        number = by_key.get((change.path, change.key), by_path.get(change.path, reader.last.snapshot))
        return ListedChange(change, recording if number > reader.last.snapshot else number, undone, group)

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


def _importance(step: ListedChange) -> tuple[object, ...]:
    return (step.undone, -RISKS.index(step.change.risk), step.snapshot is not None, -(step.snapshot or 0))
