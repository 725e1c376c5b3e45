"""The `clock` rule: an observed time moving forward, judged against the file's own mtime."""

from knowngood_filters.model import Context, Skip
from knowngood_filters.noise import terms
from knowngood_filters.noise.field import Field
from knowngood_filters.noise.health import is_failing
from knowngood_filters.noise.scene import Scene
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


def clock(field: Field, scene: Scene) -> Skip | None:
    if (seconds := advance(field)) is not None:
        return Skip("noise", "clock", f"a clock moved forward {describe_span(seconds)}")
    if is_first_reading(field):
        return Skip("noise", "clock", "a clock was set for the first time")
    return None


def rewritten_record(field: Field, scene: Scene) -> Skip | None:
    """Some stores replace a record on each save, and so its time of creation."""
    if _landed(field) is None or meaning_of(field) is not Meaning.CREATION or not scene.beside(field, ticked):
        return None
    return Skip("noise", "clock", "a record was saved again, and its time of creation with it")


def repeated_failure(field: Field, scene: Scene) -> Skip | None:
    if _landed(field) is None or meaning_of(field) is not Meaning.FAILURE:
        return None
    if not any(is_failing(record.old) and is_failing(record.new) for record in field.records[:2]):
        return None
    return Skip("activity", "clock", "what was already failing failed again")


def fraction_of_a_second(field: Field, scene: Scene) -> Skip | None:
    """Protobuf and Rust write a time as two numbers: its seconds, and the nanoseconds beyond them."""
    if not terms.FRACTION.is_all_of(field.name) or not field.numbers:
        return None
    if any(each.owners == field.owners for each in scene.beside(field, ticked)):
        return Skip("noise", "clock", "the fraction of a second moved with its clock")
    return None


def monotonic_clock(field: Field, scene: Scene) -> Skip | None:
    numbers = field.numbers
    if numbers and numbers[0] < numbers[1] and terms.MONOTONIC.ends(head(field.name)):
        return Skip("noise", "clock", "a monotonic clock moved forward")
    return None


def ticked(field: Field) -> bool:
    """Whether the field is a clock that moved forward or was first set."""
    return advance(field) is not None or is_first_reading(field)


def worked(field: Field) -> bool:
    """Whether it is a clock that a person's edit would not have moved."""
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
    """The step forward of a time with no telling name, if each version holds the moment of its own writing.

    A deadline that is moved to just now shows that on one side only.
    """
    if context.settings or new.grain >= DAY:
        return None
    for was, now in steps(old, new):
        lags = (context.old_mtime - was, context.new_mtime - now)
        if was < now and all(-SLACK <= lag <= LONGEST_WRITE + new.grain for lag in lags):
            return now - was
    return None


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
    """`last_sender` can hold an id with ten digits, so a number needs more of a name than `last`."""
    if number(field.new) is None or terms.TIME_WORD.is_in(field.name):
        return True
    return any(kind.ends(head(field.name)) for kind in (terms.OBSERVED, terms.EDITED, terms.PERIODIC))
