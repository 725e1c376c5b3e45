"""Snapshots, changes and receipts by number and path, so that no question walks the whole history."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Receipt, Record, Snapshot, change_from_json, merge_receipts
from knowngood.store.index_file import IndexFile, as_cell, rebuilt_if_corrupt

NEWEST = 2**62
_PAGE = 64

_Record = TypeVar("_Record", bound=Record)


class Index(IndexFile):
    """The queries of the index.

    A period runs from just after snapshot `after` up to and including `until`.
    """

    @rebuilt_if_corrupt
    def first(self) -> Snapshot | None:
        return self._one("ORDER BY number")

    @rebuilt_if_corrupt
    def last(self) -> Snapshot | None:
        return self._one("ORDER BY number DESC")

    @rebuilt_if_corrupt
    def numbered(self, number: int) -> Snapshot | None:
        return self._one("WHERE number = ?", min(number, NEWEST))

    @rebuilt_if_corrupt
    def at(self, time: str) -> Snapshot | None:
        """The snapshot that was the newest at that time."""
        return self._one("WHERE time <= ? ORDER BY number DESC", time)

    def _one(self, clause: str, *values: object) -> Snapshot | None:
        row = self._db.execute(f"SELECT body FROM snapshots {clause} LIMIT 1", values).fetchone()
        return Snapshot.from_json(json.loads(row[0])) if row else None

    @rebuilt_if_corrupt
    def commit(self, number: int) -> str:
        return str(
            self._db.execute("SELECT commit_id FROM snapshots WHERE number = ?", (number,)).fetchone()[0]
        )

    @rebuilt_if_corrupt
    def count(self, after: int = 0, until: int = NEWEST) -> int:
        query = "SELECT count(*) FROM snapshots WHERE number > ? AND number <= ?"
        return int(self._rows(query, after, until, period=(after, until))[0][0])

    @rebuilt_if_corrupt
    def snapshots(self, after: int = 0, until: int = NEWEST, limit: int = -1) -> list[Snapshot]:
        """The snapshots of the period, newest first."""
        query = "SELECT body FROM snapshots WHERE number > ? AND number <= ? ORDER BY number DESC LIMIT ?"
        return _parsed(
            Snapshot.from_json, [body for (body,) in self._db.execute(query, (after, until, limit))]
        )

    @rebuilt_if_corrupt
    def changes(
        self, after: int = 0, until: int = NEWEST, path: str | None = None
    ) -> list[tuple[int, Change]]:
        """The period's changes with their snapshot numbers, oldest first. `path` narrows them to one file."""
        query = "SELECT snapshot, body FROM changes WHERE snapshot > ? AND snapshot <= ?"
        values: tuple[object, ...] = (after, until)
        if path is not None:
            query, values = query + " AND path = ?", (*values, as_cell(path))
        return _numbered(self._rows(query + " ORDER BY snapshot, rowid", *values, period=(after, until)))

    @rebuilt_if_corrupt
    def repeated_changes(self, after: int, also: Iterable[str]) -> list[tuple[int, Change]]:
        """Like `changes`, for the paths that changed in several snapshots and for those in `also`."""
        # The + keeps SQLite from walking the whole index of paths.
        query = """SELECT path FROM changes WHERE snapshot > ?
            GROUP BY +path HAVING min(snapshot) < max(snapshot)"""
        paths = {*(path for (path,) in self._rows(query, after, period=(after, NEWEST))), *map(as_cell, also)}
        query = "SELECT snapshot, rowid, body FROM changes WHERE path = ? AND snapshot > ?"
        rows = sorted(row for path in paths for row in self._db.execute(query, (path, after)))
        return _numbered((number, body) for number, _, body in rows)

    @rebuilt_if_corrupt
    def skipped(self, after: int) -> dict[int, int]:
        """How many differences were skipped on the way to each snapshot."""
        query = "SELECT snapshot, sum(count) FROM receipts WHERE snapshot > ? GROUP BY snapshot"
        return dict(self._db.execute(query, (after,)))

    @rebuilt_if_corrupt
    def touched(self, after: int, until: int) -> dict[tuple[str, str], int]:
        """The path and key of each change in the period, with its last snapshot. A rename has both names."""
        query = """SELECT path, key, renamed_from, max(snapshot) FROM changes
            WHERE snapshot > ? AND snapshot <= ? GROUP BY 1, 2, 3 ORDER BY 4"""
        return {
            (json.loads(name), json.loads(key)): number
            for path, key, renamed_from, number in self._rows(query, after, until, period=(after, until))
            for name in (path, renamed_from)
            if name
        }

    def changes_of(
        self, path: str, until: int, wanted: Callable[[str], bool]
    ) -> Iterator[tuple[Snapshot, Change]]:
        """One file's changes at the wanted keys, newest first. They are parsed as they are asked for."""
        query = """SELECT key, snapshots.body, changes.body FROM changes JOIN snapshots ON number = snapshot
            WHERE path = ? AND snapshot <= ? ORDER BY snapshot DESC, changes.rowid DESC"""
        is_wanted = cache(lambda key: wanted(json.loads(key)))
        rows = (row for row in self._rows(query, as_cell(path), until) if is_wanted(row[0]))
        while page := list(islice(rows, _PAGE)):
            snapshots, changes = [row[1] for row in page], [row[2] for row in page]
            yield from zip(
                _parsed(Snapshot.from_json, snapshots), _parsed(change_from_json, changes), strict=True
            )

    @rebuilt_if_corrupt
    def next_name(self, path: str, after: int) -> tuple[int, str] | None:
        """The snapshot that last renamed the file, and the name that it gave."""
        query = "SELECT snapshot, path FROM changes WHERE snapshot > ? AND renamed_from = ? ORDER BY 1 DESC"
        rows = self._rows(query, after, as_cell(path), period=(after, NEWEST))
        return (rows[0][0], json.loads(rows[0][1])) if rows else None

    @rebuilt_if_corrupt
    def former_names(self, after: int) -> set[str]:
        """The names that files have lost to a rename since."""
        query = "SELECT renamed_from FROM changes WHERE snapshot > ? AND renamed_from IS NOT NULL"
        return {json.loads(name) for (name,) in self._rows(query, after, period=(after, NEWEST))}

    def first_within(self, source: str, after: int) -> int | None:
        """The next snapshot with a change to the source or in it."""
        query = "SELECT min(snapshot) FROM changes WHERE snapshot > ? AND (path = ? OR instr(path, ?) = 1)"
        [(number,)] = self._rows(
            query, after, as_cell(source), as_cell(source + "/")[:-1], period=(after, NEWEST)
        )
        return int(number) if number else None

    @rebuilt_if_corrupt
    def paths(self) -> set[str]:
        """Every path that was ever recorded."""
        return {json.loads(path) for (path,) in self._rows("SELECT DISTINCT path FROM changes")}

    @rebuilt_if_corrupt
    def receipts(self, after: int = 0, until: int = NEWEST) -> list[Receipt]:
        """The period's receipts, merged by path, key and rule."""
        # The first and last of each, the last counting for all.
        query = """
            SELECT body, CASE WHEN receipts.rowid = last THEN total ELSE 0 END FROM (
                SELECT min(rowid) AS first, max(rowid) AS last, sum(count) AS total
                FROM receipts WHERE snapshot > ? AND snapshot <= ? GROUP BY identity
            ) JOIN receipts ON receipts.rowid IN (first, last) ORDER BY first, receipts.rowid
        """
        rows = self._db.execute(query, (after, until))
        return merge_receipts(
            replace(Receipt.from_json(json.loads(body)), count=count) for body, count in rows
        )

    @rebuilt_if_corrupt
    def _rows(self, query: str, *values: object, period: tuple[int, int] = (0, NEWEST)) -> list[Any]:
        """The rows of a query. `period` is as much of the history as it looks at."""
        self._load(*period)
        return self._db.execute(query, values).fetchall()

    def _load(self, after: int, until: int) -> None:
        """Makes the tables hold that period. A store's index always holds all."""


def _parsed(parse: Callable[[Json], _Record], bodies: list[str]) -> list[_Record]:
    """Parses JSON rows in pages, which is twice as fast as row by row and needs less memory than
    all at once.
    """
    pages = (",".join(bodies[start : start + _PAGE]) for start in range(0, len(bodies), _PAGE))
    return [parse(data) for page in pages for data in json.loads(f"[{page}]")]


def _numbered(rows: Iterable[tuple[int, str]]) -> list[tuple[int, Change]]:
    rows = list(rows)
    return list(
        zip((row[0] for row in rows), _parsed(change_from_json, [row[1] for row in rows]), strict=True)
    )
