"""A mirror opened for questions, with no config or store. Nothing in it is trusted."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from knowngood.model import jsontext, words
from knowngood.model.clock import age
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.records import Alert, Receipt, merge_receipts
from knowngood.model.system.files import with_tilde
from knowngood.queries.health.outcomes import flips_between
from knowngood.queries.reader import Reader, Revision
from knowngood.store import tree
from knowngood.store.checked import CheckedRepository, DamagedRecord
from knowngood.store.history import History
from knowngood.store.mirror_index import MirrorIndex
from knowngood.store.reports import REPORT_SECONDS, Report
from knowngood_mirror.fetch import open_mirror, require_whole
from knowngood_mirror.refs import HEADS
from knowngood_mirror.repository import Repository
from knowngood_mirror.urls import public_url

DEFAULT_BRANCH = "main"
# A day between reports, and a day in which the machine may be offline.
SILENCE_SECONDS = 2 * REPORT_SECONDS
_LISTED_BRANCHES = 20


@dataclass(frozen=True)
class MirrorAddress:
    url: str
    branch: str | None = None

    @classmethod
    def parse(cls, text: str) -> "MirrorAddress":
        """MIRROR or MIRROR#BRANCH. A folder that exists may have `#` in its name."""
        url, mark, branch = text.rpartition("#")
        if not mark or "@" in branch or os.path.exists(os.path.expanduser(text)):
            return cls(text)
        return cls(url, branch or None)

    def __str__(self) -> str:
        return with_tilde(public_url(self.url))


class MirrorReader(Reader):
    """One branch of a mirror. Its `live` is the last snapshot, with the receipts reported since."""

    def __init__(self, repository: CheckedRepository, branch: str, index: MirrorIndex) -> None:
        self.branch = branch
        # First, so that a newer format is refused before any of it is misread.
        repository.read(HEADS + branch, tree.IDENTITY)
        super().__init__(History(repository, HEADS + branch, index))
        if self.known_good and not index.numbered(self.known_good.snapshot):
            require_whole(repository)
            raise DamagedRecord(tree.MARKS, "it names a snapshot that the history lacks")

    @property
    def live(self) -> Revision:
        return Revision(self.last.snapshot, live=bool(self.reported_receipts))

    @cached_property
    def last_success(self) -> str:
        """When the recorder was last heard from."""
        return max(self.last.time, self._report.time if self._report else "")

    def recorded_alerts(self) -> list[Alert]:
        """A check counts if it has failed since the known-good point."""
        flips = flips_between(self.history, (self.known_good or self.first).snapshot, self.last.snapshot)
        failing = [Alert("check", each.key[1:], each.why, "") for each in flips if each.new != "passed"]
        return [*failing, *self.silence()]

    def silence(self) -> list[Alert]:
        if (seconds := age(self.last_success)) <= SILENCE_SECONDS:
            return []
        why = f"the recorder has not reported for {words.duration(seconds)}"
        return [Alert("overdue", "recorder", why, "Run `knowngood doctor` on its machine.")]

    def receipts(self, start: Revision, end: Revision) -> list[Receipt]:
        since = self.reported_receipts if end.live and not start.live else []
        return merge_receipts([*super().receipts(start, end), *since])

    @cached_property
    def _report(self) -> Report | None:
        data = self._from_side_branch(tree.REPORT)
        return Report.from_json(json.loads(data)) if data else None

    @cached_property
    def reported_receipts(self) -> list[Receipt]:
        """Those of an earlier report have since been summed into a snapshot."""
        if not self._report or self._report.snapshot != self.last.snapshot:
            return []
        lines = jsontext.load_lines(self._from_side_branch(tree.RECEIPTS) or b"")
        return [Receipt.from_json(line) for line in lines]

    def _from_side_branch(self, path: str) -> bytes | None:
        repository = self.history.repository
        head = repository.head(f"{HEADS}{self.branch}-receipts")
        return repository.read(head, path) if head else None


@contextmanager
def read_mirror(text: str) -> Iterator[MirrorReader]:
    """`text` is MIRROR or MIRROR#BRANCH."""
    with (
        fetch_branch(MirrorAddress.parse(text)) as (fetched, branch),
        CheckedRepository(fetched) as repository,
        closing(MirrorIndex(repository, HEADS + branch)) as index,
    ):
        try:
            yield MirrorReader(repository, branch, index)
        except RecursionError:
            raise DamagedRecord("record", "a value in it is nested too deeply") from None


def recorded_branches(repository: Repository) -> list[str]:
    """Those that hold a record: a mirror may share its repository with other things."""
    return sorted(name for name, tip in repository.branches().items() if repository.read(tip, tree.IDENTITY))


def no_record(address: MirrorAddress) -> KnowngoodError:
    return KnowngoodError(
        f"{address} holds no knowngood record", "Check the URL, and that a snapshot was delivered there."
    )


@contextmanager
def fetch_branch(address: MirrorAddress, *, with_tags: bool = False) -> Iterator[tuple[Repository, str]]:
    """Tags are left behind unless asked for: they would bring every other host's history along."""
    branch = address.branch or DEFAULT_BRANCH
    with open_mirror(address.url, branch=branch, with_tags=with_tags) as fetched:
        if branch in recorded_branches(fetched):
            yield fetched, branch
            return
    branch = _only_branch(address)
    with open_mirror(address.url, branch=branch, with_tags=with_tags) as fetched:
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
