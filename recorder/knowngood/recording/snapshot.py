"""A snapshot run: scan → policy → read → redact → diff → classify → commit or receipt → tag → deliver."""

from dataclasses import replace

from knowngood.compare.pair import Findings
from knowngood.config.model import Config
from knowngood.monitoring.checks import Trial, checks_are_due, run_checks
from knowngood.monitoring.earning import earn_tag
from knowngood.monitoring.heartbeats import learn_rhythms
from knowngood.monitoring.news import start_following
from knowngood.monitoring.outbox import tell
from knowngood.monitoring.outcomes import flips
from knowngood.recording.commit import Cause
from knowngood.recording.deliver import deliver_all, deliver_news
from knowngood.recording.logbook import log_run
from knowngood.recording.observe import Progress
from knowngood.recording.outcome import commit_or_receipt
from knowngood.recording.pending import Pending, find_pending
from knowngood.recording.reports import report_if_due
from knowngood.recording.result import SnapshotResult
from knowngood.records import MirrorState, riskiest_first
from knowngood.restoring.expiry import expire_copies
from knowngood.store import layout
from knowngood.store.store import Store, alone, writing
from knowngood_mirror.repository import PRIVATE


def take_snapshot(
    config: Config, cause: Cause, progress: Progress | None = None, *, recheck_mirrors: bool = True
) -> SnapshotResult:
    """Without `recheck_mirrors`, a run that commits nothing visits no mirror and retries nothing."""
    with writing(config) as store:
        if store.tasks.exists():
            from knowngood.checkpoints.publish import tend

            tend(config, store)
        result = run_snapshot(config, store, cause, progress, recheck_mirrors=recheck_mirrors)
        may_check = recheck_mirrors or result.outcome == "recorded"
        is_due = may_check and checks_are_due(config, store, cause.trigger)
    if is_due:
        result = _with_checks(config, cause, result)
    notices = tell(config, complete=result.complete, retry=recheck_mirrors) if result.snapshot else []
    return replace(result, notices=[*result.notices, *notices])


def _with_checks(config: Config, cause: Cause, before: SnapshotResult) -> SnapshotResult:
    """The store is free while they run, and a second pass finds what changed meanwhile."""
    with alone(config.store / layout.CHECKS_LOCK) as is_alone:
        if not is_alone or before.snapshot is None:
            return before
        trial = run_checks(config, before.snapshot, whole=not before.problems)
        with writing(config) as store:
            return run_snapshot(config, store, cause, recheck_mirrors=False, trial=trial).after(before)


def run_snapshot(
    config: Config,
    store: Store,
    cause: Cause,
    progress: Progress | None = None,
    *,
    recheck_mirrors: bool = True,
    trial: Trial | None = None,
) -> SnapshotResult:
    """For a caller that holds the store already. It runs no checks, and only queues what there is to tell."""
    start_following(store)
    expire_copies(config)
    head = store.repository.head(PRIVATE)

    pending = find_pending(config, store, progress)  # scan → policy → read → redact
    changes, receipts = _diff_and_classify(config, store, pending, cause, trial)
    outcome = commit_or_receipt(config, store, pending, cause)
    verdict = earn_tag(config, store, pending, trial)
    mirrors = _deliver(config, store, since=head, recheck=recheck_mirrors)

    result = SnapshotResult(
        outcome,
        pending.after or None,
        riskiest_first(pending.with_first_content(changes)),
        receipts,
        pending.observation.problems,
        mirrors,
        verdict=verdict,
        stamps=pending.stamps(),
    )
    return log_run(config, store, cause.trigger, result)


def _diff_and_classify(
    config: Config, store: Store, pending: Pending, cause: Cause, trial: Trial | None
) -> Findings:
    """A check whose outcome flipped is a change too, and the clocks that moved show their rhythm."""
    if trial:
        pending.add_changes(flips(config, store.history, trial.outcomes))
    learn_rhythms(config, store, pending, cause.trigger)
    return pending.findings


def _deliver(config: Config, store: Store, *, since: str | None, recheck: bool) -> list[MirrorState]:
    report_if_due(store)
    return deliver_all(config, store, by_stamps=True) if recheck else deliver_news(config, store, since=since)
