"""A mirror that git reaches by a URL, or a bare repository."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from knowngood_mirror import lfs, outgoing
from knowngood_mirror.errors import Blocked
from knowngood_mirror.git import error_summary
from knowngood_mirror.plan import MirrorTarget, roots
from knowngood_mirror.refs import TAGS, RefUpdate
from knowngood_mirror.repository import Repository
from knowngood_mirror.transport import Remote, failure, scratch_repository

# Each of these overrules a setting that the user may have for their own pushes.
_PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_REJECTED = re.compile(rb"^!\t[^\t]*:(\S+)\t\[(rejected|remote rejected)\](.*)$", re.MULTILINE)

# A remote that has answered gets more time for a large delivery, as if the link were this slow.
SLOW_BYTES_PER_SECOND = 100_000
LONGEST_EXTRA_SECONDS = 600
# A long history goes in stages, so that what has arrived stays if time runs out.
STAGE_COMMITS = 500


class RemoteMirror:
    def __init__(self, repository: Repository, target: MirrorTarget) -> None:
        self._store = repository
        self._target = target
        self._remote = Remote(target.url, time.monotonic() + target.timeout)

    @contextmanager
    def opened(self, *, writing: bool) -> Iterator[None]:
        """A remote does its own locking."""
        yield

    def prepare(self, *, writing: bool) -> None:
        """A remote has no files to check or fix."""

    def refs(self) -> dict[str, str]:
        target = self._target
        listed = self._remote.refs(
            self._store.git, target.ref, target.receipts_ref, f"{TAGS}{target.tag_prefix}*"
        )
        return {ref: id for ref, id in listed.items() if target.owns(ref)}

    def roots(self) -> set[str]:
        """Fetched aside, so that nothing foreign enters the store."""
        ref = self._target.ref
        with scratch_repository() as scratch:
            self._remote.fetch(scratch.git, [f"{ref}:{ref}"])
            return roots(scratch.git, ref)

    def send(self, moves: list[RefUpdate], *, force: bool = False) -> None:
        """LFS objects go before the commits that name them, and those before their tags."""
        branch = [move for move in moves if move.ref == self._target.ref]
        rest = [move for move in moves if move.ref != self._target.ref]
        if branch:
            since = None if force else branch[0].old
            self._allow_for(outgoing.size(self._store, since))
            lfs.push_objects(self._store, self._remote, since=since)
            for commit in [] if force else outgoing.stages(self._store, since, STAGE_COMMITS):
                self._push([branch[0]._replace(new=commit)], force)
        self._push(branch, force)
        if not force:
            reworded = [move for move in rest if move.ref.startswith(TAGS) and move.old and move.new]
            self._push([move._replace(new=None) for move in reworded], force)
        self._push(rest, force)

    def _allow_for(self, size: int) -> None:
        extra = min(size / SLOW_BYTES_PER_SECOND, LONGEST_EXTRA_SECONDS)
        self._remote = replace(self._remote, deadline=self._remote.deadline + extra)

    def _push(self, moves: list[RefUpdate], force: bool) -> None:
        if not moves:
            return
        leases = [f"--force-with-lease={move.ref}:{move.old or ''}" for move in moves if force]
        refspecs = [f"{move.new or ''}:{move.ref}" for move in moves]
        result = self._store.git.transport(
            *_PUSH, *leases, "--", self._remote.url, *refspecs, deadline=self._remote.deadline
        )
        if rejected := _REJECTED.search(result.stdout):
            raise _rejection(rejected, result.stderr)
        if result.returncode:
            raise failure(self._remote.url, result.stderr)


def _rejection(line: re.Match[bytes], errors: bytes) -> Blocked:
    ref, reason = error_summary(line[1]), error_summary(line[3])
    if line[2] == b"rejected":
        return Blocked(
            f"the mirror has diverged: {ref} moved during the delivery {reason}",
            "Find out who else writes to it. Each host needs a `branch` of its own.",
        )
    said = error_summary(
        b"\n".join(re.findall(rb"^(?:remote|error: remote unpack failed): (.*)", errors, re.MULTILINE))
    )
    return Blocked(
        f"the remote rejected {ref} {reason}" + (f": {said}" if said else ""),
        "Allow the push in the remote's hooks or branch rules, or name another `branch`.",
    )
