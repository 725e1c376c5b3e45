"""A chain of commits, read as snapshots and known-good points: a store's own, or a branch of a mirror."""

import io
import json
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from knowngood.model.clock import timestamp
from knowngood.model.decision import Decision
from knowngood.model.jsontext import Json
from knowngood.model.records import Mark, Problem, Receipt, Snapshot
from knowngood.model.state import State
from knowngood.store import tree
from knowngood.store.index import Index
from knowngood.store.index_file import DAMAGE, Indexed
from knowngood.store.journal import Journal
from knowngood.store.manifest import Manifest
from knowngood_mirror.repository import PRIVATE, NewCommit, Repository


class History(Protocol):
    """What queries read: snapshots, states and marks. A store and a mirror share most of the code."""

    repository: Repository
    index: Index
    # The newest commit. None before the first snapshot.
    head: str | None
    _states: dict[int, State]

    def receipts_since_last(self) -> list[Receipt]:
        """What was skipped after the last snapshot."""

    def last_success(self) -> str | None:
        """When the recorder was last known to work."""

    def last(self) -> Snapshot | None:
        return self.index.last() if self.head else None

    def state(self, number: int) -> State:
        if number not in self._states:
            self._states[number] = tree.read_state(self.repository, self.index.commit(number))
        return self._states[number]

    def read(self, path: str) -> bytes | None:
        """A file of the newest commit."""
        return self.repository.read(self.head, path) if self.head else None

    def identity(self) -> Json | None:
        data = self.read(tree.IDENTITY)
        return json.loads(data) if data else None

    def marks(self) -> list[Mark]:
        """Every known-good point, revoked ones too, in the order they were set."""
        return self.marks_at(self.head)

    def marks_at(self, commit: str | None) -> list[Mark]:
        return [Mark.from_json(line) for line in self._records_in(commit, tree.MARKS)]

    def decisions(self) -> list[Decision]:
        """What people accepted and rejected, oldest first."""
        return [Decision.from_json(line) for line in self._records_in(self.head, tree.DECISIONS)]

    def problems(self) -> list[Problem]:
        return [Problem.from_json(line) for line in self._records_in(self.head, tree.PROBLEMS)]

    def _records_in(self, commit: str | None, path: str) -> Iterator[Json]:
        return map(json.loads, self._lines(commit, path))

    def _lines(self, commit: str | None, path: str) -> Iterator[bytes]:
        """The lines of a file in a commit, one at a time, since a first snapshot has one for every file."""
        return io.BytesIO((commit and self.repository.read(commit, path)) or b"")


class StoreHistory(History):
    """The private chain of a store or, by `ref`, its public one. It keeps its index up to date."""

    def __init__(
        self, repository: Repository, index: Index, journal: Callable[[], Journal], ref: str = PRIVATE
    ) -> None:
        self.repository, self.index, self._journal, self._ref = repository, index, journal, ref
        self.head: str | None = None
        self._states = {}
        self._catch_up()
        index.refill = self._catch_up

    def receipts_since_last(self) -> list[Receipt]:
        last = self.last()
        return self._journal().receipts(last.snapshot) if last and self._ref == PRIVATE else []

    def last_success(self) -> str | None:
        run = self._journal().last_success()
        return timestamp(run.time) if run else None

    def manifest(self, number: int) -> Manifest:
        """That of a snapshot, which the commits up to the next one leave as it is. Empty for 0."""
        entries = self.state(number).entries if number else tree.read_manifest(self.repository, None)
        assert isinstance(entries, Manifest)
        return entries

    def public_commit(self, number: int) -> str:
        return self.repository.public_of(self.index.commit(number))

    def append(
        self, message: str, public: tree.Edits, private: tree.Edits, when: float | None = None
    ) -> None:
        """Adds one commit to each chain, in one ref update."""
        seconds = int(time.time() if when is None else when)
        _, self.head = self.repository.append(
            NewCommit(message, seconds, public), NewCommit(message, seconds, private)
        )
        self._catch_up()

    def _catch_up(self) -> None:
        try:
            self._extend_index()
        except DAMAGE:
            if not self.index.start_again():
                raise
            self._extend_index()

    def _extend_index(self) -> None:
        # In this order, so that a reader never takes the index back behind a run that is writing.
        tip, last, self.head = self.index.tip(), self.index.last(), self.repository.head(self._ref)
        if self.head is None or (last and tip == self.head):
            return
        if tip and last and self.repository.is_ancestor(tip, self.head):
            self.index.extend(self.head, self._snapshots(self.head, tip, last.snapshot))
        else:
            self.index.extend(self.head, self._snapshots(self.head, None, 0), afresh=True)

    def _snapshots(self, head: str, after: str | None, number: int) -> Iterator[Indexed]:
        for commit in self.repository.log(head, after=after):
            heading = self.repository.read(commit.id, tree.SNAPSHOT)
            snapshot = Snapshot.from_json(json.loads(heading)) if heading else None
            # A commit that is no snapshot leaves the heading as it was.
            if snapshot and snapshot.snapshot != number:
                number = snapshot.snapshot
                receipts = [Receipt.from_json(line) for line in self._records_in(commit.id, tree.RECEIPTS)]
                yield Indexed(snapshot, commit.id, self._lines(commit.id, tree.CHANGES), receipts)


def known_good(marks: list[Mark]) -> Mark | None:
    """The mark of the newest known-good point that is not revoked."""
    return max((mark for mark in marks if not mark.revoked), key=lambda mark: mark.snapshot, default=None)
