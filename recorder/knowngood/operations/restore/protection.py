"""The changes that a restore must leave, because taking them back would lose something or misplace a key."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import filterfalse

from knowngood.capture.compare.states import compare_states
from knowngood.model.address import Address
from knowngood.model.records import Change
from knowngood.model.values import is_rotation
from knowngood.operations.restore.choice import KeepReason
from knowngood.operations.restore.credentials import Pairing
from knowngood.operations.restore.endpoints import Leaf, Move
from knowngood.operations.restore.live import Live
from knowngood.operations.restore.only_copies import (
    MOVED_MEMORY,
    ONLY_SECRET,
    displaced_memory,
    holds_memory,
    may_stay_for_secret,
)
from knowngood.operations.restore.scope import Scope
from knowngood.operations.restore.secrets import Secrets
from knowngood.operations.restore.unrecorded import PURGED, Unrecorded
from knowngood.queries.reader import Revision
from knowngood_filters.pointer import parse_key


class Protection:
    def __init__(
        self, live: Live, revision: Revision, scope: Scope, unrecorded: Unrecorded, *, is_picked: bool
    ) -> None:
        """`is_picked` where a person chose each change, which is as good as addressing it."""
        self._is_picked = is_picked
        self._live, self._revision, self._scope, self._unrecorded = live, revision, scope, unrecorded
        self._recorded = live.reader.state(revision)
        self.pairing = Pairing()
        # The placeholders of the secrets that the restore would otherwise leave in no file.
        self.last_secrets: set[str] = set()

    def pair(self, moves: Iterable[Move], goes_back: Callable[[Leaf], bool], secrets: Secrets) -> None:
        self.pairing = Pairing.of(filterfalse(self._was_mixed, moves), goes_back, secrets)

    def why_stays(self, change: Change, *, with_memory: bool) -> KeepReason | None:
        if reason := self.pairing.why_held(change):
            return reason
        if change.new is None or self._is_picked or self._scope.names(change):
            return None
        was, table = self._recorded.entries.get(change.path), parse_key(change.key)[:1]
        is_unknown = was is None or (was.kind == "database" and not was.tables.keys() & table)
        if is_unknown and self._unrecorded.was_purged(Address(change.path, table)):
            return KeepReason(PURGED)
        secrets = self.last_secrets.difference(self.pairing.leaving.get(change.path, ()) if was else ())
        if may_stay_for_secret(change, secrets) and not is_rotation(change.old, change.new):
            return KeepReason(ONLY_SECRET, is_secret=True)
        if not with_memory and holds_memory(change, self._displaced_memory):
            return KeepReason(MOVED_MEMORY)
        return None

    def _was_mixed(self, move: Move) -> bool:
        paths = (move.endpoint.path, move.credential.path)
        numbers = {number for number, change in self._changes_since if change.path in paths}
        return any(move.was_mixed(self._recorded, self._live.reader.history.state(each)) for each in numbers)

    @cached_property
    def _changes_since(self) -> list[tuple[int, Change]]:
        return self._live.reader.history.index.changes(self._revision.number)

    @cached_property
    def _displaced_memory(self) -> set[str]:
        reader, live = self._live.reader, self._live.state
        changes = [change for _, change in self._changes_since]
        changes += reader.unrecorded_within(self._revision, reader.live).changes
        # A rename does not show the text that moved.
        for old_name in {change.old for change in changes if change.aspect == "name" and change.old}:
            changes += compare_states(self._recorded, live, [old_name], self._live.look.policies).changes
        return displaced_memory(changes, live)
