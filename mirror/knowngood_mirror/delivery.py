"""Bring a mirror up to the store, read it back, and say where it stands."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from knowngood_mirror.errors import Blocked, GitError, Offline
from knowngood_mirror.local import LocalMirror, is_local
from knowngood_mirror.plan import MirrorTarget, forced_plan, forward_plan
from knowngood_mirror.refs import PUBLIC, RefUpdate
from knowngood_mirror.remote import RemoteMirror
from knowngood_mirror.repository import Repository

__all__ = ["Delivery", "MirrorTarget", "deliver", "inspect", "reseed"]

DeliveryState = Literal["delivered", "behind", "offline", "blocked"]


class Delivery(NamedTuple):
    """Where a mirror stands. `behind` counts commits, and is None if that can't be known.

    Only a dry run finds a mirror `behind`: it needs catching up, and `pending` lists the refs to move.
    """

    state: DeliveryState
    behind: int | None
    why: str
    hint: str
    head: str | None
    pending: tuple[str, ...] = ()
    # Whether any ref had to move.
    sent: bool = False


def deliver(repository: Repository, target: MirrorTarget, *, dry_run: bool = False) -> Delivery:
    """Move the mirror forward. Never raises for the mirror's own state."""
    return _visit(repository, target, writing=not dry_run, force=False)


def inspect(repository: Repository, target: MirrorTarget) -> Delivery:
    """Where the mirror stands, writing nothing."""
    return deliver(repository, target, dry_run=True)


def reseed(repository: Repository, target: MirrorTarget) -> Delivery:
    """The one forced update: replace our branches and tags in the mirror, unless they move meanwhile."""
    return _visit(repository, target, writing=True, force=True)


def _visit(repository: Repository, target: MirrorTarget, *, writing: bool, force: bool) -> Delivery:
    mirror = LocalMirror(repository, target) if is_local(target.url) else RemoteMirror(repository, target)
    theirs: Mapping[str, str] | None = None
    try:
        with mirror.opened(writing=writing):
            try:
                mirror.prepare(writing=writing)
            finally:
                theirs = mirror.refs()
            plan = (forced_plan if force else forward_plan)(repository, target, theirs, mirror.roots)
            if writing and (plan.moves or force):
                try:
                    mirror.send(plan.moves, force=force)
                except Blocked:
                    theirs = mirror.refs()  # the branch may have arrived, and only a tag been refused
                    raise
                theirs = mirror.refs()
                _require_arrived(plan.moves, theirs)
            if plan.obstacle:
                raise plan.obstacle
    except (GitError, OSError) as error:
        return _failed(repository, target, theirs, error)
    head = theirs.get(target.ref)
    if writing or not plan.moves:
        return Delivery("delivered", 0, "", "", head, sent=bool(plan.moves))
    pending = tuple(move.ref for move in plan.moves)
    behind = _behind(repository, head)
    return Delivery(
        "behind", behind, "the next run delivers to it", "Run `knowngood mirror sync`.", head, pending
    )


def _require_arrived(moves: list[RefUpdate], theirs: Mapping[str, str]) -> None:
    for move in moves:
        if theirs.get(move.ref) != move.new:
            raise Blocked(
                f"the mirror accepted {move.ref}, but reads back something else",
                "Check its hooks, and that git fetches from the same place as it pushes to.",
            )


def _failed(
    repository: Repository, target: MirrorTarget, theirs: Mapping[str, str] | None, error: GitError | OSError
) -> Delivery:
    if isinstance(error, OSError):
        error = Blocked(
            f"{target.url} can't be used: {error.strerror}",
            "Check its permissions and the disk's free space.",
        )
    state: DeliveryState = "offline" if isinstance(error, Offline) else "blocked"
    if theirs is None:
        return Delivery(state, None, error.message, error.hint, None)
    head = theirs.get(target.ref)
    return Delivery(state, _behind(repository, head), error.message, error.hint, head)


def _behind(repository: Repository, head: str | None) -> int | None:
    """How many of the store's commits a mirror at `head` lacks."""
    if repository.head(PUBLIC) == head:
        return 0
    try:
        return int(repository.git.text("rev-list", "--count", f"{head}..{PUBLIC}" if head else PUBLIC, "--"))
    except GitError:
        return None  # the store does not know that commit
