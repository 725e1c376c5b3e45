"""Scan, policy, read and redact, over all sources. Only files whose stat moved are opened."""

import hashlib
import marshal
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from knowngood import limits
from knowngood.config.model import Config, Source
from knowngood.errors import ReadError
from knowngood.files import way_to
from knowngood.jsontext import Json
from knowngood.policy.model import Decision
from knowngood.policy.resolve import Policies
from knowngood.readers.encoding import decode
from knowngood.recording.capture import Captured, capture
from knowngood.recording.placement import place
from knowngood.recording.scan import Found, scan_source, unreadable
from knowngood.recording.stamps import Stamp, is_settled
from knowngood.records import Problem
from knowngood.state import Entry
from knowngood.store.cache import Cached
from knowngood.store.hidden import hidden_values
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.secrets.redactor import Redactor

# Called with a source's name, the files read so far and the files to read.
Progress = Callable[[str, int, int], None]


@dataclass
class Observation:
    """What one look at the sources found. Paths read SOURCE/PATH."""

    policies: dict[str, Policies]
    sources: dict[str, Json] = field(default_factory=dict)
    # The paths that are not as the cache has them.
    moved: dict[str, Captured] = field(default_factory=dict)
    # The next cache: every path that is there now.
    cache: dict[str, Cached] = field(default_factory=dict)
    ignored: dict[str, Decision] = field(default_factory=dict)
    # Paths, or whole folders, that keep their last state.
    unread: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    # None where a stat alone cannot show that nothing has changed since.
    watched: dict[str, Stamp] | None = field(default_factory=dict)
    # Each source's, with the secrets of the files that were read.
    redactors: dict[str, Redactor] = field(default_factory=dict, repr=False)
    # Each path as the scan saw it, if that was asked for. A real name can hold a secret.
    files: dict[str, Found] = field(default_factory=dict, repr=False)

    def is_gone(self, path: str) -> bool:
        return path not in self.cache and self.unread.isdisjoint(way_to(path))


def observe(
    config: Config,
    key: bytes,
    cache: Mapping[str, Cached],
    progress: Progress | None,
    *,
    also_hidden: Iterable[str] = (),
    keep_scan: bool = False,
) -> Observation:
    observation = Observation({source.name: Policies(source) for source in config.sources})
    hidden = [*hidden_values(config.store), *also_hidden]
    for source in config.sources:
        observation.redactors[source.name] = redactor_for(source, key)
        observation.redactors[source.name].remember(hidden)
        observer = _SourceObserver(config, source, cache, observation)
        observer.run(progress)
        if keep_scan:
            observation.files |= observer.scanned
    for path, cached in cache.items():
        if path not in observation.cache and not observation.is_gone(path):
            observation.cache[path] = cached._replace(stamp=None)
    return observation


def real_location(path: Path, *, is_file: bool) -> str:
    """With links resolved, but for that of a source that is one file, which is recorded as a link."""
    return os.path.join(os.path.realpath(path.parent), path.name) if is_file else os.path.realpath(path)


def redactor_for(source: Source, key: bytes) -> Redactor:
    return Redactor(key, patterns=source.secret_patterns, allow=source.secret_allow)


def general_redactor(config: Config, key: bytes) -> Redactor:
    """For text that belongs to no source: a reason, a task, a command line."""
    patterns = [pattern for source in config.sources for pattern in source.secret_patterns]
    redactor = Redactor(key, patterns=patterns)
    redactor.remember(hidden_values(config.store))
    return redactor


class _SourceObserver:
    def __init__(
        self,
        config: Config,
        source: Source,
        cache: Mapping[str, Cached],
        observation: Observation,
    ) -> None:
        self._config = config
        self._source = source
        self._redactor = observation.redactors[source.name]
        self._cache = {path: each for path, each in cache.items() if path.startswith(f"{source.name}/")}
        self._seen = observation
        self._scanned_ns = time.time_ns()
        self._files: dict[str, tuple[str, Found]] = {}
        self._captured: dict[str, Captured] = {}
        self._failed: dict[str, ReadError] = {}

    def run(self, progress: Progress | None) -> None:
        self._scan()
        stale = [path for path, (_, found) in self._files.items() if self._stamp(path) != found.stamp]
        if stale:
            self._read_with_known_secrets(stale, progress)
        self._report()

    @property
    def scanned(self) -> dict[str, Found]:
        return {path: found for path, (_, found) in self._files.items()}

    def _stamp(self, path: str) -> Stamp | None:
        return self._cache[path].stamp if path in self._cache else None

    def _scan(self) -> None:
        source, seen = self._source, self._seen
        own_folders = (self._config.store, *(mirror.folder for mirror in self._config.mirrors))
        off_limits = tuple(os.path.realpath(folder) for folder in own_folders if folder)
        known = {path.removeprefix(f"{source.name}/") for path, each in self._cache.items() if each.stamp}
        last_seen = [path.removeprefix(f"{source.name}/") for path in self._cache]
        scan = scan_source(source, seen.policies[source.name], off_limits, known, last_seen)

        # A name can hold a secret too. Then no list of real paths may be written down.
        unchecked = [*(name for name in scan.files if name not in known), *scan.ignored]
        names_hold_secret = bool(self._redactor.find("\n".join(unchecked), place="prose"))

        def path_of(name: str) -> str:
            shown = self._redactor.redact_text(name) if names_hold_secret else name
            return f"{source.name}/{shown}" if name else source.name

        self._files = {path_of(name): (name, found) for name, found in scan.files.items()}
        self._failed = {path_of(name): error for name, error in scan.unread.items()}
        seen.ignored.update((path_of(name), decision) for name, decision in scan.ignored.items())
        seen.sources[source.name] = self._describe()
        settled = all(is_settled(stamp, self._scanned_ns) for stamp in scan.watched.values())
        if seen.watched is not None:
            seen.watched = seen.watched | scan.watched if settled and not names_hold_secret else None

    def _describe(self) -> Json:
        # A restore writes through a link on the way to the source only if it still leads here.
        real = real_location(self._source.path, is_file=self._source.path.is_file())
        linked = {"real": real} if real != str(self._source.path) else {}
        described = _redact_strings(self._source.describe() | linked, self._redactor)
        return {**described, "is_file": self._source.path.is_file()}

    def _read_with_known_secrets(self, stale: list[str], progress: Progress | None) -> None:
        """A secret found in one file is a secret in all of them, so some are read a second time."""
        before = {placeholder for each in self._cache.values() for placeholder in each.secrets}
        holders = [path for path, each in self._cache.items() if each.secrets and path in self._files]
        self._redactor.remember(before)
        self._read(dict.fromkeys([*holders, *stale]), progress)

        if not self._redactor.found:
            return
        self._redactor.learn(self._redactor.found.values())
        self._read([path for path, each in self._captured.items() if self._shows_known_secret(each)])
        if self._known_placeholders() - before:
            self._read(
                [path for path in self._files if path not in self._captured and path not in self._failed]
            )

    def _read(self, paths: Iterable[str], progress: Progress | None = None) -> None:
        paths = list(paths)
        for done, path in enumerate(paths):
            if progress:
                progress(self._source.name, done, len(paths))
            name, found = self._files[path]
            placement = place(self._config, self._seen.policies, self._source.name, name, found)
            cursor = self._cache[path].cursor if path in self._cache else None
            self._captured.pop(path, None)
            try:
                self._captured[path] = capture(name, found, placement, self._redactor, cursor)
            except FileNotFoundError:
                # It may be in the middle of being replaced. The next run will know.
                self._seen.unread.add(path)
                del self._files[path]
            except OSError as error:
                self._failed[path] = unreadable(error)
            except ReadError as error:
                self._failed[path] = error

    def _shows_known_secret(self, captured: Captured) -> bool:
        if captured.large:  # only its pointer is at hand
            return bool(self._known_placeholders())
        return any(self._redactor.holds_known(text) for text in _texts(captured))

    def _known_placeholders(self) -> set[str]:
        found = self._redactor.found
        return {placeholder for placeholder, secret in found.items() if self._redactor.holds_known(secret)}

    def _report(self) -> None:
        known = self._known_placeholders()
        for path, (_, found) in self._files.items():
            if captured := self._captured.get(path):
                self._report_capture(path, found, captured, known)
            elif path not in self._failed:
                self._seen.cache[path] = self._cache[path]
        for path, error in self._failed.items():
            self._seen.unread.add(path)
            self._seen.problems.append(Problem(path, error.message, error.hint))

    def _report_capture(self, path: str, found: Found, captured: Captured, known: set[str]) -> None:
        in_it = {each for text in _texts(captured) for each in PLACEHOLDER.findall(text)} if known else set()
        secrets = sorted(in_it & known)[: limits.REMEMBERED_SECRETS]
        trusted = is_settled(found.stamp, self._scanned_ns) and not captured.unread_tables
        digest = _digest(captured.entry)
        self._seen.cache[path] = Cached(found.stamp if trusted else None, digest, captured.cursor, secrets)
        if path not in self._cache or self._cache[path].digest != digest:
            if secrets:
                captured = replace(captured, entry=replace(captured.entry, secrets=secrets))
            self._seen.moved[path] = captured
        for table, error in captured.unread_tables.items():
            # Problems are mirrored, and the schema of a local database is not.
            which = "a table" if captured.entry.policy == "local" else f"table {table}"
            self._seen.problems.append(Problem(path, f"{which}: {error.message}", error.hint))


def _digest(entry: Entry) -> bytes:
    """Of all but its mtime."""
    members = vars(entry) | {"mtime": 0, "tables": ascii(entry.tables)}
    # Version 2 is the last whose bytes depend on the value alone.
    return hashlib.sha1(marshal.dumps([*members.values()], 2)).digest()


def _texts(captured: Captured) -> list[str]:
    return [decoded.text for data in captured.blobs.values() if (decoded := decode(data))]


def _redact_strings(value: Json, redactor: Redactor) -> Json:
    """As prose, since the names of the config's own keys (`key`, `secrets`) say nothing of their values."""

    def walk(node: object) -> object:
        if isinstance(node, dict):
            return {key: walk(child) for key, child in node.items()}
        if isinstance(node, list | tuple):
            return [walk(child) for child in node]
        return redactor.redact_text(node) if isinstance(node, str) else node

    return {key: walk(child) for key, child in value.items()}
