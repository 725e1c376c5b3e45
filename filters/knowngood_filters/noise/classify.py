"""Decides which differences need no snapshot. What no rule accepts is meaningful."""

from collections.abc import Sequence

from knowngood_filters.model import Context, Difference, Skip
from knowngood_filters.noise.clock import CLOCK
from knowngood_filters.noise.counters import COUNTER, FAILURE_COUNTER
from knowngood_filters.noise.field import Field, Scene, field_of
from knowngood_filters.noise.formatting import SAME_JSON, SAME_PROSE
from knowngood_filters.noise.gauges import GAUGE
from knowngood_filters.noise.key_rules import deciding_rule
from knowngood_filters.noise.lines import status_fields
from knowngood_filters.noise.next_tick import NEXT_TICK
from knowngood_filters.noise.restart import LEASE, RESTART
from knowngood_filters.noise.rules import first_skip
from knowngood_filters.noise.stamp_line import STAMP_LINE
from knowngood_filters.noise.token_refresh import TOKEN_REFRESH

# Rules for one value, which may ask what else moved in its record. The first to accept gives the receipt.
FIELD_RULES = (TOKEN_REFRESH, CLOCK, NEXT_TICK, LEASE, FAILURE_COUNTER, COUNTER, GAUGE, RESTART)
# Rules for a hunk or a text as a whole.
TEXT_RULES = (STAMP_LINE, SAME_PROSE)
SCHEMA = ("sqlite_schema",)


def classify(differences: Sequence[Difference], context: Context) -> list[Skip | None]:
    """For each of one file's differences, the proof that it can be skipped, or None."""
    fields = [_fields(difference, context) for difference in differences]
    scene = Scene(field for each in fields for field in each)
    return [_judge(*each, scene, context) for each in zip(differences, fields, strict=True)]


def _fields(difference: Difference, context: Context) -> list[Field]:
    return [field_of(difference, context)] if difference.line is None else status_fields(difference, context)


def _judge(difference: Difference, fields: list[Field], scene: Scene, context: Context) -> Skip | None:
    if skip := SAME_JSON.judge(difference, context):
        return skip
    rule = deciding_rule(difference, context.rules)
    if rule and rule.verdict != "judge":
        return None if rule.verdict == "signal" else Skip(rule.verdict, rule.origin, rule.why)
    if context.code or (context.database and difference.key[:1] == SCHEMA):
        return None
    skips = [first_skip(FIELD_RULES, field, scene) for field in fields]
    if skips and all(skips):
        return skips[0]
    return first_skip(TEXT_RULES, difference, context)
