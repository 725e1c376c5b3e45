"""The snapshots on either side of a restore or an undo."""

from knowngood.config.model import Config
from knowngood.model.decision import REJECTED
from knowngood.model.records import Snapshot
from knowngood.operations.restore.model import Plan
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.reader import Reader
from knowngood.store.store import Store

_BEFORE_LAST = Cause("restore", "before restoring the snapshot before this one")


def snapshot_before(config: Config, store: Store, plan: Plan, rev: str = "") -> None:
    cause = _BEFORE_LAST if rev == "last" else _cause("before", plan)
    plan.before = run_snapshot(config, store, cause, recheck_mirrors=False).snapshot


def stopped_restoring_last(reader: Reader) -> int | None:
    """What `last` meant to a restore that took its first snapshot and got no further."""
    if (reader.last.trigger, reader.last.reason) != (_BEFORE_LAST.trigger, _BEFORE_LAST.reason):
        return None
    return None if reader.unrecorded.changes else reader.last.snapshot - 1


def snapshot_after(config: Config, store: Store, plan: Plan) -> None:
    result = run_snapshot(config, store, _cause("after", plan))
    plan.applied, plan.after, plan.mirrors = True, result.snapshot, result.mirrors
    plan.unread = {each.path for each in result.problems} - {each.path for each in plan.problems}
    plan.problems += [problem for problem in result.problems if problem.path in plan.unread]


def is_after_restore(snapshot: Snapshot) -> bool:
    return snapshot.trigger == "restore" and (snapshot.reason or "").startswith(("after restoring", REJECTED))


def _cause(when: str, plan: Plan) -> Cause:
    if plan.is_reject:
        return Cause("restore", REJECTED)
    what = "undoing the restore of" if plan.is_undo else "restoring"
    return Cause("restore", f"{when} {what} snapshot {plan.snapshot}")
