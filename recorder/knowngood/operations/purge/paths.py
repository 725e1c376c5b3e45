"""The removal that takes out files, folders or tables, with all that was ever said of their values."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace

from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Problem, Receipt, recast
from knowngood.model.state import Entry, table_part, tables_of
from knowngood.model.system.files import is_within
from knowngood.operations.purge.removal import Removal, rewritten_record
from knowngood.queries.reader import Reader
from knowngood.store import tree
from knowngood_filters.model import Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.placeholder import fingerprint


class PathRemoval(Removal):
    kind = "path"

    def __init__(self, reader: Reader, addresses: Sequence[Address]) -> None:
        super().__init__()
        self._reader, self._addresses = reader, addresses
        history = reader.history
        assert reader.machine, "a mirror cannot be purged"
        self.paths = [fingerprint(reader.machine.store.key, str(address)) for address in addresses]
        changes = [(number, change) for number, change in history.index.changes() if self._touches(change)]
        self._renames = [change for _, change in changes if change.aspect == "name"]
        for address in addresses:
            self._require_purgeable(
                address, [number for number, each in changes if each.path == address.path]
            )
        last = history.state(reader.last.snapshot)
        self._files = [os.path.expanduser(last.file(change.path)) for _, change in changes]
        self.rewritten = {
            number: rewritten_record(history, snapshot, self._changes(number), self._receipts(number))
            for number in {number for number, change in changes if self._left_of(change) != change}
            if (snapshot := history.index.numbered(number))
        }

    def entry(self, entry: Json) -> Json | None:
        if self._takes_all_of(entry["path"]):
            return None
        gone = self._tables(entry["path"]) & entry.get("tables", {}).keys()
        if not gone:
            return entry
        gone_parts = set(map(table_part, gone))
        tables = {name: table for name, table in entry["tables"].items() if name not in gone}
        parts = {part: stored for part, stored in entry.get("parts", {}).items() if part not in gone_parts}
        return entry | {"tables": tables, "parts": parts}

    def record(self, file: str, record: Json) -> Json | None:
        if file in (tree.RECEIPTS, tree.DECISIONS):
            return None if self._takes(record["path"], record["key"]) else record
        if "runtime" in record and file != tree.SOURCES:
            return record | {
                "runtime": [each for each in record["runtime"] if not self.concerns(each["path"])]
            }
        return record

    def concerns(self, path: str) -> bool:
        return any(is_within(path, address.path) for address in self._addresses)

    def may_be_in(self, message: Json) -> bool:
        return any(address.source in str(message) for address in self._addresses)

    def covers_file(self, name: str) -> bool:
        return any(file.endswith("/" + name.lstrip("/")) for file in self._files)

    def warnings(self) -> list[Problem]:
        live = self._reader.state(self._reader.live).entries
        warnings = [
            Problem(
                str(address),
                "it is still there, and the next snapshot would record it again",
                f"Prevent that: knowngood policy set {shlex.quote(str(address))} ignore --why purged",
            )
            for address in self._addresses
            if any(_is_recorded(live[path], address) for path in live if is_within(path, address.path))
        ]
        names = {name for change in self._renames for name in (change.old, change.path) if name}
        why = "the same file had this name too, and stays under it"
        return warnings + [
            Problem(name, why, f"Purge that as well: knowngood purge {shlex.quote(name)}")
            for name in sorted(names)
            if not self.concerns(name)
        ]

    def _require_purgeable(self, address: Address, numbers: list[int]) -> None:
        entries = (self._reader.history.state(number).entries.get(address.path) for number in numbers)
        is_table = (entry and address.key[0] in tables_of(entry) for entry in entries)
        if len(address.key) > 1 or (address.key and not any(is_table)):
            raise UsageError(
                f"{address} is not a file, a folder or a table",
                "Purge the whole file, or give the key's value to: knowngood purge --value",
            )

    def _changes(self, number: int) -> list[Change]:
        changes = self._reader.history.index.changes(number - 1, number)
        return [left for _, change in changes if (left := self._left_of(change))]

    def _receipts(self, number: int) -> list[Receipt]:
        receipts = self._reader.history.index.receipts(number - 1, number)
        return [receipt for receipt in receipts if not self._takes(receipt.path, receipt.key)]

    def _left_of(self, change: Change) -> Change | None:
        if change.aspect == "name" and change.old and self.concerns(change.old) != self.concerns(change.path):
            is_gone = self.concerns(change.path)
            alone = recast(change, aspect="content", old=None, new=None, why="its other name was purged")
            return (
                replace(alone, kind="removed", path=change.old) if is_gone else replace(alone, kind="added")
            )
        if self._takes(change.path, change.key):
            return None
        if not change.key and (tables := self._tables(change.path)):
            return replace(change, old=_without(change.old, tables), new=_without(change.new, tables))
        return change

    def _touches(self, change: Change) -> bool:
        return self.concerns(change.path) or (change.aspect == "name" and self.concerns(change.old or ""))

    def _takes(self, path: str, key: str) -> bool:
        return self._takes_all_of(path) or not self._tables(path).isdisjoint(parse_key(key)[:1])

    def _takes_all_of(self, path: str) -> bool:
        return any(is_within(path, address.path) for address in self._addresses if not address.key)

    def _tables(self, path: str) -> set[str]:
        return {address.key[0] for address in self._addresses if address.key and address.path == path}


def _without(database: Value, tables: set[str]) -> Value:
    if not isinstance(database, dict):
        return database
    return {name: rows for name, rows in database.items() if name not in tables}


def _is_recorded(entry: Entry, address: Address) -> bool:
    if address.key:
        return address.key[0] in tables_of(entry) and tables_of(entry)[address.key[0]].policy.is_comparable
    return bool(entry.parts)
