"""Whether a path that a snapshot does not hold may have been there all the same."""

import os
from functools import cached_property
from pathlib import Path

from knowngood.capture.recorded import document_of
from knowngood.config.policy.resolve import Policies
from knowngood.model import jsontext
from knowngood.model.address import Address, is_outside
from knowngood.model.clock import epoch
from knowngood.model.records import Purge, Snapshot
from knowngood.model.state import Entry, State, split_path
from knowngood.model.system.files import is_within, way_to
from knowngood.operations.restore.live import Live
from knowngood.queries.reader import Revision
from knowngood.store import tree
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.model import Document
from knowngood_filters.secrets.placeholder import fingerprint, key_id

NOT_LOOKED_AT = "the snapshot did not look at it"
UNSEEN = "nothing loads it now, so it was not looked at"
SYSTEM_FILE = "a system file or the agent's version, which knowngood never writes"
PURGED = "it may have been there already, and was purged from the snapshot; address it to remove it"


class Unrecorded:
    def __init__(self, live: Live, snapshot: Snapshot, recorded: State) -> None:
        self._live, self._snapshot, self._recorded = live, snapshot, recorded

    def was_passed_over(self, path: str) -> bool:
        source, name = split_path(path)
        entry = self._live.state.entries.get(path)
        if entry and entry.loaded_by and (is_outside(name) or self._policies[source].passes_over(name)):
            is_unread = any(is_within(path, each) for each in self._unread)
            return is_unread or not self._was_followed(path, entry) or self._is_older(path)
        then, now = (state.sources[source].get("places", {}) for state in (self._recorded, self._live.state))
        return (
            any(is_within(path, each) for each in self._unread)
            or self._policies[source].passes_over(name)
            or not self._recorded.ignored_by_profile().isdisjoint(way_to(path))
            or any(is_within(name, place) for place in now.keys() - then.keys())
            or self._is_older(path)
        )

    def _was_followed(self, path: str, entry: Entry) -> bool:
        """Whether the reference that leads to it was followed then too. Code elsewhere may be anybody's."""
        source, name = split_path(path)
        then, now = (state.sources[source].get("discover") for state in (self._recorded, self._live.state))
        if then != now or (entry.role == "code" and is_outside(name)):
            return False
        loader = Address.parse(entry.loaded_by or "")
        file, key = loader.path, loader.key
        if "/" not in file:  # the profile names it
            return True
        was, is_now = (
            descend((document_of(state, file) or Document(ABSENT)).value, key)
            for state in (self._recorded, self._live.state)
        )
        if key and key[-1].startswith("/"):  # an opened project
            return was is not ABSENT or any(
                each.loaded_by == entry.loaded_by for each in self._recorded.entries.values()
            )
        return bool(key) and was is not ABSENT and was == is_now

    def was_purged(self, address: Address) -> bool:
        """Whether a purge removed this path, or this table in one."""
        own = {fingerprint(self._live.key, each) for each in (*way_to(address.path), str(address))}
        # A purge from the first release, or under another key, may have taken anything.
        return any(
            own.intersection(purge.paths) or not "".join(purge.paths).startswith(key_id(self._live.key))
            for purge in self._purges
        )

    def _is_older(self, path: str) -> bool:
        """By ctime, which no program can set back. A folder that was moved in has a new one."""
        found = self._live.look.files.get(path)
        if found is None or found.via or found.status.st_ctime >= (taken := epoch(self._snapshot.time)):
            return False
        depth = sum(folder not in self._folders for folder in way_to(os.path.dirname(path)))
        return all(folder.stat().st_ctime < taken for folder in Path(found.real).parents[:depth])

    @cached_property
    def _folders(self) -> set[str]:
        return {*self._recorded.sources, *(each for path in self._recorded.entries for each in way_to(path))}

    @cached_property
    def _policies(self) -> dict[str, Policies]:
        return self._live.reader.policies(Revision(self._snapshot.snapshot))

    @cached_property
    def _unread(self) -> list[str]:
        history = self._live.reader.history
        lines = history.repository.read(history.index.commit(self._snapshot.snapshot), tree.PROBLEMS)
        return [problem["path"] for problem in jsontext.load_lines(lines or b"")]

    @cached_property
    def _purges(self) -> list[Purge]:
        purges = map(Purge.from_json, jsontext.load_lines(self._live.reader.history.read(tree.PURGES) or b""))
        return [purge for purge in purges if purge.kind == "path" and purge.time >= self._snapshot.time]
