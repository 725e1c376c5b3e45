"""What a delivery would send, and which mirrors a reseed would rewrite. Nothing is sent from here."""

from dataclasses import dataclass, field

from knowngood.config.model import Config, Mirror
from knowngood.model.jsontext import Json
from knowngood.model.records import MirrorState
from knowngood.store.deliver import last_delivery, mirror_state, target_for
from knowngood.store.marks import sync_mark_tags
from knowngood.store.store import Store
from knowngood_mirror.delivery import inspect
from knowngood_mirror.outgoing import written_files
from knowngood_mirror.plan import replaced
from knowngood_mirror.refs import PUBLIC, TAGS
from knowngood_mirror.repository import Commit


@dataclass(frozen=True)
class Outgoing:
    """What one mirror lacks. If it is offline or blocked, that is all recorded since its last delivery."""

    mirror: MirrorState
    branch: str
    commits: list[Commit] = field(default_factory=list)
    # As they are named in the mirror.
    files: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    withdrawn_tags: list[str] = field(default_factory=list)
    # Whether the receipts branch would move.
    report: bool = False

    def to_json(self) -> Json:
        commits = [{"id": each.id, "subject": each.message.partition("\n")[0]} for each in self.commits]
        details = {name: value for name, value in vars(self).items() if name != "mirror"}
        return self.mirror.to_json() | details | {"commits": commits}


def find_outgoing(config: Config, store: Store) -> list[Outgoing]:
    """What a delivery would send to each mirror. It asks each what it holds."""
    withdrawn = tuple(sync_mark_tags(store))
    return [_outgoing(store, mirror, withdrawn) for mirror in config.mirrors]


def was_purged(store: Store) -> bool:
    return bool(replaced(store.repository))


def _outgoing(store: Store, mirror: Mirror, withdrawn: tuple[str, ...]) -> Outgoing:
    target = target_for(store, mirror, withdrawn)
    delivery = inspect(store.repository, target)
    state = mirror_state(store, mirror, delivery)
    if delivery.state == "delivered":
        return Outgoing(state, mirror.branch)
    since = delivery.head
    tags = [ref.removeprefix(TAGS) for ref in delivery.pending if ref.startswith(TAGS)]
    if delivery.state != "behind":
        since = _delivered_commit(store, mirror) if delivery.behind is None else delivery.head
        tags = sorted({tag for tag, _ in _tags_at(store, since) ^ _tags_at(store, store.history.head)})
    return Outgoing(
        state,
        mirror.branch,
        store.repository.log(PUBLIC, after=since),
        written_files(store.repository, since),
        [tag for tag in tags if tag not in withdrawn],
        [tag for tag in tags if tag in withdrawn],
        report=target.receipts_ref in delivery.pending,
    )


def _delivered_commit(store: Store, mirror: Mirror) -> str | None:
    """The public commit last delivered. After a purge it is found by its snapshot's number."""
    last = last_delivery(store, mirror)
    if last and store.repository.is_ancestor(last.commit, PUBLIC):
        return last.commit
    is_kept = last and store.history.index.numbered(last.snapshot)
    return store.history.public_commit(last.snapshot) if last and is_kept else None


def _tags_at(store: Store, commit: str | None) -> set[tuple[str, str]]:
    """The tags at a commit, each with its mark's time, since a point that is marked again gets a new tag."""
    marks = reversed(store.history.marks_at(commit))
    return set({mark.tag: mark.time for mark in marks if not mark.revoked}.items())
