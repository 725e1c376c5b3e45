"""Step two: the policy for one path. Behind a link, the strictest of all on the way to its target."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from knowngood.capture.scan import Found, Named
from knowngood.config.model import Config
from knowngood.config.policy.generic import SAMPLES, TRANSCRIPT
from knowngood.config.policy.named import HASHED, for_named
from knowngood.config.policy.resolve import Policies, for_outside
from knowngood.model.address import is_outside
from knowngood.model.policy import Policy, PolicyDecision, Syntax, TableDecision, TableFacts, stricter
from knowngood.model.system.files import is_within


class Placement(NamedTuple):
    # Each name that the file has in a source, with that source's rules. The one being recorded comes first.
    homes: tuple[tuple[Policies, str], ...]
    # Where a link leads, if that is in no source.
    outside: Path | None = None
    # For a file that the agent loads: what named it, and where it really is.
    named: Named | None = None
    real: str = ""

    def for_file(self, size: int, head: bytes) -> PolicyDecision:
        if not self.named:
            return self._by_rules(size, head)
        policies, name = self.homes[0]
        by_user = policies.by_user(name)
        if not is_outside(name):
            decision = self._by_rules(size, head)
            if decision == TRANSCRIPT and self.named.read_as:  # the profile knows better than its shape
                return SAMPLES
            is_settled = decision.policy.is_comparable or (
                decision.policy.figures_only and (self.named.is_expected or self.named.role == "settings")
            )
            if is_settled or by_user:
                return decision
        if by_user and not by_user.policy.stays_local:
            return by_user
        is_expected = self.named.is_expected
        decision = (
            HASHED
            if self.named.is_hashed
            else for_named(self.real, size, head, self.named.role, is_expected=is_expected)
        )
        others = (rules.by_user(other) for rules, other in self.homes[1:])
        return reduce(stricter, filter(None, (by_user, *others)), decision)

    def _by_rules(self, size: int, head: bytes) -> PolicyDecision:
        own, *others = [policies.for_file(name, size, head) for policies, name in self.homes]
        if self.outside:
            others.append(for_outside(self.outside, size, head))
        if not others or own.policy.is_unclaimed:
            return own
        return reduce(stricter, (self._vouched(own, other) for other in others), own)

    def for_link(self) -> PolicyDecision:
        """The policy of a link of which only the target's name is kept."""
        decisions = (policies.for_file(name, 0, b"") for policies, name in self.homes)
        plain = PolicyDecision(Policy.TRACK, "a link, recorded without what it leads to", "generic")
        return next((decision for decision in decisions if decision.policy.stays_local), plain)

    def _vouched(self, own: PolicyDecision, target: PolicyDecision) -> PolicyDecision:
        """A target that no rule claims passes for the link if it has the link's name, or else stays local."""
        if not target.policy.is_unclaimed:
            return target
        if self.outside and self.outside.name == PurePosixPath(self.homes[0][1]).name:
            return own
        return replace(target, policy=Policy.LOCAL, why="no rule claims the link's target")

    def for_table(self, table: TableFacts) -> TableDecision:
        decisions = (policies.for_table(name, table) for policies, name in self.homes)
        return max(decisions, key=lambda decision: decision.policy.strictness)

    def syntax(self) -> Syntax | None:
        policies, name = self.homes[0]
        return policies.syntax((self.named and self.named.read_as) or name)

    def secret_places(self) -> tuple[str, ...]:
        alike = [(self.homes[0][0], self.named.read_as)] if self.named and self.named.read_as else []
        return tuple(
            place for policies, name in (*self.homes, *alike) for place in policies.secret_places(name)
        )


def place(
    config: Config, policies: Mapping[str, Policies], source: str, name: str, found: Found
) -> Placement:
    own = (policies[source], name)
    if not found.via:
        return Placement((own,), None, found.named, found.real)
    roots = [
        (policies[other.name], prefix, os.path.realpath(location))
        for other in config.sources
        for prefix, location in {"": other.path, **other.places}.items()
    ]
    others = [
        (rules, (prefix + path[len(root) :]).lstrip("/") or os.path.basename(root))
        for path in dict.fromkeys([found.real, *found.via])
        for rules, prefix, root in roots
        if is_within(path, root)
    ]
    is_in_none = not any(is_within(found.real, root) for _, _, root in roots)
    return Placement((own, *others), Path(found.real) if is_in_none else None, found.named, found.real)
