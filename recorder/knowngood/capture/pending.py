"""Diff and classify: what the live sources hold that the record does not account for yet."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from knowngood.capture.compare.pair import Findings
from knowngood.capture.compare.states import compare_states, with_first_content
from knowngood.capture.hindsight import redacted_again
from knowngood.capture.observe import Observation, Progress, observe
from knowngood.capture.read import Captured
from knowngood.capture.unheld import ContentMoved, Unheld
from knowngood.config.model import Config
from knowngood.config.policy.generic import ORIGIN
from knowngood.config.policy.resolve import USER
from knowngood.model import store_layout as layout
from knowngood.model.policy import Policy
from knowngood.model.records import Change, Receipt
from knowngood.model.state import CONTENT, INTACT, Entry, State, name_only, table_part, tables_of
from knowngood.model.system.files import way_to
from knowngood.model.system.stamps import Stamp, stamp_at
from knowngood.store import journal_keys
from knowngood.store.cache import Cached, load_cache, save_cache
from knowngood.store.store import Store
from knowngood_filters.reasons import NOT_LOADED


@dataclass
class Pending:
    """Three states: the last `recorded`, the last `seen` by a run that skipped, and `live`.

    Each is built on first use, so a run that finds nothing never opens the history.
    """

    config: Config
    store: Store
    observation: Observation
    # What the cache held, or None if it could not be trusted.
    cached: dict[str, Cached] | None

    @property
    def after(self) -> int:
        """The number of the last snapshot."""
        last = self.store.history.last()
        return last.snapshot if last else 0

    @cached_property
    def recorded(self) -> State:
        return self.store.history.state(self.after) if self.after else State()

    @cached_property
    def seen(self) -> State:
        return self.store.journal.seen(self.after, self.recorded)

    @cached_property
    def moved(self) -> list[str]:
        """The paths that differ between `seen` and `live`."""
        look = self.observation
        before = self.seen.entries if self.cached is None else self.cached
        gone = [path for path in before if look.is_gone(path)]
        return [*(path for path in look.moved if self._carried(path) != self.seen.entries.get(path)), *gone]

    @cached_property
    def live(self) -> State:
        look = self.observation
        entries = {
            path: self._carried(path) if path in look.moved else self._excluded(path) for path in self.moved
        }
        blobs = {blob: data for captured in look.moved.values() for blob, data in captured.blobs.items()}
        # Nothing new is known about a source that could not be read, not even whether it is a file.
        missing = {
            name: described | {"is_file": self.recorded.sources[name].get("is_file", False)}
            for name, described in look.sources.items()
            if name in look.unread and name in self.recorded.sources
        }
        below = replace(self.seen, blob=partial(_unheld_or, self.seen.blob, look.unheld, self.store))
        return replace(
            below.updated(entries, blobs), sources=look.sources | missing, key_id=self.store.key_id
        )

    @cached_property
    def findings(self) -> Findings:
        changes, receipts = self._compare()
        return Findings(redacted_again(changes, self.observation.redactors), receipts)

    def _compare(self) -> Findings:
        """A difference is skipped only if the rules accept it both from `recorded` and from `seen`."""
        if self.cached is not None and not self.moved:
            return Findings([], [])
        policies, live = self.observation.policies, self.live
        compare = partial(compare_states, policies=policies, first_content=False, widened=self._widened())
        step = compare(self.seen, live, self.moved)
        skipped_before = self.seen.overlaid
        if not skipped_before:
            return step

        rules_changed = self.recorded.sources != live.sources
        paths = {*self.moved, *skipped_before} if rules_changed else self.moved
        whole = compare(self.recorded, live, paths)
        # What did not move in this step was judged when it did, unless the rules have changed since.
        stepped = _Keys([*step.changes, *step.receipts])
        renames = [change for change in step.changes if change.aspect == "name"]
        renamed = {path for change in renames for path in (change.old, change.new)}
        changes = [
            change
            for change in whole.changes
            if (rules_changed or stepped.overlaps(change)) and change.path not in renamed
        ]
        reported = _Keys(changes)
        changes += [change for change in step.changes if self._is_news(change, reported)]
        reported = _Keys(changes)
        return Findings(changes, [receipt for receipt in step.receipts if not reported.holds(receipt)])

    def _widened(self) -> set[str]:
        """The sources whose references this run is the first to follow, or follows under new settings."""
        is_first = not self.store.journal.get(journal_keys.FOLLOWED)
        return {
            name
            for name, was in self.recorded.sources.items()
            if ("discover" in was or is_first)
            and was.get("discover") != self.live.sources.get(name, was).get("discover")
        }

    def add_changes(self, changes: list[Change]) -> None:
        """Those that no file shows."""
        self.findings = Findings([*self.findings.changes, *changes], self.findings.receipts)

    def with_first_content(self, changes: list[Change]) -> tuple[list[Change], Callable[[Change], Change]]:
        """The findings go without it: the record doesn't repeat it, and it doubles what a run holds.

        What was let go is added by the function, to one change at a time.
        """
        unheld, firsts = self.observation.unheld, (each.path for each in changes if each.aspect == "first")
        blobs = {
            path: blob for path in firsts if (blob := self.live.entries[path].parts.get(CONTENT)) in unheld
        }
        held = iter(
            with_first_content((each for each in changes if each.path not in blobs), self.live)
            if changes
            else ()
        )
        read = partial(_unheld_or, self.store.repository.blob, unheld, self.store)

        def filled(change: Change) -> Change:
            blob = change.aspect == "first" and blobs.get(change.path)
            return replace(change, new=read(blob).decode(errors="replace")) if blob else change

        return [each if each.path in blobs else next(held) for each in changes], filled

    def _is_news(self, change: Change, reported: "_Keys") -> bool:
        entry = self.recorded.entries.get(change.path)
        came_back = change.kind == "added" and entry is not None and entry.policy.is_unclaimed
        return not came_back and not reported.holds(change)

    def _carried(self, path: str) -> Entry:
        return _carry_over(self.seen.entries.get(path), self.observation.moved[path])

    def _excluded(self, path: str) -> Entry | None:
        """A path that a new rule ignores has not been removed: its policy has changed."""
        if self.seen.entries.get(path) is None or self.seen.entries[path].policy.is_ignored:
            return None
        was = self.seen.entries[path]
        decision = next(filter(None, map(self.observation.ignored.get, way_to(path))), None)
        if was.loaded_by and not (decision and decision.origin == USER):
            is_there = os.path.lexists(os.path.expanduser(State(sources=self.observation.sources).file(path)))
            return name_only(was, Policy.IGNORE, NOT_LOADED, ORIGIN) if is_there else None
        return name_only(was, Policy.IGNORE, decision.why, decision.origin) if decision else None

    def stamps(self) -> dict[str, Stamp] | None:
        watched = self.observation.watched
        return watched and watched | {path: stamp_at(path) for path in self.store.vital_files()}

    def save_cache(self) -> None:
        if self.observation.cache != self.cached or self.moved:
            save_cache(
                self.store.folder / layout.FILE_CACHE, _basis(self.config, self.store), self.observation.cache
            )


def find_pending(
    config: Config,
    store: Store,
    progress: Progress | None = None,
    *,
    reread: bool = False,
    may_let_go: bool = False,
) -> Pending:
    """Scans and reads the sources, for comparison with the record.

    With `reread` the scan is kept, and every file is opened so that the redactors know all secrets. With
    `may_let_go`, any use of the content can raise ContentMoved until it is committed.
    """
    cached = load_cache(store.folder / layout.FILE_CACHE, _basis(config, store))
    last = store.history.last()
    known = cached or {}
    if cached is None and last:
        seen = store.journal.seen(last.snapshot, store.history.state(last.snapshot))
        known = {path: Cached(None, b"", None, entry.secrets) for path, entry in seen.entries.items()}
    if reread:
        known = {path: each._replace(stamp=None) for path, each in known.items()}
    look = observe(config, store.key, known, progress, keep_scan=reread, may_let_go=may_let_go)
    return Pending(config, store, look, cached)


def _unheld_or(other: Callable[[str], bytes], unheld: Unheld, store: Store, blob: str) -> bytes:
    if blob not in unheld:
        return other(blob)
    try:
        return unheld.read(blob)
    except ContentMoved:
        if not store.repository.holds(blob):
            raise
    return store.repository.blob(blob)


def renew_epoch(store: Store) -> None:
    """Voids the cache, in the transaction that changes what it describes."""
    store.journal.put(journal_keys.EPOCH, os.urandom(8).hex())


def _basis(config: Config, store: Store) -> str:
    last = store.history.last()
    commit = last and store.history.index.commit(last.snapshot)
    return f"{commit} {store.journal.get(journal_keys.EPOCH)} {config.digest} {store.key_id}"


def _carry_over(previous: Entry | None, captured: Captured) -> Entry:
    """Keeps the earlier rows of a table that failed, and the last sound version of a damaged file."""
    entry = captured.entry
    if previous is None:
        return entry
    if entry.kind == "database":
        unread = {
            name: table for name, table in tables_of(previous).items() if name in captured.unread_tables
        }
        rows = {part: previous.parts[part] for part in map(table_part, unread) if part in previous.parts}
        return replace(entry, parts=entry.parts | rows, tables=entry.tables | unread)
    if entry.kind != "file" or previous.kind != "file":
        return entry
    if entry.empty and entry.origin == ORIGIN and previous.shape == "transcript":
        # Just rotated, a log has no shape to be known by.
        return replace(previous, mtime=entry.mtime, figures={"bytes": 0, "lines": 0})
    same_reading = (previous.policy, previous.format) == (entry.policy, entry.format)
    intact = previous.parts.get(INTACT if previous.damaged else CONTENT)
    if intact and entry.damaged and same_reading and entry.format not in ("text", "markdown"):
        return replace(entry, parts=entry.parts | {INTACT: intact})
    return entry


class _Keys:
    """The keys of some changes or receipts, by path."""

    def __init__(self, records: Sequence[Change | Receipt]) -> None:
        self._records: dict[str, dict[str, list[Change | Receipt]]] = {}
        for record in records:
            self._records.setdefault(record.path, {}).setdefault(record.key, []).append(record)

    def holds(self, record: Change | Receipt) -> bool:
        """Whether one of them tells of the same thing. Hunks share the empty key, so their text decides."""
        same_key = self._records.get(record.path, {}).get(record.key, [])
        return any(record.key or _ends_alike(record, other) for other in same_key)

    def overlaps(self, record: Change | Receipt) -> bool:
        keys = self._records.get(record.path, {})
        return (record.path, record.key) in self._above or any(key in keys for key in way_to(record.key))

    @cached_property
    def _above(self) -> set[tuple[str, str]]:
        return {(path, each) for path, keys in self._records.items() for key in keys for each in way_to(key)}


def _ends_alike(part: Change | Receipt, whole: Change | Receipt) -> bool:
    are_text = isinstance(part.new, str) and isinstance(whole.new, str)
    return part.new in whole.new if are_text else bool(part.new == whole.new)
