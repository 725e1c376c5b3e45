"""A snapshot run: scan → policy → read → redact → diff → classify → commit or receipt → tag → deliver."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from knowngood.capture.compare.pair import Findings
from knowngood.capture.observe import Progress
from knowngood.capture.pending import Pending, find_pending
from knowngood.capture.undo_copies import expire_copies
from knowngood.capture.unheld import ContentMoved
from knowngood.config.model import Config
from knowngood.model.records import riskiest_first
from knowngood.operations.alerts.messages import init_alert_cursor
from knowngood.operations.snapshot.checks import CheckRun
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.earning import earn_tag
from knowngood.operations.snapshot.logbook import log_run
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.snapshot.save import commit_or_receipt
from knowngood.queries.health.heartbeats import learn_rhythms
from knowngood.queries.health.outcomes import flips
from knowngood.queries.review.returns import with_returns_marked
from knowngood.store.deliver import deliver_after_run
from knowngood.store.reports import report_if_due
from knowngood.store.store import Store
from knowngood_mirror.repository import PRIVATE


def run_snapshot(
    config: Config,
    store: Store,
    cause: Cause,
    progress: Progress | None = None,
    *,
    recheck_mirrors: bool = True,
    trial: CheckRun | None = None,
) -> SnapshotResult:
    """Takes one snapshot and delivers it. The caller holds the store, runs checks and sends notifications."""
    head = store.repository.head(PRIVATE)
    result = _record(config, store, cause, progress, trial)
    return _deliver_and_log(config, store, cause, result, since=head, recheck=recheck_mirrors)


def _record(
    config: Config,
    store: Store,
    cause: Cause,
    progress: Progress | None = None,
    trial: CheckRun | None = None,
    *,
    may_let_go: bool = True,
) -> SnapshotResult:
    """Every step from the scan to the tag."""
    init_alert_cursor(store)
    expire_copies(config)
    try:
        pending = find_pending(config, store, progress, may_let_go=may_let_go)  # scan, policy, read, redact
        changes, receipts = _all_findings(config, store, pending, trial)  # diff, classify
        learn_rhythms(config, store, pending, cause.trigger)
        outcome = commit_or_receipt(config, store, pending, cause)
        verdict = earn_tag(config, store, pending, trial)
        changes, filled = pending.with_first_content(changes)
    except ContentMoved:
        if not may_let_go:
            raise
        return _record(config, store, cause, progress, trial, may_let_go=False)
    return SnapshotResult(
        outcome,
        pending.after or None,
        riskiest_first(changes),
        receipts,
        pending.observation.problems,
        verdict=verdict,
        stamps=pending.stamps(),
        filled=filled,
    )


@contextmanager
def snapshot_before_delivery(config: Config, store: Store, cause: Cause) -> Iterator[int | None]:
    """Takes a snapshot and gives its number. What the block commits is delivered along with it."""
    result = _record(config, store, cause)
    try:
        yield result.snapshot
    finally:
        _deliver_and_log(config, store, cause, result, since=None, recheck=True)


def _all_findings(config: Config, store: Store, pending: Pending, trial: CheckRun | None) -> Findings:
    """The changes and receipts. A check that flipped is a change too, and one that was rejected is high."""
    if trial:
        pending.add_changes(flips(config, store.history, trial.outcomes))
    if (changes := pending.findings.changes) and pending.after:
        pending.findings = pending.findings._replace(
            changes=with_returns_marked(changes, store.history.decisions())
        )
    return pending.findings


def _deliver_and_log(
    config: Config, store: Store, cause: Cause, result: SnapshotResult, *, since: str | None, recheck: bool
) -> SnapshotResult:
    report_if_due(store)
    mirrors = deliver_after_run(config, store, since=since, recheck=recheck)
    return log_run(config, store, cause.trigger, replace(result, mirrors=mirrors))
