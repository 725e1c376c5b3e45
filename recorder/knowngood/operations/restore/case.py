"""One path to be restored, with all that is known about it."""

from collections.abc import Callable
from dataclasses import dataclass

from knowngood.capture.compare.pair import Findings
from knowngood.model.records import Change, Receipt, reversed_change
from knowngood.model.state import State
from knowngood.model.values import is_rotation
from knowngood.operations.restore import jobs, ticks
from knowngood.operations.restore.choice import WHOLE, Choice, KeepReason, ReasonToKeep, choose
from knowngood.operations.restore.model import Repair
from knowngood.operations.restore.secrets import LOST, LOST_HINT, ROTATED, Secrets, follows_another_flag
from knowngood_filters.identity import descend, embedded
from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER, is_placeholder

MEMORY = "memory is left alone; address it, or add --memory"


@dataclass(frozen=True)
class Case:
    path: str
    recorded: State
    live: State
    # From recorded to live.
    findings: Findings
    # All that was skipped on the way.
    receipts: list[Receipt]
    keys: list[Key]
    with_memory: bool
    exact: bool
    secrets: Secrets
    repair: Repair
    # Differences that are someone else's work, and so are not among the findings.
    others: list[Change]
    # Gives a reason that lies outside this path, or in its history, for a change to stay.
    must_stay: ReasonToKeep

    @property
    def is_whole(self) -> bool:
        return WHOLE in self.keys

    def choose(self, reason_to_keep: ReasonToKeep) -> Choice:
        """Sorts the differences, and notes in the repair those that are taken back."""
        choice = choose(
            self.findings, self.keys, reason_to_keep, self.repair, exact=self.exact, others=self.others
        )
        self.repair.changes += map(reversed_change, choice.reverted)
        return choice

    def reason_to_keep(self, values: Callable[[Key], tuple[Value, Value]]) -> ReasonToKeep:
        """The reasons that hold in files and tables alike. `values` gives both sides around a key."""

        def why(change: Change) -> KeepReason | None:
            if change.category == "memory" and not self.with_memory:
                return KeepReason(MEMORY)
            if reason := self.must_stay(change):
                return reason
            key, entry = parse_key(change.key), self.recorded.entries.get(self.path)
            is_rotated = is_rotation(change.old, change.new) and not self.secrets.is_leaving(str(change.new))
            if is_rotated or self._replaced_lost_secret(change):
                around = (embedded(descend(side, key[:-1])) for side in values(key))
                if not follows_another_flag(change.old, change.new, *around):
                    return KeepReason(ROTATED if key else f"line {change.line}: {ROTATED}", is_secret=True)
            if self._would_lose_value(change):
                return KeepReason(LOST, hint=LOST_HINT)
            is_addressed = any(len(own) > 1 and key[: len(own)] == own for own in self.keys)
            if key and entry and not self.exact and not is_addressed:
                if jobs.is_spent(key, *values(key), entry.mtime):
                    return KeepReason(jobs.SPENT)
                return KeepReason(ticks.SERVED) if ticks.is_served(key, *values(key)) else None
            return None

        return why

    def last_seen(self, choice: Choice | None) -> jobs.LastSeen:
        if self.exact:
            return jobs.LastSeen([], [], self.repair)
        was, now = (state.entries.get(self.path) for state in (self.recorded, self.live))
        written = (was.mtime, now.mtime) if choice and was and now else None
        return jobs.LastSeen(self.receipts, choice.reverted if choice else None, self.repair, written)

    def _would_lose_value(self, change: Change) -> bool:
        """Whether a value with no secret would give way to one whose secret is lost."""
        is_replaced = change.kind == "changed" and change.line is None and isinstance(change.old, str)
        return (
            is_replaced and self.secrets.is_lost(str(change.old)) and not PLACEHOLDER.search(str(change.new))
        )

    def _replaced_lost_secret(self, change: Change) -> bool:
        """A reference such as ${API_KEY} that took a secret's place is better than nothing there."""
        is_lost = is_placeholder(change.old) and change.old not in self.secrets.known
        return is_lost and isinstance(change.new, str) and change.new.startswith("$")
