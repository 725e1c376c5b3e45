"""Prove that the store is whole, and that a mirror holds what it was sent."""

from pathlib import Path

from knowngood_mirror import lfs_objects
from knowngood_mirror.errors import GitError
from knowngood_mirror.fetch import open_mirror
from knowngood_mirror.local import is_local
from knowngood_mirror.plan import MirrorTarget
from knowngood_mirror.remote import RemoteMirror
from knowngood_mirror.repository import Repository


def fsck(repository: Repository) -> list[str]:
    """What is wrong with the objects and refs, LFS objects included. Empty if nothing is."""
    try:
        repository.git.run("fsck", "--strict", "--no-dangling", "--no-progress")
        oids = lfs_objects.held(repository.git, "--all")
    except GitError as error:
        return [error.message]
    return [
        f"the LFS object {oid[:12]} is damaged"
        for oid in oids
        if not lfs_objects.is_whole(repository.path, oid)
    ]


def mirror_holds(repository: Repository, target: MirrorTarget, commit: str) -> bool:
    """Whether the mirror's branch has this commit. Raises Offline or Blocked if a remote can't be asked.

    A local mirror's objects are checked too; a remote is taken at its word.
    """
    if is_local(target.url):
        mirror = Repository(Path(target.url, ".git"))
        return _branch_holds(mirror, target, commit) and not fsck(mirror)
    head = RemoteMirror(repository, target).refs().get(target.ref)
    if head is None or repository.holds(head):
        return head is not None and repository.is_ancestor(commit, head)
    with open_mirror(target.url, branch=target.branch, timeout=target.timeout) as fetched:
        return _branch_holds(fetched, target, commit)


def _branch_holds(mirror: Repository, target: MirrorTarget, commit: str) -> bool:
    head = mirror.head(target.ref)
    return head is not None and mirror.holds(head) and mirror.is_ancestor(commit, head)
