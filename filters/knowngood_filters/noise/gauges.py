"""The `gauge` rule: a measurement moving beside a clock."""

from dataclasses import replace

from knowngood_filters.model import Skip
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import ticked
from knowngood_filters.noise.evidence import (
    is_among_settings,
    is_bound,
    is_made_of,
    is_reported,
    is_under_settings,
    may_be_switch,
)
from knowngood_filters.noise.field import Field
from knowngood_filters.noise.quantities import measures
from knowngood_filters.noise.scene import Scene
from knowngood_filters.times import moment, number

MEGABYTE = 2**20


def gauge(field: Field, scene: Scene) -> Skip | None:
    old, new = measures(field.old, field.new)
    field = replace(field, old=old, new=new)
    if not (field.numbers or field.is_first_number) or is_bound(field) or is_under_settings(field):
        return None
    if field.context.settings:
        return None
    if (number(new) or 0) < 0:
        return None  # the usual sign that nothing could be measured
    name = f"{field.owner} {field.name}" if _is_part_of_gauge(field) else field.name
    if terms.FAILURE.is_in(name) or terms.IDENTIFIER.is_in(name) or not scene.beside(field, ticked):
        return None
    is_plain = terms.GAUGE.is_in(name) or _is_timing(field)
    is_doubtful = is_plain or (terms.MEASURABLE.is_in(name) and not _looks_set(field))
    is_measured = (is_plain and not is_among_settings(field)) or (is_doubtful and is_reported(field, scene))
    return Skip("noise", "gauge", "a measurement moved beside a clock") if is_measured else None


def _is_timing(field: Field) -> bool:
    """`avg_reply_ms` is one. So is `last_run_ms`, unless it holds a clock."""
    is_time = moment(field.old) or moment(field.new)
    return terms.STATISTIC.is_in(field.name) and terms.SHORT_UNIT.ends(field.name) and not is_time


def _is_part_of_gauge(field: Field) -> bool:
    return len(field.owners) > 1 and terms.GAUGE_PART.is_in(field.name)


def _looks_set(field: Field) -> bool:
    """Sizes such as 4 and 4096, and a `cache_duration`, are chosen rather than measured."""
    sizes = field.numbers or (number(field.new) or 0,)
    is_whole = all(isinstance(size, int) for size in sizes)
    is_first_size = field.is_first_number and not terms.SHORT_UNIT.ends(field.name)
    is_allotted = is_whole and (is_first_size or terms.GIGABYTES.ends(field.name))
    is_round = terms.RESOURCE.is_in(field.name) and all(map(_is_round, sizes))
    if is_allotted or is_round or may_be_switch(field):
        return True
    return not is_made_of(field.name, terms.MEASURABLE, terms.MEASURED_THING, terms.GAUGE_PART)


def _is_round(size: float) -> bool:
    """Memory that is measured in bytes comes in whole pages, but seldom in whole megabytes."""
    if isinstance(size, int) and size.bit_count() == 1:
        return True
    return bool(size) and size % (128 if size < MEGABYTE else MEGABYTE) == 0
