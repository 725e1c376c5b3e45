"""The end of a run: its row in the journal, and what a person should hear of once."""

import time
from dataclasses import replace

from knowngood.config.load import remember_valid
from knowngood.config.model import Config
from knowngood.operations.alerts.messages import queue_notifications
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.store import journal_keys
from knowngood.store.journal import Run
from knowngood.store.store import Store


def log_run(config: Config, store: Store, trigger: str, result: SnapshotResult) -> SnapshotResult:
    """Gives the result back with its notices."""
    with store.journal.transaction():
        store.journal.add_run(
            Run(time.time(), trigger, result.outcome, result.complete), config.retention.journal
        )
    remember_valid(config)
    return replace(
        result,
        notices=[*_notices(store, result.troubles), *queue_notifications(config, store, result.mirrors)],
    )


def _notices(store: Store, now: dict[str, str]) -> list[str]:
    before = store.journal.get(journal_keys.TROUBLES)
    notices = [text for name, text in now.items() if name not in before]
    notices += [f"{name}: the problem has cleared" for name in before if name not in now]
    if notices:
        with store.journal.transaction():
            store.journal.put(journal_keys.TROUBLES, list(now))
    if store.was_lost:
        notices.append(
            "the history was lost, so snapshots start again at 1. To carry on from a mirror instead, "
            "move the store away and run: knowngood init --from MIRROR"
        )
    elif store.journal.is_new and not store.is_new:
        notices.append(
            "the journal was lost, and with it the receipts since the last snapshot; the history is whole"
        )
    return notices
