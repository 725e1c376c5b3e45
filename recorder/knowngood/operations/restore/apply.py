"""The one way in which live files are put back: recheck, log, write."""

from collections.abc import Iterable

from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.undo_log import UndoLog


def apply_repairs(repairs: Iterable[Repair], log: UndoLog, result: Plan) -> None:
    """Adds each repair that is made to `result`. A refused one becomes a problem, and the rest go on."""
    for repair in repairs:
        with refusing(repair.path, result.problems):
            for note in log.perform(repair):
                repair.keep("", note)
            result.repairs.append(repair)
