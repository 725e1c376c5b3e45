"""Which tasks the handoff speaks of. One with nothing to show never displaces one that has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from knowngood.capture.tasks.compact import read_recorded, recorded_checkpoints
from knowngood.model.checkpoint import Checkpoint
from knowngood.store import notes
from knowngood.store.history import History
from knowngood.store.store import Store

# A task that is still open can lose its claim to a place, so each place has understudies.
_KEPT_PER_PLACE = 3


@dataclass(frozen=True)
class ChosenTasks:
    # The last that did or said something.
    real: Checkpoint | None
    # The last that left claims.
    claimed: Checkpoint | None
    newest: Checkpoint | None


def choose(checkpoints: Iterable[Checkpoint]) -> ChosenTasks:
    """Of two records with one id, the later in `checkpoints` counts."""
    ordered = _newest_first(checkpoints)
    return ChosenTasks(*(next(filter(fits, ordered), None) for fits in _PLACES))


def candidates(history: History, store: Store | None) -> list[Checkpoint]:
    """The few that the journal notes or, if it cannot be trusted, all that are recorded. Oldest first."""
    noted = store.journal.note(notes.HANDOFF_TASKS) if store else None
    if noted is not None:
        found = [each for name in noted if (each := read_recorded(history, name))]
        if len(found) == len(noted):
            return found
    return list(recorded_checkpoints(history))[::-1]


def note_candidates(store: Store, checkpoints: Sequence[Checkpoint]) -> None:
    """So that the next commit need not read every record."""
    ordered = _newest_first(checkpoints)
    kept = {each.id for fits in _PLACES for each in list(filter(fits, ordered))[:_KEPT_PER_PLACE]}
    ids = [each.id for each in reversed(ordered) if each.id in kept]
    if ids != store.journal.note(notes.HANDOFF_TASKS):
        with store.journal.transaction():
            store.journal.set_note(notes.HANDOFF_TASKS, ids)


def _newest_first(checkpoints: Iterable[Checkpoint]) -> list[Checkpoint]:
    """Times are to the second, so the order given breaks a tie."""
    latest = {each.id: each for each in checkpoints}
    return sorted(latest.values(), key=lambda each: each.updated)[::-1]


def _is_real(checkpoint: Checkpoint) -> bool:
    return bool(
        checkpoint.files or checkpoint.commits or checkpoint.checks or checkpoint.claims or checkpoint.undone
    )


_PLACES: tuple[Callable[[Checkpoint], bool], ...] = (_is_real, lambda each: bool(each.claims), lambda _: True)
