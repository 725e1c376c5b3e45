"""Scan, policy, read and redact, over all sources. Only files whose stat moved are opened."""

import hashlib
import marshal
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from knowngood.capture.loaded.assign import Survey, survey_loaded
from knowngood.capture.loaded.graph import Graph
from knowngood.capture.naming import Naming, could_be_secret
from knowngood.capture.placement import place
from knowngood.capture.read import Captured, capture
from knowngood.capture.scan import Found, Scan, scan_source, unreadable
from knowngood.capture.secret_offsets import offsets_of, secrets_at
from knowngood.capture.unheld import Unheld
from knowngood.config.model import Config, Source
from knowngood.config.policy.resolve import Policies
from knowngood.formats.encoding import decode
from knowngood.model import limits
from knowngood.model import store_layout as layout
from knowngood.model.errors import ReadError
from knowngood.model.jsontext import Json
from knowngood.model.policy import PolicyDecision
from knowngood.model.records import Problem
from knowngood.model.state import Entry, State, split_path, tables_of
from knowngood.model.system.files import is_within, way_to
from knowngood.model.system.stamps import Stamp, is_settled, stamp_at
from knowngood.store.cache import Cached, cached_secrets
from knowngood.store.hidden import hidden_values
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.secrets.redactor import Redactor

# Called with a source's name, the files read so far and the files to read.
Progress = Callable[[str, int, int], None]


@dataclass
class Observation:
    """What one look at the sources found. Paths read SOURCE/PATH."""

    policies: dict[str, Policies]
    loaded: Survey
    unheld: Unheld
    sources: dict[str, Json] = field(default_factory=dict)
    # The paths that are not as the cache has them.
    moved: dict[str, Captured] = field(default_factory=dict)
    # The next cache: every path that is there now.
    cache: dict[str, Cached] = field(default_factory=dict)
    ignored: dict[str, PolicyDecision] = field(default_factory=dict)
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
    may_let_go: bool = False,
) -> Observation:
    policies = {source.name: Policies(source, config.path) for source in config.sources}
    started_ns = time.time_ns()
    observation = Observation(policies, survey_loaded(config, policies), Unheld(may_let_go=may_let_go))
    stamps = observation.loaded.disk.stamps | {
        str(path): stamp_at(str(path)) for path in config.discover.awaited
    }
    observation.watched = stamps if all(is_settled(each, started_ns) for each in stamps.values()) else None
    hidden = [*hidden_values(config.store), *also_hidden]
    observers = [_SourceObserver(config, each, key, hidden, cache, observation) for each in config.sources]
    known_before = {placeholder for each in cache.values() for placeholder in each.secrets}
    for observer in observers:
        observer.read(known_before, progress)
    new = {placeholder for each in observers for placeholder in each.known_placeholders()} - known_before
    for observer in observers:
        observer.hide_too(new)
        observer.report(keep_scan=keep_scan)
    for path, cached in cache.items():
        if path not in observation.cache and not observation.is_gone(path):
            observation.cache[path] = cached._replace(stamp=None)
    return observation


def real_location(path: Path, *, is_file: bool) -> str:
    """The path with links resolved.

    A source that is one file keeps its own link, which is recorded as such.
    """
    return os.path.join(os.path.realpath(path.parent), path.name) if is_file else os.path.realpath(path)


def redactor_for(source: Source, key: bytes) -> Redactor:
    return Redactor(key, patterns=source.secret_patterns, allow=source.secret_allow)


def general_redactor(config: Config, key: bytes) -> Redactor:
    """A redactor that knows every source's secrets, for text such as a reason or a command line."""
    patterns = [pattern for source in config.sources for pattern in source.secret_patterns]
    redactor = Redactor(key, patterns=patterns)
    redactor.remember([*hidden_values(config.store), *cached_secrets(config.store / layout.FILE_CACHE)])
    return redactor


class _SourceObserver:
    def __init__(
        self,
        config: Config,
        source: Source,
        key: bytes,
        hidden: list[str],
        cache: Mapping[str, Cached],
        observation: Observation,
    ) -> None:
        self._config = config
        self._source = source
        self._key, self._hidden = key, hidden
        self._redactor = observation.redactors[source.name] = redactor_for(source, key)
        self._cache = {path: each for path, each in cache.items() if path.startswith(f"{source.name}/")}
        self._seen = observation
        self._scanned_ns = time.time_ns()
        self._naming = Naming(source.name, self._redactor)
        self._known_before = {placeholder for each in self._cache.values() for placeholder in each.secrets}
        # These go by real names, since a path is settled only once all secrets are known.
        self._scan = Scan()
        self._captured: dict[str, Captured] = {}
        self._failed: dict[str, ReadError] = {}
        self._vanished: set[str] = set()
        # The placeholders of all that was found in each file, whether or not its record shows them.
        self._found_in: dict[str, set[str]] = {}

    def read(self, known: set[str], progress: Progress | None) -> None:
        """Scans the source and reads the files that moved.

        `known` are the placeholders of every source's secrets, as of the last run.
        """
        self._redactor.remember([*self._hidden, *known])
        self._list_files()
        stale = [name for name, found in self._scan.files.items() if self._stamp(name) != found.stamp]
        if stale or self._has_doubtful_names():
            self._read_with_known_secrets(stale, progress)

    def hide_too(self, placeholders: set[str]) -> None:
        """The secrets that this run was the first to find, in any source."""
        if foreign := placeholders - self.known_placeholders():
            self._redactor.remember(foreign)
            found_before = len(self._redactor.found)
            self._read_again(everything=True)
            if len(self._redactor.found) > found_before:
                self._redactor.learn(self._redactor.found.values())
                self._read_again(everything=False)

    def _cached(self, name: str) -> Cached | None:
        return self._cache.get(self._naming.path(name))

    def _stamp(self, name: str) -> Stamp | None:
        return cached.stamp if (cached := self._cached(name)) else None

    def _list_files(self) -> None:
        source = self._source
        own_folders = (self._config.store, *(mirror.folder for mirror in self._config.mirrors))
        off_limits = tuple(os.path.realpath(folder) for folder in own_folders if folder)
        known = {path.removeprefix(f"{source.name}/") for path, each in self._cache.items() if each.stamp}
        last_seen = [path.removeprefix(f"{source.name}/") for path in self._cache]
        self._scan = scan = scan_source(
            source,
            self._seen.policies[source.name],
            off_limits,
            known,
            last_seen,
            self._seen.loaded.named.get(source.name),
        )
        self._failed = dict(scan.unread)
        unchecked = [*(name for name in scan.files if name not in known), *scan.unlisted]
        self._naming.recall(unchecked, self._cache)
        self._naming.search(unchecked)

    def _has_doubtful_names(self) -> bool:
        """The cache vouches only for the names of files, and others are written down too."""
        return bool(self._known_before) and any(map(could_be_secret, self._scan.unlisted))

    def _read_with_known_secrets(self, stale: list[str], progress: Progress | None) -> None:
        """A secret found in one file is a secret in all of them, and in their names."""
        files = self._scan.files
        holders = [name for name in files if (cached := self._cached(name)) and cached.secrets]
        unrecalled = [name for name in holders if not self._recall_secrets(name)]
        self._read(dict.fromkeys([*unrecalled, *stale]), progress)

        if not self._redactor.found and not self._redactor.learned:
            return
        self._redactor.learn(self._redactor.found.values())
        self._read_again(everything=bool(self.known_placeholders() - self._known_before))

    def _recall_secrets(self, name: str) -> bool:
        """Whether the file is as it was, and its secrets could be taken from where they stood."""
        found, cached = self._scan.files[name], self._cached(name)
        if not cached or not cached.offsets or cached.stamp != found.stamp:
            return False
        secrets = secrets_at(found, cached.offsets, self._redactor.placeholder)
        self._redactor.recall(secrets or ())
        return secrets is not None

    def _read_again(self, *, everything: bool) -> None:
        """Those that show a secret that is known by now, and with `everything` all that were not read."""
        self._read([name for name, each in self._captured.items() if self._shows_known_secret(each)])
        if everything:
            files = self._scan.files
            self._read([name for name in files if name not in self._captured and name not in self._failed])
        self._naming.search([*self._captured, *self._failed, *self._vanished, *self._scan.unlisted])

    def _read(self, names: Iterable[str], progress: Progress | None = None) -> None:
        names = list(names)
        for done, name in enumerate(names):
            if progress:
                progress(self._source.name, done, len(names))
            found, cached = self._scan.files[name], self._cached(name)
            placement = place(self._config, self._seen.policies, self._source.name, name, found)
            self._captured.pop(name, None)
            self._redactor.recent.clear()
            try:
                captured = capture(name, found, placement, self._redactor, cached and cached.cursor)
                self._captured[name] = self._seen.unheld.thinned(captured, found)
                if recent := self._redactor.recent:
                    self._found_in.setdefault(name, set()).update(recent)
            except FileNotFoundError:
                # It may be in the middle of being replaced. The next run will know.
                self._vanished.add(name)
                del self._scan.files[name]
            except OSError as error:
                self._failed[name] = unreadable(error)
            except ReadError as error:
                self._failed[name] = error

    def _shows_known_secret(self, captured: Captured) -> bool:
        if captured.large:  # only its pointer is at hand
            return bool(self.known_placeholders())
        return any(self._redactor.holds_known(text) for text in self._texts(captured))

    def _texts(self, captured: Captured) -> list[str]:
        contents = [
            decoded.text for data in self._seen.unheld.contents(captured) if (decoded := decode(data))
        ]
        return [*contents, captured.entry.link] if captured.entry.link else contents

    def known_placeholders(self) -> set[str]:
        found = self._redactor.found
        return {placeholder for placeholder, secret in found.items() if self._redactor.holds_known(secret)}

    def report(self, *, keep_scan: bool) -> None:
        seen, path_of, known = self._seen, self._naming.path, self.known_placeholders()
        for name in list(self._scan.files):
            # Each is let go at once, so that its memory serves for what is made of it.
            path, found = path_of(name), self._scan.files.pop(name)
            if keep_scan:
                seen.files[path] = found
            if captured := self._captured.get(name):
                self._report_capture(path, found, captured, known, self._found_in.get(name, set()))
            elif name not in self._failed:
                seen.cache[path] = self._cache[path]
        seen.ignored.update((path_of(name), decision) for name, decision in self._scan.ignored.items())
        seen.unread.update(map(path_of, (*self._failed, *self._vanished)))
        seen.problems += [
            Problem(path_of(name), each.message, each.hint) for name, each in self._failed.items()
        ]
        seen.sources[self._source.name] = self._describe()
        self._report_references()
        if seen.watched is not None:
            seen.watched = seen.watched | self._scan.watched if self._may_list_real_paths() else None

    def _report_references(self) -> None:
        loaded = self._seen.loaded
        for gap in (each for each in self._graph.gaps if each.is_limit):
            hint = "The rest is not recorded. Fix the reference, or add the path to discover.exclude."
            self._seen.problems.append(
                Problem(self._redactor.redact_text(loaded.paths[gap.what]), gap.why, hint)
            )
        if self._graph.is_doubtful:
            self._seen.unread.update(filter(self._may_still_be_loaded, self._cache))

    def _may_still_be_loaded(self, path: str) -> bool:
        """While a file that names others cannot be read, those that it named keep their last state."""
        if path in self._seen.cache or self._seen.policies[self._source.name].by_user(split_path(path)[1]):
            return False
        return os.path.lexists(os.path.expanduser(State(sources=self._seen.sources).file(path)))

    @property
    def _graph(self) -> Graph:
        return self._seen.loaded.graphs.get(self._source.name) or Graph()

    def _may_list_real_paths(self) -> bool:
        """Whether the next run can go by their stamps, and none of them holds a secret."""
        if self._graph.spelt and self._redactor.find("\n".join(self._graph.spelt), place="prose"):
            return False
        links = (each.entry.link or "" for each in self._captured.values())
        if self._naming.hides_any or any(map(PLACEHOLDER.search, links)):
            return False
        return all(is_settled(stamp, self._scanned_ns) for stamp in self._scan.watched.values())

    def _describe(self) -> Json:
        # A restore writes through a link on the way to the source only if it still leads here.
        real = real_location(self._source.path, is_file=self._source.path.is_file())
        linked = {"real": real} if real != str(self._source.path) else {}
        described = redact_strings(self._source.describe() | linked, self._steady_redactor())
        return {**described, "is_file": self._source.path.is_file()}

    def _steady_redactor(self) -> Redactor:
        """One that knows the same secrets whichever files this run had to read."""
        redactor = redactor_for(self._source, self._key)
        own = (
            each
            for path, each in self._seen.cache.items()
            if each.secrets and is_within(path, self._source.name)
        )
        redactor.remember([*self._hidden, *(placeholder for each in own for placeholder in each.secrets)])
        return redactor

    def _report_capture(
        self, path: str, found: Found, captured: Captured, known: set[str], found_in: set[str]
    ) -> None:
        in_it = (
            {each for text in (path, *self._texts(captured)) for each in PLACEHOLDER.findall(text)}
            if known
            else set()
        )
        secrets = sorted(in_it & known)[: limits.REMEMBERED_SECRETS]
        # A link to a secret name is read on each run, since only that shows which real paths hold one.
        is_plain = not captured.unread_tables and not PLACEHOLDER.search(captured.entry.link or "")
        trusted = is_plain and is_settled(found.stamp, self._scanned_ns)
        digest = _digest(captured.entry)
        offsets = None
        if secrets and captured.entry.kind == "file":
            held = sorted((in_it | found_in) & known)
            offsets = offsets_of(found, {each: self._redactor.found[each] for each in held})
        self._seen.cache[path] = Cached(
            found.stamp if trusted else None, digest, captured.cursor, tuple(secrets), offsets
        )
        if path not in self._cache or self._cache[path].digest != digest:
            if secrets:
                captured = replace(captured, entry=replace(captured.entry, secrets=secrets))
            self._seen.moved[path] = captured
        for table, error in captured.unread_tables.items():
            # Problems are mirrored, and the schema of a local database is not.
            which = "a table" if captured.entry.policy.stays_local else f"table {table}"
            self._seen.problems.append(Problem(path, f"{which}: {error.message}", error.hint))


def _digest(entry: Entry) -> bytes:
    """Of all but its mtime."""
    members = entry.members() | {"mtime": 0, "policy": str(entry.policy), "tables": ascii(tables_of(entry))}
    # Version 2 is the last whose bytes depend on the value alone.
    return hashlib.sha1(marshal.dumps([*members.values()], 2)).digest()


def redact_strings(value: Json, redactor: Redactor) -> Json:
    """Redacts each string as prose, since the config's key names (`key`, `secrets`) say nothing of values."""

    def walk(node: object) -> object:
        if isinstance(node, dict):
            return {key: walk(child) for key, child in node.items()}
        if isinstance(node, list | tuple):
            return [walk(child) for child in node]
        return redactor.redact_text(node) if isinstance(node, str) else node

    return {key: walk(child) for key, child in value.items()}
