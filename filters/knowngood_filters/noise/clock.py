"""The `clock` rule: an observed time moving forward, judged against the file's own mtime."""

from knowngood_filters.model import Context
from knowngood_filters.noise import terms
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.noise.health import is_failing
from knowngood_filters.noise.rules import NoiseRule, accept
from knowngood_filters.noise.time_names import Meaning, head, meaning_of
from knowngood_filters.times import DAY, HOUR, MINUTE, ParsedTime, describe_span, moment, number, steps

# A time is read a moment before its file is written, and some file systems round an mtime down.
SLACK = 5
# A clock that is known by name may be another machine's.
SKEW = 2 * MINUTE
# From reading the time to saving the file that holds it.
LONGEST_WRITE = 30
WIDEST_ZONE = 14 * HOUR
UNSET = (None, "", 0, "0", "never")


CLOCK = NoiseRule(
    "clock",
    accept("a clock moved forward {}", lambda f, _: (step := advance(f)) and describe_span(step)),
    accept("a clock was set for the first time", lambda f, _: is_first_reading(f)),
    accept("the fraction of a second moved with its clock", lambda f, s: _is_fraction(f, s)),
    accept("a monotonic clock moved forward", lambda f, _: _is_monotonic(f)),
    accept("a record was saved again, and its time of creation with it", lambda f, s: _is_saved_again(f, s)),
    accept("what was already failing failed again", lambda f, _: _is_repeated_failure(f), "activity"),
)


def ticked(field: Field) -> bool:
    """Whether the field is a clock that moved forward or was first set."""
    return advance(field) is not None or is_first_reading(field)


def shows_work(field: Field) -> bool:
    """Whether the field is a clock that moved, and that a person's edit would not have moved."""
    return ticked(field) and not terms.EDITED.is_in(field.name)


def advance(field: Field) -> float | None:
    """How many seconds an observed time moved forward. None for anything else."""
    new = moment(field.new)
    old = new and moment(field.old)
    if not old or not new:
        return None
    meaning = meaning_of(field)
    # A bare date long past is a version or a pin, such as `as_of`, sooner than something observed.
    is_pin = new.grain == DAY and max(new.readings.values()) < field.context.old_mtime - 2 * DAY
    if meaning is Meaning.CLOCK and _is_surely_a_time(field) and not is_pin:
        return _forward_to_the_past(old, new, field.context)
    if meaning in (Meaning.CLOCK, Meaning.OCCURRENCE):
        return landed_between_writes(old, new, field.context)
    if meaning is Meaning.UNKNOWN and not any(map(terms.SETTINGS.is_in, field.owners[:1])):
        return followed_writes(old, new, field.context)
    return None


def is_first_reading(field: Field) -> bool:
    new = moment(field.new)
    if not new or field.old is False or field.old not in UNSET or meaning_of(field) is not Meaning.CLOCK:
        return False
    return any(_is_between_writes(now, new.grain, field.context, SKEW) for now in new.readings.values())


def landed_between_writes(old: ParsedTime, new: ParsedTime, context: Context) -> float | None:
    """The step forward, if it ends between the two mtimes."""
    for was, now in steps(old, new):
        if was < now and _is_between_writes(now, new.grain, context, SLACK):
            return now - was
    return None


def followed_writes(old: ParsedTime, new: ParsedTime, context: Context) -> float | None:
    """The step forward, if each version holds the moment of its own writing.

    This is the test for a time whose name says nothing. A deadline moved to just now passes on one side only.
    """
    if context.settings or new.grain >= DAY:
        return None
    for was, now in steps(old, new):
        lags = (context.old_mtime - was, context.new_mtime - now)
        if was < now and all(-SLACK <= lag <= LONGEST_WRITE + new.grain for lag in lags):
            return now - was
    return None


def _is_fraction(field: Field, scene: Scene) -> bool:
    """Whether it holds a clock's nanoseconds. Protobuf and Rust write them apart from the seconds."""
    if not terms.FRACTION.is_all_of(field.name) or not field.numbers:
        return False
    return any(each.owners == field.owners for each in scene.beside(field, ticked))


def _is_monotonic(field: Field) -> bool:
    numbers = field.numbers
    return bool(numbers and numbers[0] < numbers[1] and terms.MONOTONIC.ends(head(field.name)))


def _is_saved_again(field: Field, scene: Scene) -> bool:
    """Whether a time of creation moved with a clock, as in stores that replace a record on each save."""
    return bool(_landed(field) and meaning_of(field) is Meaning.CREATION and scene.beside(field, ticked))


def _is_repeated_failure(field: Field) -> bool:
    if _landed(field) is None or meaning_of(field) is not Meaning.FAILURE:
        return False
    return any(is_failing(record.old) and is_failing(record.new) for record in field.records[:2])


def _landed(field: Field) -> float | None:
    old, new = moment(field.old), moment(field.new)
    return landed_between_writes(old, new, field.context) if old and new else None


def _is_between_writes(seconds: float, grain: int, context: Context, slack: float) -> bool:
    return context.old_mtime - slack - grain <= seconds <= context.new_mtime + slack


def _forward_to_the_past(old: ParsedTime, new: ParsedTime, context: Context) -> float | None:
    for was, now in steps(old, new):
        lead = now - context.new_mtime
        # A time with no zone, written east of here, runs ahead of both mtimes alike.
        is_east = not new.has_zone and lead <= WIDEST_ZONE and abs(lead - (was - context.old_mtime)) <= SKEW
        if was < now and (lead <= SKEW or is_east):
            return now - was
    return None


def _is_surely_a_time(field: Field) -> bool:
    """Whether the name rules out an id that looks like an epoch, as `last_sender` could hold."""
    if number(field.new) is None or terms.TIME_WORD.is_in(field.name):
        return True
    return any(kind.ends(head(field.name)) for kind in (terms.OBSERVED, terms.EDITED, terms.PERIODIC))
