"""How a snapshot is laid out as a git tree. docs/format.md describes it, and it is frozen."""

import json
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import IO

from knowngood.model.state import CONTENT, Entry, State
from knowngood.store.manifest import Listing, Manifest, part_path
from knowngood_mirror import lfs
from knowngood_mirror.importer import Content, Unread
from knowngood_mirror.names import ATTRIBUTES
from knowngood_mirror.repository import Repository

HANDOFF = "HANDOFF.md"
IDENTITY = "record/format.json"
SNAPSHOT = "record/snapshot.json"
CHANGES = "record/changes.jsonl"
RECEIPTS = "record/receipts.jsonl"
MANIFEST = "record/manifest.jsonl"
SOURCES = "record/sources.json"
POLICIES = "record/policies.jsonl"
MARKS = "record/known-good.jsonl"
PROBLEMS = "record/problems.jsonl"
DECISIONS = "record/decisions.jsonl"
PURGES = "record/purges.jsonl"
# On the receipts branch.
REPORT = "record/report.json"

# Edits to a tree, by path. None deletes.
Edits = dict[str, Content | None]


def read_manifest(repository: Repository, commit: str | None) -> Manifest:
    files = repository.files(commit) if commit else {}
    return Manifest(repository.blob(files[MANIFEST]) if commit else b"", files)


def read_state(repository: Repository, commit: str) -> State:
    manifest = read_manifest(repository, commit)
    sources = json.loads(repository.blob(manifest.files[SOURCES]))
    key_id = json.loads(repository.blob(manifest.files[SNAPSHOT]))["key_id"]

    @cache
    def ignored_by_profile() -> frozenset[str]:
        lines = repository.blob(manifest.files[POLICIES]).splitlines() if POLICIES in manifest.files else []
        decisions = map(json.loads, lines)
        return frozenset(each["path"] for each in decisions if "path" in each and each["origin"] != "config")

    # A comparison asks for each side's content several times in a row.
    blob = lru_cache(maxsize=2)(repository.blob)
    return State(manifest, sources, key_id, blob, ignored_by_profile=ignored_by_profile)


class StateEditor:
    """Makes the edits that replace some entries of a tree. Neither content nor the new manifest is held."""

    def __init__(self, before: Manifest, manifest: IO[bytes]) -> None:
        """`manifest` is an empty file, to write the new one in."""
        self._before, self._manifest = before, manifest
        self._edits: Edits = {}
        # Paths that one entry gives up, and another may take as they are.
        self._unchanged: set[str] = set()
        self._large: list[str] = []

    def keep(self, path: str) -> None:
        """Keeps a path's entry. Paths are kept and replaced in the order of the manifest."""
        if line := self._before.line(path):
            self._manifest.write(f"{line}\n".encode())
            if ATTRIBUTES in self._before.files:
                self._note_large(path, self._before[path])

    def replace(self, path: str, new: Listing | None, content: Mapping[str, Unread]) -> None:
        """Replaces a path's entry or, with None, removes it. `content` is by part."""
        for old in self._before.stored_paths(path):
            self._edits.setdefault(old, None)
        if new is None:
            return
        self._manifest.write(f"{new.line}\n".encode())
        self._note_large(path, new.entry)
        for part, stored in new.places.items():
            self._edits[stored] = content[part]
            if self._before.files.get(stored) == content[part].id:
                self._unchanged.add(stored)

    def edits(self) -> Edits:
        for stored in self._unchanged:
            del self._edits[stored]
        self._edits[MANIFEST] = self._manifest
        if self._large or ATTRIBUTES in self._before.files:
            self._edits[ATTRIBUTES] = lfs.attributes(self._large) or None
        return self._edits

    def _note_large(self, path: str, entry: Entry) -> None:
        if entry.policy.holds_raw_bytes:
            self._large.append(part_path(path, CONTENT))


def holding_state(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.startswith(("state/", "record/intact/"))]
