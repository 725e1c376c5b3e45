"""Applies a removal to commit after commit, in the form that `knowngood_mirror.rewrite` asks for."""

import json
from dataclasses import dataclass, field
from functools import partial

from knowngood.model import jsontext
from knowngood.model.clock import timestamp
from knowngood.model.jsontext import Json
from knowngood.model.records import Purge
from knowngood.model.state import CONTENT
from knowngood.operations.purge.removal import Removal
from knowngood.store import tree
from knowngood.store.manifest import part_path
from knowngood_mirror import lfs
from knowngood_mirror.browse import Chain, Original
from knowngood_mirror.names import ATTRIBUTES
from knowngood_mirror.refs import PRIVATE, PUBLIC
from knowngood_mirror.repository import NewCommit, Repository, Stored

_EMPTIED_HANDOFF = b"# Handoff\n\nA purge removed this page. The newest commit has the current one.\n"


@dataclass
class _Progress:
    """How the last commit of one chain differs from its original."""

    snapshot: int = 0
    state: tree.Edits = field(default_factory=dict)
    records: tree.Edits = field(default_factory=dict)
    has_diverged: bool = False


@dataclass(frozen=True)
class _Line:
    """A line of the manifest, before and after."""

    old: Json
    new: Json | None
    text: bytes


class PurgeEditor:
    def __init__(self, repository: Repository, removal: Removal) -> None:
        # What it has altered so far.
        self.snapshots: set[int] = set()
        self.paths: set[str] = set()
        self._repository, self._removal = repository, removal
        self._tips = {repository.head(PUBLIC), repository.head(PRIVATE)}
        self._purge = Purge(timestamp(), removal.kind, removal.dropped, removal.paths)
        self._chains: dict[Chain, _Progress] = {}
        self._lines: dict[bytes, _Line] = {}
        self._contents: dict[tuple[str, str], bytes | None] = {}

    def __call__(self, original: Original) -> NewCommit | None:
        progress = self._chains.setdefault(original.chain, _Progress())
        earlier = progress.snapshot
        self._follow(original, progress)
        if not self._removal.keeps(original, progress.snapshot):
            progress.has_diverged = True
            self.snapshots.add(progress.snapshot)
            return None

        files, message = progress.state | progress.records, self._removal.text(original.commit.message)
        if original.chain != "receipts" and (record := self._removal.rewritten.get(progress.snapshot)):
            files |= record.private if original.chain == "private" else record.public
            message = record.message if progress.snapshot != earlier else message
        if files or message != original.commit.message:
            progress.has_diverged = True
            self.snapshots.add(progress.snapshot)
        if progress.has_diverged and tree.HANDOFF in original.files and not self._removal.rewrites_handoff:
            files[tree.HANDOFF] = _EMPTIED_HANDOFF
        if original.commit.id in self._tips:
            listed = self._repository.read(original.commit.id, tree.PURGES) or b""
            files[tree.PURGES] = listed + jsontext.dump_lines([self._purge.to_json()])
        return NewCommit(message, original.commit.time, files)

    def _follow(self, original: Original, progress: _Progress) -> None:
        in_state = {tree.MANIFEST, ATTRIBUTES, *tree.holding_state(original.changed)}
        if original.changed & in_state:
            progress.state = self._state_edits(original)
        for path in original.changed - in_state:
            progress.records.pop(path, None)
            if path in original.files:
                data = self._repository.blob(original.files[path])
                if path in (tree.SNAPSHOT, tree.REPORT):
                    progress.snapshot = json.loads(data)["snapshot"]
                if (new := self._record_file(path, data)) != data:
                    progress.records[path] = new

    def _record_file(self, path: str, data: bytes) -> bytes | None:
        if path.endswith(".jsonl"):
            records = jsontext.load_lines(data)
            kept = [new for record in records if (new := self._removal.record(path, record)) is not None]
            return data if kept == records else jsontext.dump_lines(kept)
        if path.endswith(".json"):
            record = json.loads(data)
            new = self._removal.record(path, record)
            return data if new == record else None if new is None else jsontext.dump_document(new)
        return self._removal.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _state_edits(self, original: Original) -> tree.Edits:
        manifest = self._repository.blob(original.files[tree.MANIFEST])
        lines = [self._line(text) for text in manifest.splitlines()]
        edits: tree.Edits = {}
        for line in lines:
            if changed := self._part_edits(line, original):
                self.paths.add((line.new or line.old)["path"])
                edits |= changed
        if any(line.new is not line.old for line in lines):
            kept = sorted((line.new["path"], line.text) for line in lines if line.new)
            edits[tree.MANIFEST] = b"".join(text + b"\n" for _, text in kept)
            if ATTRIBUTES in original.files:
                large = [line.new for line in lines if line.new and line.new["policy"] == "lfs"]
                edits[ATTRIBUTES] = lfs.attributes(part_path(each["path"], CONTENT) for each in large) or None
        return edits

    def _line(self, text: bytes) -> _Line:
        if text not in self._lines:
            old = json.loads(text)
            new = self._removal.entry(old)
            if new == old:
                self._lines[text] = _Line(old, old, text)
            else:
                self.paths.add((new or old)["path"])
                if new and "parts" in new:
                    names = map(self._removal.part_name, new["parts"])
                    new = new | {"parts": {name: part_path(new["path"], name) for name in names}}
                self._lines[text] = _Line(old, new, jsontext.dumps(new).encode())
        return self._lines[text]

    def _part_edits(self, line: _Line, original: Original) -> tree.Edits:
        edits: tree.Edits = {}
        for part, stored in line.old.get("parts", {}).items():
            blob, name = (
                original.files[stored],
                part if line.new is line.old else self._removal.part_name(part),
            )
            place = line.new and line.new.get("parts", {}).get(name)
            if place != stored:
                edits[stored] = None
            if place:
                if (stored, blob) not in self._contents:
                    read = partial(self._repository.blob, blob)
                    self._contents[stored, blob] = self._removal.content(line.old, part, read)
                if (data := self._contents[stored, blob]) or place != stored:
                    edits[place] = data or Stored(blob)
        return edits
