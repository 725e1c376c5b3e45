"""One author's path rules (the user's, a profile's or generic's), as they stand inside one folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from knowngood.config.policy.globs import Cursor
from knowngood.config.policy.rules import PathRule
from knowngood.model.policy import Policy, PolicyDecision


@dataclass(frozen=True)
class Layer:
    origin: str
    rules: Sequence[PathRule]
    # What each rule decides. None where it leaves the path to `generic`.
    # One that only names tables has `track`, which sets no bound on the others.
    decisions: Sequence[PolicyDecision | None]
    cursor: Cursor
    any_case: bool

    @classmethod
    def at_top(
        cls, origin: str, rules: Sequence[PathRule], nested: Sequence[str] = (), *, any_case: bool = False
    ) -> Self:
        decisions = [
            None
            if rule.policy == "generic"
            else PolicyDecision(rule.policy or Policy.TRACK, rule.why, origin, rule.usage)
            for rule in rules
        ]
        return cls(origin, rules, decisions, Cursor.at_top((rule.match for rule in rules), nested), any_case)

    def matches(self, name: str) -> tuple[int, ...]:
        """The numbers of the rules that match a file here, in order."""
        return self.cursor.matches(name.lower() if self.any_case else name)

    def first_match(self, name: str) -> int | None:
        """The first rule that gives a file here its policy."""
        return self._first_with_policy(self.matches(name))

    def enter(self, name: str, *, sealed: bool = False) -> Self:
        step = self.cursor.enter_by_name if sealed else self.cursor.enter
        cursor = step(name.lower() if self.any_case else name)
        return type(self)(self.origin, self.rules, self.decisions, cursor, self.any_case)

    @property
    def first(self) -> int | None:
        """The first rule that matches the folder itself."""
        return self._first_with_policy(self.cursor.inherited)

    def looks_further(self, *, floating: bool) -> bool:
        """Whether a rule that comes before the folder's own may keep something inside it."""
        limit = len(self.rules) if self.first is None else self.first
        pending = self.cursor.pending(floating=floating)
        return any(rule < limit and self.rules[rule].policy not in ("ignore", None) for rule in pending)

    def _first_with_policy(self, numbers: tuple[int, ...]) -> int | None:
        for number in numbers:
            if self.rules[number].policy:
                return number
        return None
