"""Sends what waits in the outbox, and the ping. The store is not locked meanwhile."""

import time

from knowngood.config.model import Config
from knowngood.model import store_layout as layout
from knowngood.operations.alerts.targets import TIME_LIMIT, Recipient, ping, targets
from knowngood.store import journal_keys
from knowngood.store.store import Store, alone, reading

_PING = "notify.ping"


def send_notifications(config: Config, *, complete: bool, retry: bool = True) -> list[str]:
    """Gives a notice for each target that starts or stops failing.

    Without `retry`, for a run that a write set off, there is no ping and a failing target is left alone.
    """
    notify = config.notify
    if not (notify.command or notify.urls or notify.ping):
        return []
    with alone(config.store / layout.OUTBOX_LOCK) as is_alone, reading(config) as store:
        if not is_alone:
            return []
        before = unreached(store)
        errors = {
            target.label: _send_all(store, target)
            if retry or target.label not in before
            else before[target.label]
            for target in _targets_in_use(config, store)
        }
        if notify.ping:
            errors[_PING] = ping(notify.ping) if complete and retry else before.get(_PING)
        now = {label: error for label, error in errors.items() if error}
        if now != before:
            with store.journal.transaction():
                store.journal.put(journal_keys.UNREACHED, now)
    started = [label for label in now if now[label] != before.get(label)]
    return [
        *(f"{label} was not reached: {now[label]}. It will be tried again." for label in started),
        *(f"{label}: the problem has cleared" for label in before if label not in now),
    ]


def unreached(store: Store) -> dict[str, str]:
    """Why each target failed, when it was last tried."""
    return dict(store.journal.get(journal_keys.UNREACHED))


def has_unsent(config: Config) -> bool:
    if not (config.notify.command or config.notify.urls):
        return False
    with reading(config) as store:
        return bool(store.journal.outbox())


def _targets_in_use(config: Config, store: Store) -> list[Recipient]:
    """The configured targets. Waiting messages for any other are dropped."""
    in_use = targets(config.notify, store.key)
    with store.journal.transaction():
        for number, name, _ in store.journal.outbox():
            if all(name != target.id for target in in_use):
                store.journal.drop_from_outbox(number)
    return in_use


def _send_all(store: Store, target: Recipient) -> str | None:
    """Sends a target's messages in order, and returns the first error.

    Each leaves the outbox once it arrives.
    """
    deadline = time.monotonic() + 2 * TIME_LIMIT
    for number, name, message in store.journal.outbox():
        if name == target.id and time.monotonic() < deadline:
            if error := target.send(message | {"id": number}):
                return error
            with store.journal.transaction():
                store.journal.drop_from_outbox(number)
    return None
