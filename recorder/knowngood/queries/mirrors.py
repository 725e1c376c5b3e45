"""A mirror opened for questions, with no config or store. Nothing in it is trusted."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from knowngood.config.locations import fetched_copies
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.system.files import with_tilde
from knowngood.queries.reader import Reader
from knowngood.store import tree
from knowngood.store.checked import CheckedRepository, DamagedRecord
from knowngood.store.mirror_history import SHORT_HISTORY, MirrorHistory
from knowngood_mirror.fetch import open_mirror
from knowngood_mirror.kept import Keeping
from knowngood_mirror.repository import Repository
from knowngood_mirror.urls import public_url

DEFAULT_BRANCH = "main"
_LISTED_BRANCHES = 20


@dataclass(frozen=True)
class MirrorAddress:
    url: str
    branch: str | None = None

    @classmethod
    def parse(cls, text: str) -> "MirrorAddress":
        """Parses MIRROR or MIRROR#BRANCH. A folder that exists may have `#` in its name."""
        url, mark, branch = text.rpartition("#")
        if not mark or "@" in branch or os.path.exists(os.path.expanduser(text)):
            return cls(text)
        return cls(url, branch or None)

    def __str__(self) -> str:
        return with_tilde(public_url(self.url))


@contextmanager
def mirror_history(text: str, keeping: Keeping | None = None) -> Iterator[MirrorHistory]:
    """Fetches MIRROR or MIRROR#BRANCH, and opens it as a history."""
    with (
        fetch_branch(MirrorAddress.parse(text), keeping=keeping) as (fetched, branch),
        CheckedRepository(fetched) as repository,
    ):
        try:
            with closing(MirrorHistory(repository, branch)) as history:
                yield history
        except RecursionError:
            raise DamagedRecord("record", "a value in it is nested too deeply") from None


@contextmanager
def read_mirror(text: str) -> Iterator[Reader]:
    with mirror_history(text, Keeping(fetched_copies(), SHORT_HISTORY)) as history:
        yield Reader(history)


def recorded_branches(repository: Repository) -> list[str]:
    """The branches that hold a record. A mirror may share its repository with other things."""
    return sorted(name for name, tip in repository.branches().items() if repository.read(tip, tree.IDENTITY))


def no_record(address: MirrorAddress) -> KnowngoodError:
    return KnowngoodError(
        f"{address} holds no knowngood record", "Check the URL, and that a snapshot was delivered there."
    )


@contextmanager
def fetch_branch(
    address: MirrorAddress, *, with_tags: bool = False, keeping: Keeping | None = None
) -> Iterator[tuple[Repository, str]]:
    """Fetches one branch of a mirror. Tags are left out unless asked for, as they bring other hosts along."""
    branch = address.branch or DEFAULT_BRANCH
    with open_mirror(address.url, branch=branch, with_tags=with_tags, keeping=keeping) as fetched:
        if branch in recorded_branches(fetched):
            yield fetched, branch
            return
    branch = _only_branch(address)
    with open_mirror(address.url, branch=branch, with_tags=with_tags, keeping=keeping) as fetched:
        yield fetched, branch


def _only_branch(address: MirrorAddress) -> str:
    with open_mirror(address.url, tips_only=True) as fetched:
        branches = recorded_branches(fetched)
    if not branches:
        raise no_record(address)
    if len(branches) == 1 and not address.branch:
        return branches[0]
    trouble = f"has no record on the branch {address.branch}" if address.branch else "holds several records"
    listed = ", ".join(branches[:_LISTED_BRANCHES]) + (", …" if branches[_LISTED_BRANCHES:] else "")
    raise UsageError(f"{address} {trouble}", f"Name one as MIRROR#BRANCH. It has: {listed}")
