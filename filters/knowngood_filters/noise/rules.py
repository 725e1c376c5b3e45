"""The form of every built-in rule: ordered, named rows. The first that applies accepts or refuses."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from knowngood_filters.model import Skip, SkipClass

# It is given a field and its scene or, in a rule for text, a difference and its context.
Test = Callable[[Any, Any], object]


class RuleRow(NamedTuple):
    # What the receipt says. A `{}` in it is filled with what the test returned.
    why: str
    applies: Test
    # None refuses.
    skip_class: SkipClass | None


def accept(why: str, applies: Test, skip_class: SkipClass = "noise") -> RuleRow:
    return RuleRow(why, applies, skip_class)


def refuse(why: str, applies: Test) -> RuleRow:
    return RuleRow(why, applies, None)


class NoiseRule:
    """Some rows, under the name that their receipts carry."""

    def __init__(self, name: str, *rows: RuleRow) -> None:
        self.name, self.rows = name, rows

    def judge(self, subject: object, surroundings: object) -> Skip | None:
        """The skip that the deciding row allows. None if that row refuses, or if no row applies."""
        for row in self.rows:
            if found := row.applies(subject, surroundings):
                return Skip(row.skip_class, self.name, row.why.format(found)) if row.skip_class else None
        return None


def reason_from(*rows: RuleRow) -> Callable[[Any, Any], str | None]:
    """A test that is itself made of rows. It returns the `why` of the row that accepts."""
    rule = NoiseRule("", *rows)
    return lambda subject, surroundings: skip.why if (skip := rule.judge(subject, surroundings)) else None


def first_skip(rules: Iterable[NoiseRule], subject: object, surroundings: object) -> Skip | None:
    """The skip of the first rule that accepts. One rule's refusal does not bind the next."""
    return next(filter(None, (rule.judge(subject, surroundings) for rule in rules)), None)
