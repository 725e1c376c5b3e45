"""The `snapshot` command's whole run: finish killed tasks, take the snapshot, run checks, notify."""

from dataclasses import replace

from knowngood.capture.observe import Progress
from knowngood.config.model import Config
from knowngood.model import store_layout as layout
from knowngood.operations.alerts.outbox import send_notifications
from knowngood.operations.snapshot.checks import checks_are_due, run_checks
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.store.store import alone, writing


def take_snapshot(
    config: Config, cause: Cause, progress: Progress | None = None, *, recheck_mirrors: bool = True
) -> SnapshotResult:
    """Takes a snapshot, runs the checks that are due, and sends notifications.

    Without `recheck_mirrors`, a run that commits nothing visits no mirror and retries nothing.
    """
    with writing(config) as store:
        if store.tasks.exists():
            from knowngood.operations.tasks.publish import close_killed_tasks

            close_killed_tasks(config, store)
        result = run_snapshot(config, store, cause, progress, recheck_mirrors=recheck_mirrors)
        may_check = recheck_mirrors or result.outcome == "recorded"
        is_due = may_check and checks_are_due(config, store, cause.trigger)
    if is_due:
        result = _with_checks(config, cause, result)
    notices = (
        send_notifications(config, complete=result.complete, retry=recheck_mirrors) if result.snapshot else []
    )
    return replace(result, notices=[*result.notices, *notices])


def _with_checks(config: Config, cause: Cause, before: SnapshotResult) -> SnapshotResult:
    """The store is free while they run, and a second pass finds what changed meanwhile."""
    with alone(config.store / layout.CHECKS_LOCK) as is_alone:
        if not is_alone or before.snapshot is None:
            return before
        trial = run_checks(config, before.snapshot, whole=not before.problems)
        with writing(config) as store:
            return run_snapshot(config, store, cause, recheck_mirrors=False, trial=trial).after(before)
