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
from knowngood.model.records import MirrorState, riskiest_first
from knowngood.operations.alerts.messages import start_following
from knowngood.operations.snapshot.checks import CheckRun
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.earning import earn_tag
from knowngood.operations.snapshot.logbook import log_run
from knowngood.operations.snapshot.outcome import commit_or_receipt
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.queries.health.heartbeats import learn_rhythms
from knowngood.queries.health.outcomes import flips
from knowngood.queries.review.returns import with_returns_marked
from knowngood.store.deliver import deliver_all, deliver_if_grown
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
    """For a caller that holds the store already. It runs no checks, and only queues what there is to tell."""
    head = store.repository.head(PRIVATE)
    result = _record_state(config, store, cause, progress, trial)
    mirrors = _deliver(config, store, since=head, recheck=recheck_mirrors)
    return log_run(config, store, cause.trigger, replace(result, mirrors=mirrors))


@contextmanager
def snapshot_before_delivery(config: Config, store: Store, cause: Cause) -> Iterator[int | None]:
    """Gives the newest snapshot's number. What the block commits is delivered along with it."""
    result = _record_state(config, store, cause)
    try:
        yield result.snapshot
    finally:
        mirrors = _deliver(config, store, since=None, recheck=True)
        log_run(config, store, cause.trigger, replace(result, mirrors=mirrors))


def _record_state(
    config: Config,
    store: Store,
    cause: Cause,
    progress: Progress | None = None,
    trial: CheckRun | None = None,
) -> SnapshotResult:
    start_following(store)
    expire_copies(config)
    try:
        return _record(config, store, cause, trial, find_pending(config, store, progress, may_let_go=True))
    except ContentMoved:
        return _record(config, store, cause, trial, find_pending(config, store, progress))


def _record(
    config: Config, store: Store, cause: Cause, trial: CheckRun | None, pending: Pending
) -> SnapshotResult:
    """`pending` has been through scan → policy → read → redact."""
    changes, receipts = _diff_and_classify(config, store, pending, cause, trial)
    outcome = commit_or_receipt(config, store, pending, cause)
    verdict = earn_tag(config, store, pending, trial)
    changes, filled = pending.with_first_content(changes)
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


def _diff_and_classify(
    config: Config, store: Store, pending: Pending, cause: Cause, trial: CheckRun | None
) -> Findings:
    """A check that flipped is a change too, a rejected change is high, and clocks show their rhythm."""
    if trial:
        pending.add_changes(flips(config, store.history, trial.outcomes))
    if (changes := pending.findings.changes) and pending.after:
        pending.findings = pending.findings._replace(
            changes=with_returns_marked(changes, store.history.decisions())
        )
    learn_rhythms(config, store, pending, cause.trigger)
    return pending.findings


def _deliver(config: Config, store: Store, *, since: str | None, recheck: bool) -> list[MirrorState]:
    report_if_due(store)
    if not recheck:
        return deliver_if_grown(config, store, since=since)
    # Before a new commit is written to a mirror, git checks it anyway.
    return deliver_all(config, store, by_stamps=store.repository.head(PRIVATE) == since)
