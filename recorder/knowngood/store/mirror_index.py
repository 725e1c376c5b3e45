"""The index of a fetched branch. It keeps no cache, so it reads only what a question is about."""

import json
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice
from math import inf

from knowngood.model import jsontext
from knowngood.model.jsontext import Json
from knowngood.model.records import Receipt, Snapshot, merge_receipts
from knowngood.store import tree
from knowngood.store.checked import CheckedRepository, DamagedRecord
from knowngood.store.index import Index
from knowngood.store.index_file import Indexed


class MirrorIndex(Index):
    """Numbers rise along the branch, so a snapshot's position among the commits is found by halving."""

    def __init__(self, repository: CheckedRepository, ref: str) -> None:
        super().__init__(sqlite3.connect(":memory:"))
        self._repository = repository
        self._commits = [commit.id for commit in repository.log(ref)]
        self._positions = range(len(self._commits))
        self._headings: dict[int, Snapshot] = {}
        # The positions whose snapshots and changes are in the tables. Receipts never are.
        self._filled = range(0)

    def tip(self) -> str:
        return self._commits[-1]

    def first(self) -> Snapshot:
        return self._heading(0)

    def last(self) -> Snapshot:
        return self._heading(self._positions[-1])

    def numbered(self, number: int) -> Snapshot | None:
        position = self._find(number)
        return None if position is None else self._heading(position)

    def commit(self, number: int) -> str:
        if (position := self._find(number)) is None:
            raise DamagedRecord(tree.SNAPSHOT, f"snapshot {number} is out of order")
        return self._commits[position]

    def at(self, time: str) -> Snapshot | None:
        return next((each for each in self._newest_first(self._positions) if each.time <= time), None)

    def snapshots(self, after: int = 0, until: float = inf, limit: int = -1) -> list[Snapshot]:
        return list(islice(self._newest_first(self._period(after, until)), None if limit < 0 else limit))

    def receipts(self, after: int = 0, until: float = inf) -> list[Receipt]:
        positions = filter(self._is_snapshot, self._period(after, until))
        lines = (line for position in positions for line in self._lines(position, tree.RECEIPTS))
        return merge_receipts(map(Receipt.from_json, lines))

    def skipped(self, after: int) -> dict[int, int]:
        return {
            self._number(position): sum(map(_count, self._lines(position, tree.RECEIPTS)))
            for position in filter(self._is_snapshot, self._period(after, inf))
        }

    def _load(self, after: int, until: float) -> None:
        """Rows must go in oldest first, so a second period that the first does not hold takes them all."""
        wanted = self._period(after, until)
        if not wanted or (wanted[0] in self._filled and wanted[-1] in self._filled):
            return
        if self._filled or len(wanted) > len(self._positions) / 2:
            wanted = self._positions
        self.extend(self.tip(), map(self._record, filter(self._is_snapshot, wanted)), afresh=True)
        self._filled = wanted

    def _period(self, after: int, until: float) -> range:
        start, end = (bisect_right(self._positions, each, key=self._number) for each in (after, until))
        return self._positions[start:end]

    def _find(self, number: int) -> int | None:
        position = bisect_left(self._positions, number, key=self._number)
        return position if position in self._positions and self._number(position) == number else None

    def _newest_first(self, positions: range) -> Iterator[Snapshot]:
        return map(self._heading, filter(self._is_snapshot, reversed(positions)))

    def _is_snapshot(self, position: int) -> bool:
        """A commit that is no snapshot leaves the heading as it was."""
        return position == 0 or self._number(position) != self._number(position - 1)

    def _number(self, position: int) -> int:
        return self._heading(position).snapshot

    def _heading(self, position: int) -> Snapshot:
        if position not in self._headings:
            data = self._repository.required_file(self._commits[position], tree.SNAPSHOT)
            self._headings[position] = Snapshot.from_json(json.loads(data))
        return self._headings[position]

    def _record(self, position: int) -> Indexed:
        changes = (self._repository.read(self._commits[position], tree.CHANGES) or b"").splitlines()
        return Indexed(self._heading(position), self._commits[position], changes, [])

    def _lines(self, position: int, path: str) -> list[Json]:
        return jsontext.load_lines(self._repository.read(self._commits[position], path) or b"")


def _count(receipt: Json) -> int:
    return int(receipt.get("count", 1))
