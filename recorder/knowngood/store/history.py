"""The chain of commits, read as snapshots and known-good points. It serves a store and a mirror alike."""

import io
import json
import time
from collections.abc import Iterator
from typing import Any

from knowngood.model.jsontext import Json
from knowngood.model.records import Mark, Problem, Receipt, Snapshot
from knowngood.model.state import State
from knowngood.store import tree
from knowngood.store.index import Index
from knowngood.store.index_file import DAMAGE, Indexed
from knowngood_mirror.repository import PRIVATE, NewCommit, Repository


class History:
    def __init__(self, repository: Repository, ref: str, index: Index) -> None:
        self.repository = repository
        self.ref = ref
        self.head = repository.head(ref)
        self.index = index
        self._states: dict[int, State] = {}
        self._catch_up()
        index.refill = self._catch_up

    def last(self) -> Snapshot | None:
        return self.index.last() if self.head else None

    def state(self, number: int) -> State:
        if number not in self._states:
            self._states[number] = tree.read_state(self.repository, self.index.commit(number))
        return self._states[number]

    def public_commit(self, number: int) -> str:
        commit = self.index.commit(number)
        return self.repository.public_of(commit) if self.ref == PRIVATE else commit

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
        return [Mark.from_json(line) for line in self._lines(commit, tree.MARKS)]

    def problems(self) -> list[Problem]:
        return [Problem.from_json(line) for line in self._lines(self.head, tree.PROBLEMS)]

    def append(
        self, message: str, public: tree.Edits, private: tree.Edits, when: float | None = None
    ) -> None:
        """Adds one commit to each chain of a store, in one ref update."""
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
        tip, last, self.head = self.index.tip(), self.index.last(), self.repository.head(self.ref)
        if self.head is None or (last and tip == self.head):
            return
        if tip and last and self.repository.is_ancestor(tip, self.head):
            self.index.extend(self.head, self._records(self.head, tip, last.snapshot))
        else:
            self.index.extend(self.head, self._records(self.head, None, 0), afresh=True)

    def _records(self, head: str, after: str | None, number: int) -> Iterator[Indexed]:
        for commit in self.repository.log(head, after=after):
            heading = self.repository.read(commit.id, tree.SNAPSHOT)
            snapshot = Snapshot.from_json(json.loads(heading)) if heading else None
            # A commit that is no snapshot leaves the heading as it was.
            if snapshot and snapshot.snapshot != number:
                number = snapshot.snapshot
                changes = self._raw_lines(commit.id, tree.CHANGES)
                receipts = [Receipt.from_json(line) for line in self._lines(commit.id, tree.RECEIPTS)]
                yield Indexed(snapshot, commit.id, changes, receipts)

    def _lines(self, commit: str | None, path: str) -> Iterator[Any]:
        return map(json.loads, self._raw_lines(commit, path))

    def _raw_lines(self, commit: str | None, path: str) -> Iterator[bytes]:
        """One at a time, since a first snapshot has a line for every file."""
        return io.BytesIO((commit and self.repository.read(commit, path)) or b"")


def known_good(marks: list[Mark]) -> Mark | None:
    """The newest snapshot that is vouched for."""
    return max((mark for mark in marks if not mark.revoked), key=lambda mark: mark.snapshot, default=None)
