"""Decide which refs of a mirror must move, given what it holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knowngood_mirror.disk import read_marker
from knowngood_mirror.errors import Blocked
from knowngood_mirror.git import Git
from knowngood_mirror.refs import (
    HEADS,
    PUBLIC,
    RECEIPTS,
    TAGS,
    RefUpdate,
    checked_ref,
    moves_between,
    read_refs,
)
from knowngood_mirror.repository import Repository

REPLACED = "knowngood-replaced"  # the commits that a rewrite took out of the store, one a line


@dataclass(frozen=True)
class MirrorTarget:
    """A mirror. `withdrawn` names revoked tags; `seen_before` says that a delivery there once worked."""

    url: str
    branch: str
    tag_prefix: str
    withdrawn: tuple[str, ...] = ()
    timeout: float = 60.0
    seen_before: bool = False
    # Whether the caller knows that its files are as the last delivery left them.
    untouched: bool = False

    @property
    def ref(self) -> str:
        return checked_ref(HEADS + self.branch)

    @property
    def receipts_ref(self) -> str:
        return f"{self.ref}-receipts"

    def owns(self, ref: str) -> bool:
        return ref in (self.ref, self.receipts_ref) or ref.startswith(TAGS + self.tag_prefix)


class PushPlan(NamedTuple):
    """The moves to make, the branch's first, and what stands in the way of the rest."""

    moves: list[RefUpdate]
    obstacle: Blocked | None = None


def our_refs(repository: Repository, target: MirrorTarget) -> dict[str, str]:
    """All that may leave the store, under the names it has in the mirror."""
    heads = {target.ref: repository.head(PUBLIC), target.receipts_ref: repository.head(RECEIPTS)}
    tags = read_refs(repository.path, TAGS + target.tag_prefix)
    withdrawn = _withdrawn(target)
    return {ref: id for ref, id in (heads | tags).items() if id and ref not in withdrawn}


def forward_plan(
    repository: Repository,
    target: MirrorTarget,
    theirs: Mapping[str, str],
    their_roots: Callable[[], set[str]],
) -> PushPlan:
    """Moves that lose nothing in the mirror. Raises Blocked if its branch can't move forward."""
    moves, obstacle = [], None
    withdrawn = _withdrawn(target)
    for move in moves_between(theirs, our_refs(repository, target)):
        if move.new is None and move.ref not in withdrawn:
            continue
        if _loses_nothing(repository, move):
            moves.append(move)
        elif move.ref == target.ref:
            raise _divergence(repository, target, move, their_roots)
        else:
            obstacle = _purged(repository, move) or Blocked(
                f"the mirror's {move.ref} was not made by this store",
                "Delete it in the mirror. If another host made it, give each its own `name` and `branch`.",
            )
    return PushPlan(_public_only(repository, moves), obstacle)


def forced_plan(
    repository: Repository,
    target: MirrorTarget,
    theirs: Mapping[str, str],
    their_roots: Callable[[], set[str]],
) -> PushPlan:
    """Moves that make our part of the mirror equal to the store. Another store's branch is not our part."""
    head = theirs.get(target.ref)
    known = head is None or head in replaced(repository) or repository.holds(head)
    if not known and not _is_related(repository, their_roots()):
        raise _claimed(target)
    return PushPlan(_public_only(repository, moves_between(theirs, our_refs(repository, target))))


def roots(git: Git, commit: str) -> set[str]:
    return set(git.text("rev-list", "--max-parents=0", commit, "--").split())


def replaced(repository: Repository) -> set[str]:
    return set((read_marker(repository.path / REPLACED) or "").split())


def _withdrawn(target: MirrorTarget) -> set[str]:
    return {TAGS + target.tag_prefix + name.removeprefix(target.tag_prefix) for name in target.withdrawn}


def _loses_nothing(repository: Repository, move: RefUpdate) -> bool:
    if move.old is None or move.new is None:
        return True
    if move.ref.startswith(TAGS):
        return repository.holds(move.old)  # an earlier wording of our own tag
    return repository.is_ancestor(move.old, move.new)


def _public_only(repository: Repository, moves: list[RefUpdate]) -> list[RefUpdate]:
    """A tag takes its commit along, so one on the private chain would carry `local` content out."""
    tags = "".join(f"{move.new}\n" for move in moves if move.new and move.ref.startswith(TAGS))
    if tags and repository.git.run("rev-list", "-1", f"^{PUBLIC}", "--stdin", feed=tags.encode()):
        raise Blocked("a tag names a commit outside the public history", "Run `knowngood verify`.")
    return moves


def _purged(repository: Repository, move: RefUpdate) -> Blocked | None:
    if move.old in replaced(repository):
        return Blocked(
            "the mirror still holds the history from before a purge",
            "Run `knowngood mirror reseed` to replace it.",
        )
    return None


def _divergence(
    repository: Repository, target: MirrorTarget, move: RefUpdate, their_roots: Callable[[], set[str]]
) -> Blocked:
    if purged := _purged(repository, move):
        return purged
    if _is_related(repository, their_roots()):
        return Blocked(
            f"the mirror has diverged: its branch {target.branch} has commits that this store did not make",
            "Keep them on another branch and move this one back to before them, or name a new `branch`.",
        )
    return _claimed(target)


def _is_related(repository: Repository, their_roots: set[str]) -> bool:
    return not their_roots.isdisjoint(roots(repository.git, PUBLIC) | replaced(repository))


def _claimed(target: MirrorTarget) -> Blocked:
    return Blocked(
        f"two stores claim the branch {target.branch}: the history there is unrelated to this store's",
        "Give this host a `branch` of its own, such as hosts/NAME, "
        "or carry that history on with `knowngood init --from MIRROR`.",
    )
