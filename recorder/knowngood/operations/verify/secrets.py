"""Searches every distinct blob and message for what today's rules would hide."""

import json
import os
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from knowngood.capture.observe import observe
from knowngood.config.model import Config, Source
from knowngood.config.policy.browsers import DATABASE_START, MARKS, browser_entries
from knowngood.config.policy.resolve import Policies
from knowngood.formats import search
from knowngood.formats.encoding import decode_recorded
from knowngood.formats.redact import redact
from knowngood.formats.sqlite.cells import as_text
from knowngood.formats.sqlite.redact import TableRedactor, redact_sql
from knowngood.formats.sqlite.rows import exact_rows
from knowngood.model.errors import KnowngoodError, ReadError
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.model.state import CONTENT, SCHEMA, split_path, table_part
from knowngood.model.system.files import is_within, way_to
from knowngood.operations.verify.commits import CheckedCommit, is_record
from knowngood.operations.verify.model import VerifyFinding
from knowngood.store import tree
from knowngood.store.hidden import hidden_values
from knowngood_filters.model import Value
from knowngood_filters.secrets.redactor import Redactor
from knowngood_filters.secrets.spans import Span
from knowngood_mirror import lfs
from knowngood_mirror.repository import Repository

_PURGE_VALUE = "Replace the secret, then give its old value to: knowngood purge --value"
# Free text that a person or an agent wrote. The rest of a record is our own wording of the state.
_FREE_TEXT = ("reason", "task", "command")


class Detector(Redactor):
    """A redactor that is run only to see whether it hides anything."""

    hidden = 0

    def replace(self, text: str, spans: Iterable[Span]) -> str:
        spans = list(spans)
        self.hidden += len(spans)
        return super().replace(text, spans)

    def holds_evident_secret(self, text: str) -> bool:
        """One that needs no context: we write `password: changed`, and mean no password by it."""
        spans = self.find(text, place="prose")
        return any(self.find(text[start:end], place="prose") for start, end in spans)


class Rules:
    """The secret rules to search by: the config's, with the values now live, or else the recorded ones."""

    def __init__(self, sources: Iterable[Source], key: bytes, live: Iterable[str], hidden: list[str]) -> None:
        self._sources = {source.name: source for source in sources}
        self._policies = {name: Policies(source) for name, source in self._sources.items()}
        self._key, self._live, self._hidden = key, set(live), hidden
        self._detectors = {name: self._detector([source]) for name, source in self._sources.items()}
        self.general = self._detector(list(self._sources.values()))

    @classmethod
    def live(cls, config: Config, key: bytes) -> "Rules":
        redactors = observe(config, key, {}, None).redactors.values()
        values = (value for redactor in redactors for value in redactor.learned)
        return cls(config.sources, key, values, hidden_values(config.store))

    @classmethod
    def recorded(cls, repository: Repository, tip: str) -> "Rules":
        with suppress(KnowngoodError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            described = json.loads(repository.read(tip, tree.SOURCES) or b"{}")
            return cls([Source.from_description(*each) for each in described.items()], os.urandom(32), (), [])
        return cls((), os.urandom(32), (), [])  # the check of the records tells of that damage

    def detector(self, path: str) -> Detector:
        return self._detectors.get(split_path(path)[0], self.general)

    def remember(self, path: str, placeholders: Collection[str]) -> None:
        """What was a secret when it was recorded stays one, though no live file may hold it now."""
        if placeholders:
            self.detector(path).remember(placeholders)
            self.general.remember(placeholders)

    def places(self, path: str) -> Sequence[str]:
        source, inside = split_path(path)
        return self._policies[source].secret_places(inside) if source in self._policies else ()

    def _detector(self, sources: list[Source]) -> Detector:
        detector = Detector(
            self._key,
            patterns=sorted({pattern for source in sources for pattern in source.secret_patterns}),
            allow=sorted({pattern for source in sources for pattern in source.secret_allow}),
        )
        detector.learn(self._live)
        detector.remember(self._hidden)
        return detector


class SecretScan:
    def __init__(self, repository: Repository, rules: Rules) -> None:
        self.problems: list[Problem] = []
        self._repository, self._rules = repository, rules
        self._blobs: set[tuple[str, str]] = set()
        self._rows: set[int] = set()

    def findings(self, commit: CheckedCommit) -> Iterator[VerifyFinding]:
        original = commit.original
        new = {(path, original.files[path]) for path in original.changed if path in original.files}
        blobs = dict(new - self._blobs)
        self._blobs |= new
        for entry in commit.fresh.get(tree.MANIFEST, ()):
            self._rules.remember(entry["path"], entry.get("secrets", ()))
        yield from profile_findings(self._repository, commit)
        paths = [*self._in_state(commit, blobs), *self._in_records(commit)]
        for path in dict.fromkeys(paths):
            yield self._finding(commit, path)
        others = blobs.keys() - tree.holding_state(blobs)
        texts = {path: as_text(self._repository.blob(blobs[path])) for path in others if not is_record(path)}
        for place, text in sorted({**texts, "a commit message": original.commit.message}.items()):
            yield from self.in_text(text, place, commit.snapshot)

    def in_text(self, text: str, place: str, snapshot: int | None) -> Iterator[VerifyFinding]:
        if self._rules.general.holds_evident_secret(text.encode(errors="replace").decode()):
            yield VerifyFinding("secrets", "it holds a secret", _PURGE_VALUE, snapshot, place)

    def without_secrets(self, finding: VerifyFinding) -> VerifyFinding:
        """The finding with secrets redacted, since a file's name can be the secret."""
        redact_text = self._rules.general.redact_text
        path = finding.path and redact_text(finding.path)
        if path != finding.path and finding.check == "secrets":
            return replace(finding, path=path, hint=_PURGE_VALUE)
        return replace(finding, path=path, why=redact_text(finding.why))

    def _finding(self, commit: CheckedCommit, path: str) -> VerifyFinding:
        whole = "" if is_record(path) else f". Or remove the whole file: knowngood purge {shlex.quote(path)}"
        return VerifyFinding("secrets", "it holds a secret", _PURGE_VALUE + whole, commit.snapshot, path)

    def _in_records(self, commit: CheckedCommit) -> Iterator[str]:
        for path, records in commit.fresh.items():
            for record in records:
                own = record["path"] if path in (tree.CHANGES, tree.RECEIPTS, tree.MANIFEST) else path
                detector = self._rules.detector(own)
                # A pattern in the rules may well match itself.
                texts = _strings(_without_patterns(record) if path == tree.SOURCES else record)
                free = (text for name in _FREE_TEXT if isinstance(text := record.get(name), str))
                if any(map(detector.holds_evident_secret, texts)) or any(
                    detector.find(text, place="prose") for text in free
                ):
                    yield own

    def _in_state(self, commit: CheckedCommit, blobs: Mapping[str, str]) -> Iterator[str]:
        for entry in commit.records.get(tree.MANIFEST, ()) if tree.holding_state(blobs) else ():
            for part, stored in entry.get("parts", {}).items():
                try:
                    if stored in blobs and self._holds_secret(
                        entry, part, self._repository.blob(blobs[stored])
                    ):
                        yield entry["path"]
                except ReadError as error:
                    why = f"snapshot {commit.snapshot} cannot be searched for secrets: {error.message}"
                    self.problems.append(Problem(entry["path"], why, "Read it yourself: knowngood show"))

    def _holds_secret(self, entry: Json, part: str, data: bytes) -> bool:
        path = entry["path"]
        detector, places = self._rules.detector(path), self._rules.places(path)
        before = detector.hidden
        tables = {table_part(name): name for name in entry.get("tables", ())}
        if entry["policy"] == "lfs":
            return search.bytes_hold_secret(lfs.load(self._repository, data), detector)
        if part in tables:
            self._redact_rows(path, tables[part], entry["tables"][tables[part]].get("key", []), data)
        elif part == SCHEMA:
            redact_sql(as_text(data), detector)
        elif decoded := decode_recorded(data, entry.get("encoding")):
            redact(decoded.text, entry.get("format", "text"), detector, places)
        else:
            return search.bytes_hold_secret(data, detector)
        return detector.hidden > before

    def _redact_rows(self, path: str, table: str, key: list[str], data: bytes) -> None:
        lines = {hash((path, table, line)): line for line in data.splitlines()}
        unseen = [lines[each] for each in lines.keys() - self._rows]
        # Inside binary data, a piece of a placeholder would pass for a secret.
        rows = list(exact_rows(unseen, key, lambda _: "${HIDDEN}").values())
        self._rows.update(lines)
        if rows and key:
            redactor = TableRedactor(self._rules.detector(path), self._rules.places(path), table, key)
            redactor.redact({column: [row.get(column) for row in rows] for column in rows[0]})


def _without_patterns(sources: Json) -> Json:
    return {name: source | {"secrets": None} for name, source in sources.items()}


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value.encode(errors="replace").decode()
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)


def profile_findings(repository: Repository, commit: CheckedCommit) -> Iterator[VerifyFinding]:
    steps = (step for entry in commit.fresh.get(tree.MANIFEST, ()) for step in way_to(entry["path"]))
    folders = {folder for folder, _, name in (step.rpartition("/") for step in steps) if name in MARKS}
    entries = {entry["path"]: entry for entry in commit.records[tree.MANIFEST]} if folders else {}

    def head(folder: str, name: str) -> bytes:
        entry = entries.get(f"{folder}/{name}", {})
        blob = commit.original.files.get(entry.get("parts", {}).get(CONTENT))
        return DATABASE_START if entry.get("kind") == "database" else repository.blob(blob) if blob else b""

    found: list[str] = []
    for folder in sorted(filter(None, folders)):
        names = {path[len(folder) :].split("/")[1] for path in entries if path.startswith(f"{folder}/")}
        of_browser = browser_entries(names, partial(head, folder))
        is_whole = "/" in folder and len(names) > 1 and of_browser == names
        for place in [folder] if is_whole else sorted(f"{folder}/{name}" for name in of_browser):
            if not any(is_within(place, each) for each in found) and _has_content(place, entries):
                found.append(place)
                hint = f"Sign out of its sites, and remove it: knowngood purge {shlex.quote(place)}"
                yield VerifyFinding(
                    "secrets", "it belongs to a browser profile", hint, commit.snapshot, place
                )


def _has_content(place: str, entries: dict[str, Json]) -> bool:
    return any(entry.get("parts") for path, entry in entries.items() if is_within(path, place))
