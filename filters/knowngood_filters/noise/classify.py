"""Decides which differences need no snapshot. What no rule accepts is meaningful."""

from collections.abc import Callable, Sequence

from knowngood_filters.model import Context, Difference, Skip
from knowngood_filters.noise.clock import (
    clock,
    fraction_of_a_second,
    monotonic_clock,
    repeated_failure,
    rewritten_record,
)
from knowngood_filters.noise.counters import counter, failure_count
from knowngood_filters.noise.field import Field, field_of
from knowngood_filters.noise.formatting import same_json, same_prose
from knowngood_filters.noise.gauges import gauge
from knowngood_filters.noise.key_rules import deciding_rule
from knowngood_filters.noise.lines import status_fields
from knowngood_filters.noise.next_tick import next_tick
from knowngood_filters.noise.restart import lease_renewal, restart
from knowngood_filters.noise.scene import Scene
from knowngood_filters.noise.stamp_line import stamp_line
from knowngood_filters.noise.token_refresh import token_refresh

# Rules for one value, which may ask what else moved in its record. The first to accept gives the receipt.
FIELD_RULES: tuple[Callable[[Field, Scene], Skip | None], ...] = (
    token_refresh,
    clock,
    fraction_of_a_second,
    monotonic_clock,
    rewritten_record,
    repeated_failure,
    next_tick,
    lease_renewal,
    failure_count,
    counter,
    gauge,
    restart,
)
# Rules for a hunk or a text as a whole.
TEXT_RULES: tuple[Callable[[Difference, Context], Skip | None], ...] = (stamp_line, same_prose)
SCHEMA = ("sqlite_schema",)


def classify(differences: Sequence[Difference], context: Context) -> list[Skip | None]:
    """For each of one file's differences, the proof that it can be skipped, or None."""
    fields = [_fields(difference, context) for difference in differences]
    scene = Scene(field for each in fields for field in each)
    return [_judge(*each, scene, context) for each in zip(differences, fields, strict=True)]


def _fields(difference: Difference, context: Context) -> list[Field]:
    return [field_of(difference, context)] if difference.line is None else status_fields(difference, context)


def _judge(difference: Difference, fields: list[Field], scene: Scene, context: Context) -> Skip | None:
    if not context.code and (skip := same_json(difference)):
        return skip
    rule = deciding_rule(difference, context.rules)
    if rule and rule.verdict != "judge":
        return None if rule.verdict == "signal" else Skip(rule.verdict, rule.origin, rule.why)
    if context.code or (context.database and difference.key[:1] == SCHEMA):
        return None
    skips = [next(filter(None, (accept(field, scene) for accept in FIELD_RULES)), None) for field in fields]
    if skips and all(skips):
        return skips[0]
    return next(filter(None, (accept(difference, context) for accept in TEXT_RULES)), None)
