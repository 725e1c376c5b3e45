"""Commit or receipt: where a run's findings go, in the order that docs/architecture.md gives."""

from knowngood.capture.observe import general_redactor
from knowngood.capture.pending import Pending, renew_epoch
from knowngood.config.found import remember_found
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.records import Problem
from knowngood.operations.snapshot.commit import Cause, commit_records, commit_snapshot
from knowngood.operations.snapshot.result import Outcome
from knowngood.store import journal_keys
from knowngood.store.store import Store


def commit_or_receipt(config: Config, store: Store, pending: Pending, cause: Cause) -> Outcome:
    changes, receipts = pending.findings
    journal = store.journal
    if changes:
        commit_snapshot(store, pending, _redacted(cause, config, store))
        with journal.transaction():
            journal.clear_skipped()
            renew_epoch(store)
        store.repository.tidy()
    elif pending.moved:
        with journal.transaction():
            journal.add_receipts(pending.after, receipts)
            journal.set_seen(pending.after, pending.moved, pending.live, pending.recorded.entries)
            renew_epoch(store)
    pending.save_cache()
    remember_found(config)
    if not journal.get(journal_keys.FOLLOWED):
        with journal.transaction():
            journal.put(journal_keys.FOLLOWED, True)
    _note_problems(store, pending.observation.problems)
    return "recorded" if changes else "skipped" if receipts else "unchanged"


def _note_problems(store: Store, problems: list[Problem]) -> None:
    """One commit when the paths that cannot be read become others, and none while they stay the same."""
    paths = sorted({problem.path for problem in problems})
    if paths == store.journal.get(journal_keys.UNREAD):
        return
    if paths != sorted({problem.path for problem in store.history.problems()}):
        listed = words.brief(", ".join(paths), 80)
        commit_records(
            store, f"cannot read {listed}" if paths else "every path can be read again", problems=problems
        )
    with store.journal.transaction():
        store.journal.put(journal_keys.UNREAD, paths)


def _redacted(cause: Cause, config: Config, store: Store) -> Cause:
    redact = general_redactor(config, store.key).redact_text
    return Cause(
        redact(cause.trigger), cause.reason and redact(cause.reason), cause.task and redact(cause.task)
    )
