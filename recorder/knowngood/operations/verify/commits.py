"""Each commit of a chain with its record files, read without trusting them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from knowngood.capture.tasks.compact import FOLDER as CHECKPOINTS
from knowngood.model.jsontext import Json
from knowngood.store import tree
from knowngood.store.checked import RECORD_FILES, record_errors
from knowngood_mirror.browse import Chain, Original, walk
from knowngood_mirror.repository import Repository


@dataclass
class CheckedCommit:
    """A commit with its records parsed and checked. It is valid until the next of its chain is read."""

    original: Original
    # The snapshot that it is, or that it follows.
    snapshot: int | None = None
    # The valid records of each record file.
    records: dict[str, list[Json]] = field(default_factory=dict)
    # Of those, the ones that no earlier commit of any chain had.
    fresh: dict[str, list[Json]] = field(default_factory=dict)
    # What is wrong with each record file that this commit wrote.
    errors: dict[str, str] = field(default_factory=dict)


class CommitReader:
    """Reads and checks the commits of a chain.

    Most lines stand unchanged in commit after commit, so each is parsed and checked once.
    """

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._valid: dict[tuple[str, bytes], Json] = {}

    def chain(self, chain: Chain, tip: str | None) -> Iterator[CheckedCommit]:
        records: dict[str, list[Json]] = {}
        for original in walk(self._repository, chain, tip):
            commit = CheckedCommit(original, records=records)
            for path in sorted(filter(is_record, original.changed)):
                records.pop(path, None)
                if path in original.files:
                    self._read(commit, path)
            for heading in records.get(tree.REPORT if chain == "receipts" else tree.SNAPSHOT, ()):
                commit.snapshot = heading["snapshot"]
            yield commit

    def _read(self, commit: CheckedCommit, path: str) -> None:
        data = self._repository.blob(commit.original.files[path])
        has_lines = path.endswith(".jsonl")
        valid = commit.records[path] = []
        for number, text in enumerate(data.splitlines() if has_lines else [data], 1):
            if (path, text) not in self._valid:
                if errors := record_errors(path, text):
                    commit.errors.setdefault(path, f"line {number}: {errors[0]}" if has_lines else errors[0])
                    continue
                self._valid[path, text] = json.loads(text)
                commit.fresh.setdefault(path, []).append(self._valid[path, text])
            valid.append(self._valid[path, text])


def is_record(path: str) -> bool:
    return path in RECORD_FILES or path.startswith(f"{CHECKPOINTS}/")
