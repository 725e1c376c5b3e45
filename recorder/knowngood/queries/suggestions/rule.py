"""A user's noise rule, and its replay over recorded changes."""

from collections.abc import Iterable
from dataclasses import dataclass

from knowngood.config.policy.resolve import Policies
from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood.model.policy import FileKeyRule
from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood.queries.targets import Target
from knowngood_filters.model import Difference, KeyRule
from knowngood_filters.noise.key_rules import deciding_rule
from knowngood_filters.pointer import parse_key

# A change, with the number of its snapshot.
Numbered = tuple[int, Change]


@dataclass(frozen=True)
class Condition:
    """Its fields are named as in the config and on the command line."""

    min: float | None = None
    max: float | None = None
    pattern: str | None = None
    rising: bool | None = None

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class ProposedRule:
    path: str
    # A pointer whose segments are globs.
    key: str
    why: str
    condition: Condition

    @property
    def address(self) -> str:
        return str(Address.of(self.path, self.key))

    def to_json(self) -> Json:
        """As the config holds it."""
        match = Target(self.path, None, exists=True).match
        return {"match": match, "key": self.key, **self.condition.to_json(), "why": self.why}

    def arguments(self) -> list[str]:
        """Of the command that adds it."""
        flags = [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in self.condition.to_json().items()
        ]
        return ["noise", "add", self.address, *flags, "--why", self.why]

    def hidden(self, changes: Iterable[Numbered], policies: Policies) -> list[Numbered]:
        """Of its file's changes, those that the classifier leaves to it. Only the user's `signal` wins."""
        [added] = FileKeyRule.from_table(self.to_json(), "noise").rules
        in_force = policies.key_rules(split_path(self.path)[1])
        rules = [*(rule for rule in in_force if (rule.origin, rule.verdict) == ("user", "signal")), added]
        return [
            (number, change)
            for number, change in changes
            if is_classified(change) and deciding_rule(_difference(change), rules) is added
        ]


def is_classified(change: Change) -> bool:
    """Whether rules have a say in it. They have none when a whole file comes, goes or breaks."""
    is_hunk = change.line is not None and change.category != "health"
    return change.aspect == "content" and (bool(change.key) or is_hunk)


def ruling(change: Change, policies: Policies) -> KeyRule | None:
    """The rule that would decide it today."""
    return deciding_rule(_difference(change), policies.key_rules(split_path(change.path)[1]))


def _difference(change: Change) -> Difference:
    return Difference(parse_key(change.key), change.kind, change.old, change.new, change.line, change.item)
