"""One branch of a fetched mirror, as a History with its index. Nothing in it is trusted."""

import hashlib
import json
import os
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from math import inf

from knowngood.model.records import Receipt, Snapshot, merge_receipts
from knowngood.store import tree
from knowngood.store.cache import read_checked, write_checked
from knowngood.store.checked import CheckedRepository, DamagedRecord
from knowngood.store.history import History, known_good
from knowngood.store.index import Index
from knowngood.store.index_file import INDEX_VERSION, Indexed
from knowngood.store.shapes import DailyReport
from knowngood.version import __version__
from knowngood_mirror.fetch import require_whole
from knowngood_mirror.refs import HEADS

# So many commits are read about as quickly as a saved index is.
SHORT_HISTORY = 200
_SAVED_BY = (__version__, INDEX_VERSION)


class MirrorHistory(History):
    def __init__(self, repository: CheckedRepository, branch: str) -> None:
        # First, so that a newer format is refused before any of it is misread.
        repository.read(HEADS + branch, tree.IDENTITY)
        self.repository, self.branch, self.head = repository, branch, repository.head(HEADS + branch)
        self.index = MirrorIndex(repository, HEADS + branch)
        self._states = {}
        self._reports = repository.head(f"{HEADS}{branch}-receipts")
        if (good := known_good(self.marks())) and not self.index.numbered(good.snapshot):
            require_whole(repository)
            raise DamagedRecord(tree.MARKS, "it names a snapshot that the history lacks")

    def close(self) -> None:
        self.index.close()

    def receipts_since_last(self) -> list[Receipt]:
        """The receipts of the newest daily report, unless a snapshot has taken them in since."""
        last = self.last()
        if not (last and self._report and self._report.snapshot == last.snapshot):
            return []
        return [Receipt.from_json(line) for line in self._records_in(self._reports, tree.RECEIPTS)]

    def last_success(self) -> str:
        return max(each.time for each in (self.last(), self._report) if each)

    @cached_property
    def _report(self) -> DailyReport | None:
        data = self._reports and self.repository.read(self._reports, tree.REPORT)
        return DailyReport.from_json(json.loads(data)) if data else None


class MirrorIndex(Index):
    """An index that reads only the commits that a query needs. It finds snapshots by binary search."""

    def __init__(self, repository: CheckedRepository, ref: str) -> None:
        super().__init__(sqlite3.connect(":memory:"))
        self._repository = repository
        self._saved_in = (
            repository.path / f"knowngood-index-{hashlib.sha256(os.fsencode(ref)).hexdigest()[:16]}"
        )
        self._commits: list[str] = []
        self._headings: dict[int, Snapshot] = {}
        # The positions whose snapshots and changes are in the tables. Receipts never are.
        self._filled = range(0)
        # The last positions whose receipts were asked for, and those receipts, merged.
        self._merged: tuple[range, list[Receipt]] = range(0), []
        if not self._resume(ref):
            self._commits = [commit.id for commit in repository.log(ref)]
        self._positions = range(len(self._commits))
        self._read_before = (self._filled, self._merged[0])

    def _resume(self, ref: str) -> bool:
        """Loads the index that an earlier reader saved, if the branch has only grown since."""
        saved = read_checked(self._saved_in)
        if not saved or saved[0] != _SAVED_BY:
            return False
        commits, filled, tables, merged, receipts = saved[1]
        newer = self._repository.log(ref, after=commits[-1])
        if (newer[0].parents[:1] if newer else (self._repository.head(ref),)) != (commits[-1],):
            return False
        self._commits = [*commits, *(commit.id for commit in newer)]
        self._db.deserialize(tables)
        self._filled = range(*filled)
        self._merged = range(*merged), [Receipt.from_json(each) for each in receipts]
        return True

    def close(self) -> None:
        merged, receipts = self._merged
        is_long = len(self._commits) > SHORT_HISTORY
        has_read_more = (self._filled, merged) != self._read_before or not self._saved_in.exists()
        # SQLite may be built without `serialize`.
        if self._repository.is_kept and is_long and has_read_more and hasattr(self._db, "serialize"):
            saved = (
                self._commits,
                (self._filled.start, self._filled.stop),
                self._db.serialize(),
                (merged.start, merged.stop),
                [each.to_json() for each in receipts],
            )
            with suppress(OSError, ValueError):
                write_checked(self._saved_in, (_SAVED_BY, saved), durable=False)
        super().close()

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
        wanted, (known, merged) = self._period(after, until), self._merged
        if known.start != wanted.start or known.stop > wanted.stop:
            known, merged = wanted[:0], []
        positions = filter(self._is_snapshot, range(known.stop, wanted.stop))
        merged = merge_receipts(chain(merged, chain.from_iterable(map(self._receipts, positions))))
        # A glance at one snapshot does not displace a long period.
        if len(wanted) > SHORT_HISTORY:
            self._merged = wanted, merged
        return list(merged)

    def skipped(self, after: int) -> dict[int, int]:
        return {
            self._number(position): sum(receipt.count for receipt in self._receipts(position))
            for position in filter(self._is_snapshot, self._period(after, inf))
        }

    def _load(self, after: int, until: float) -> None:
        """Fills the tables for a period. Rows go in oldest first, so an earlier period reloads them all."""
        wanted, filled = self._period(after, until), self._filled
        if not wanted or (wanted[0] in filled and wanted[-1] in filled):
            return
        is_later = bool(filled) and wanted.start >= filled.start
        if is_later:
            wanted = range(filled.stop, wanted.stop)
        elif filled or len(wanted) > len(self._positions) / 2:
            wanted = self._positions
        self.extend(self.tip(), map(self._record, filter(self._is_snapshot, wanted)), afresh=not is_later)
        self._filled = range(filled.start, wanted.stop) if is_later else wanted

    def _period(self, after: int, until: float) -> range:
        start, end = (bisect_right(self._positions, each, key=self._number) for each in (after, until))
        return self._positions[start:end]

    def _find(self, number: int) -> int | None:
        position = bisect_left(self._positions, number, key=self._number)
        return position if position in self._positions and self._number(position) == number else None

    def _newest_first(self, positions: range) -> Iterator[Snapshot]:
        return map(self._heading, filter(self._is_snapshot, reversed(positions)))

    def _is_snapshot(self, position: int) -> bool:
        """Whether the commit is a snapshot. Any other commit keeps the number of the one before."""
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

    def _receipts(self, position: int) -> list[Receipt]:
        return self._repository.receipts(self._commits[position])
