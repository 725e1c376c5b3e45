"""The last step: bring each mirror up to date, and say how it stands."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from knowngood.config.model import Config, Mirror
from knowngood.model.clock import age, timestamp
from knowngood.model.records import MirrorState
from knowngood.model.system.files import with_tilde
from knowngood.store import journal_keys, mirror_stamps, tree
from knowngood.store.deliveries import Delivered, last_delivered, save_delivery
from knowngood.store.marks import sync_mark_tags, tag_prefix
from knowngood.store.store import Store
from knowngood_mirror.delivery import Delivery, MirrorTarget, deliver, inspect, reseed
from knowngood_mirror.errors import GitError
from knowngood_mirror.local import is_local
from knowngood_mirror.repository import PRIVATE
from knowngood_mirror.signpost import leave_signpost
from knowngood_mirror.urls import public_url

_SYNC = "Deliver now: knowngood mirror sync"
_NOT_TRIED = Delivery("behind", None, "no run has tried it yet", _SYNC, None)
_FORGOTTEN = Delivery("offline", None, "how the last run left it was lost with the journal", _SYNC, None)


_SHARED_README = b"""# Records of agents, by knowngood

Each host has its own branch, `hosts/NAME`. List them with `git branch -r`, check one out,
and start at its `HANDOFF.md`.

To see them all: `knowngood fleet URL`. To compare two: `knowngood fleet URL HOST HOST`.
"""


def deliver_all(
    config: Config, store: Store, *, reseeding: Collection[str] = (), by_stamps: bool = False
) -> list[MirrorState]:
    """The mirrors named in `reseeding` are rewritten. Every other only moves forward.

    With `by_stamps`, git is not asked whether a local mirror is clean if no file in it has moved.
    """
    last = store.history.last()
    if last is None:
        return []
    withdrawn = tuple(sync_mark_tags(store))
    states = []
    for mirror in config.mirrors:
        target = target_for(store, mirror, withdrawn)
        if by_stamps and mirror_stamps.is_untouched(store.folder, target):
            target = replace(target, untouched=True)
        delivery = (reseed if mirror.name in reseeding else deliver)(store.repository, target)
        _renew_stamps(store, target, delivery)
        if delivery.state == "delivered" and delivery.head:
            save_delivery(store, _place(mirror), last.snapshot, delivery.head)
        states.append(mirror_state(store, mirror, delivery))
    with store.journal.transaction():
        store.journal.put(journal_keys.MIRRORS, [state.to_json() for state in states])
    return states


def _renew_stamps(store: Store, target: MirrorTarget, delivery: Delivery) -> None:
    if delivery.state != "delivered" or not is_local(target.url):
        mirror_stamps.forget(store.folder, target)
    elif delivery.sent or not target.untouched:
        mirror_stamps.save_stamps(store.folder, target)


def deliver_after_run(config: Config, store: Store, *, since: str | None, recheck: bool) -> list[MirrorState]:
    """Delivers what a run added after `since`. If that is nothing, only `recheck` visits a mirror."""
    stands = store.repository.head(PRIVATE) == since
    if stands and not recheck:
        known = [state for mirror in config.mirrors if (state := last_state(store, mirror))]
        if len(known) == len(config.mirrors):
            return known
    # Before a new commit is written to a mirror, git checks it anyway.
    return deliver_all(config, store, by_stamps=stands and recheck)


def inspect_all(config: Config, store: Store) -> list[MirrorState]:
    """Changes nothing and uses no network: a mirror elsewhere is as the last run left it."""
    return [_inspect(store, mirror) for mirror in config.mirrors]


def _inspect(store: Store, mirror: Mirror) -> MirrorState:
    if mirror.folder:
        look = inspect(store.repository, target_for(store, mirror))
        if not refused_push(store, mirror, look):
            return mirror_state(store, mirror, look)
    if last := last_state(store, mirror):
        return replace(last, overdue=_is_overdue(mirror, last.state, last.last_delivered))
    return mirror_state(store, mirror, _FORGOTTEN if _delivered_at(store, mirror) else _NOT_TRIED)


def refused_push(store: Store, mirror: Mirror, look: Delivery) -> MirrorState | None:
    """The blocked delivery behind a mirror that merely looks behind. Only a push shows a refusal."""
    last = last_state(store, mirror) if look.pending and not is_local(mirror.url) else None
    return last if last and last.state == "blocked" else None


def target_for(store: Store, mirror: Mirror, withdrawn: tuple[str, ...] = ()) -> MirrorTarget:
    seen_before = _delivered_at(store, mirror) is not None
    return MirrorTarget(
        mirror.url, mirror.branch, tag_prefix(store), withdrawn, mirror.timeout, seen_before=seen_before
    )


def last_state(store: Store, mirror: Mirror) -> MirrorState | None:
    """How the last run left it."""
    states = map(MirrorState.from_json, store.journal.get(journal_keys.MIRRORS))
    return next((state for state in states if (state.name, state.url) == (mirror.name, _shown(mirror))), None)


def mirror_state(store: Store, mirror: Mirror, delivery: Delivery) -> MirrorState:
    if delivery.state == "delivered":
        return MirrorState(mirror.name, _shown(mirror), "delivered", last_delivered=timestamp())
    delivered = _delivered_at(store, mirror)
    return MirrorState(
        mirror.name,
        _shown(mirror),
        delivery.state,
        store.history.index.count(after=held_snapshot(store, mirror, delivery)),
        delivery.why,
        delivery.hint,
        delivered,
        _is_overdue(mirror, delivery.state, delivered),
    )


def held_snapshot(store: Store, mirror: Mirror, delivery: Delivery) -> int:
    """The newest that the mirror has: as it was read back or, failing that, as last delivered. 0 for none."""
    if delivery.behind is None:
        return delivered_snapshot(store, mirror)
    heading = delivery.head and store.repository.read(delivery.head, tree.SNAPSHOT)
    return int(json.loads(heading)["snapshot"]) if heading else 0


def delivered_snapshot(store: Store, mirror: Mirror) -> int:
    """The newest that was ever read back from it. 0 for none."""
    last = last_delivery(store, mirror)
    return last.snapshot if last else 0


def last_delivery(store: Store, mirror: Mirror) -> Delivered | None:
    return last_delivered(store, _place(mirror))


def _delivered_at(store: Store, mirror: Mirror) -> str | None:
    state, noted = last_state(store, mirror), last_delivery(store, mirror)
    return (state and state.last_delivered) or (noted.time if noted else None)


def _is_overdue(mirror: Mirror, state: str, delivered: str | None) -> bool:
    return state == "offline" and (not delivered or age(delivered) > mirror.grace)


def _shown(mirror: Mirror) -> str:
    return with_tilde(public_url(mirror.url))


def _place(mirror: Mirror) -> str:
    return f"{_shown(mirror)}#{mirror.branch}"


def explain_shared_mirrors(config: Config) -> None:
    """Leaves a README where a plain clone of a shared remote would be empty. A refusal costs only that."""
    for mirror in config.mirrors:
        if mirror.branch.startswith("hosts/") and not is_local(mirror.url):
            with suppress(GitError):
                leave_signpost(mirror.url, _SHARED_README, mirror.timeout)
