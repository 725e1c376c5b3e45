"""The `gauge` rule: a measurement moving beside a clock."""

import re
from dataclasses import replace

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
from knowngood_filters.noise.rules import NoiseRule, accept, reason_from, refuse
from knowngood_filters.times import moment, number

MEGABYTE = 2**20
_WITH_UNIT = r"(\d{1,15}(?:\.\d+)?) ?(%|m?s|[kKMGT]i?B)"

_why_measured = reason_from(
    refuse("not a number", lambda f, _: not (f.numbers or f.is_first_number)),
    refuse("a setting", lambda f, _: is_bound(f) or is_under_settings(f) or f.context.settings),
    refuse("negative: nothing could be measured", lambda f, _: (number(f.new) or 0) < 0),
    refuse("about failures", lambda f, _: terms.FAILURE.is_in(_full_name(f))),
    refuse("an id", lambda f, _: terms.IDENTIFIER.is_in(_full_name(f))),
    refuse("no clock moved", lambda f, s: not s.beside(f, ticked)),
    accept("only ever measured", lambda f, _: _is_plain(f) and not is_among_settings(f)),
    accept("in a status record", lambda f, s: (_is_plain(f) or _may_be_measured(f)) and is_reported(f, s)),
)


GAUGE = NoiseRule(
    "gauge",
    accept("a measurement moved beside a clock ({})", lambda f, s: _why_measured(_without_unit(f), s)),
)


def _is_plain(field: Field) -> bool:
    return terms.GAUGE.is_in(_full_name(field)) or _is_timing(field)


def _may_be_measured(field: Field) -> bool:
    return terms.MEASURABLE.is_in(_full_name(field)) and not _looks_set(field)


def _is_timing(field: Field) -> bool:
    """Whether it is a measured time, like `avg_reply_ms`, or `last_run_ms` where that holds no clock."""
    is_time = moment(field.old) or moment(field.new)
    return terms.STATISTIC.is_in(field.name) and terms.SHORT_UNIT.ends(field.name) and not is_time


def _full_name(field: Field) -> str:
    """The field's name, with that of its map in front if it is a bare `used` or the like."""
    is_part = len(field.owners) > 1 and terms.GAUGE_PART.is_in(field.name)
    return f"{field.owner} {field.name}" if is_part else field.name


def _looks_set(field: Field) -> bool:
    """Whether it looks chosen rather than measured, like a size of 4096 or a `cache_duration`."""
    sizes = field.numbers or (number(field.new) or 0,)
    is_whole = all(isinstance(size, int) for size in sizes)
    is_first_size = field.is_first_number and not terms.SHORT_UNIT.ends(field.name)
    is_allotted = is_whole and (is_first_size or terms.GIGABYTES.ends(field.name))
    is_round = terms.RESOURCE.is_in(field.name) and all(map(_is_round, sizes))
    if is_allotted or is_round or may_be_switch(field):
        return True
    return not is_made_of(field.name, terms.MEASURABLE, terms.MEASURED_THING, terms.GAUGE_PART)


def _is_round(size: float) -> bool:
    """Whether a size is round. Measured memory comes in whole pages, but seldom in whole megabytes."""
    if isinstance(size, int) and size.bit_count() == 1:
        return True
    return bool(size) and size % (128 if size < MEGABYTE else MEGABYTE) == 0


def _without_unit(field: Field) -> Field:
    """The field with plain numbers for values such as `212 MB`, if both have the same unit."""
    was, now = (
        re.fullmatch(_WITH_UNIT, each) if isinstance(each, str) else None for each in (field.old, field.new)
    )
    return (
        replace(field, old=number(was[1]), new=number(now[1])) if was and now and was[2] == now[2] else field
    )
