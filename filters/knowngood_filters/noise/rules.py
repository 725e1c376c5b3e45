"""Ordered, named rules that accept or refuse a field. The first that applies decides."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from knowngood_filters.noise.field import Field
from knowngood_filters.noise.scene import Scene

Test = Callable[[Field, Scene], object]


class NoiseRule(NamedTuple):
    name: str
    accepts: bool
    applies: Test


def accept(name: str, applies: Test) -> NoiseRule:
    return NoiseRule(name, True, applies)


def refuse(name: str, applies: Test) -> NoiseRule:
    return NoiseRule(name, False, applies)


def accepted_by(rules: Iterable[NoiseRule], field: Field, scene: Scene) -> str | None:
    """The name of the deciding rule, for the receipt. None if it refuses, or if no rule applies."""
    rule = next((rule for rule in rules if rule.applies(field, scene)), None)
    return rule.name if rule and rule.accepts else None
