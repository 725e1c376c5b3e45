"""The `counter` rule: tallies, usage and counts of failures, rising."""

from knowngood_filters.model import Skip
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import ticked, worked
from knowngood_filters.noise.evidence import (
    counts_time,
    is_among_settings,
    is_bound,
    is_in_settings_file,
    is_made_of,
    is_reported,
    is_under_settings,
    may_be_switch,
    rose,
)
from knowngood_filters.noise.field import Field
from knowngood_filters.noise.health import counts_failures, is_failing
from knowngood_filters.noise.scene import Scene
from knowngood_filters.times import DAY, moment, parse_time

YEAR = 366 * DAY
_COUNTING = (terms.COUNT, terms.EVENT, terms.ACT, terms.TALLY, terms.WORK)
_SPENDING = (terms.SPENT, terms.LIMIT, terms.UNIT, terms.TODAY, *_COUNTING)
_NEVER_SPENT = (terms.MEASURABLE, terms.GAUGE, terms.LAST)


def counter(field: Field, scene: Scene) -> Skip | None:
    if not rose(field) and not (field.is_first_number and scene.beside(field, ticked)):
        return None
    if may_be_switch(field) or _is_no_count(field) or terms.UNSPENT.is_in(field.name):
        return None
    if _may_be_threshold(field, scene):
        return None
    if is_usage(field, scene):
        return Skip("activity", "counter", "usage rose")
    if not is_tally(field, scene):
        return None
    return Skip("noise" if counts_time(field) else "activity", "counter", "a tally rose")


def failure_count(field: Field, scene: Scene) -> Skip | None:
    """The first failure and the recovery are changes. What lies between them is more of the same."""
    numbers = field.numbers
    if not numbers or not 0 < numbers[0] < numbers[1] or is_under_settings(field) or _is_no_count(field):
        return None
    if field.context.settings or not _is_seen_failing(field, scene):
        return None
    if _is_back_off(field) and scene.beside(field, _failed_again):
        return Skip("activity", "counter", "a failing job waits longer before its next try")
    if is_bound(field):
        return None
    is_retrying = (
        terms.RETRY.is_in(field.name)
        and (terms.COUNT.is_in(field.name) or "attempt" in field.name.lower())
        and scene.beside(field, worked)
        and any(is_failing(record.new) for record in field.records[:1])
    )
    name = f"{field.owner} {field.name}" if terms.COUNT.is_all_of(field.name) else field.name
    if is_retrying or counts_failures(name):
        return Skip("activity", "counter", "a count of failures, already above zero, rose")
    return None


def is_tally(field: Field, scene: Scene) -> bool:
    """Whether the field counts things done, whichever way it moved."""
    name = field.name
    if is_bound(field) or is_under_settings(field) or _is_about_failures(field):
        return False
    is_counted = terms.COUNT.is_in(name) and (terms.EVENT.is_in(name) or terms.ACT.is_in(name))
    is_outside_settings = not is_among_settings(field)
    is_named = counts_time(field) or terms.STARTS.ends(name) or (is_counted and is_outside_settings)
    if is_named and (_is_plain_tally(field) or _is_borne_out(field, scene)):
        return True
    is_beat = is_outside_settings and terms.COUNT.is_all_of(name) and terms.PERIODIC.ends(field.owner)
    is_today = terms.EVENT.is_in(name) and terms.TODAY.ends(name)
    is_event = (terms.EVENT.ends(name) or is_today) and not terms.LAST.is_in(name)
    is_doubtful = is_named or is_counted or is_beat or is_event
    return is_doubtful and (is_reported(field, scene) or _is_in_statistics(field))


def is_usage(field: Field, scene: Scene) -> bool:
    """Whether the field totals what work has consumed."""
    name, in_usage = field.name, terms.STATISTICS.is_in(" ".join(field.owners[-2:]))
    if terms.LIMIT.is_in(name) and not terms.SPENT.ends(name):
        return False
    if terms.BOUND.is_in(name) or terms.IDENTIFIER.is_in(name) or _is_about_failures(field):
        return False
    if terms.SPENT.is_in(name) and not any(kind.is_in(name) for kind in _NEVER_SPENT):
        is_plain = terms.USAGE.is_in(name) or is_made_of(name, *_SPENDING)
        return is_plain or in_usage or terms.REPORT.ends(field.owner) or is_reported(field, scene)
    if is_bound(field) or is_under_settings(field) or any(map(terms.SAMPLING.is_all_of, field.neighbours)):
        return False
    if terms.METERED.is_in(name) or (in_usage and terms.DIRECTION.is_all_of(name)):
        return True
    is_total = terms.COUNT.is_in(name) and not is_among_settings(field)
    is_witnessed = terms.DIRECTION.is_in(name) and (
        scene.beside(field, _metered) or scene.beside(field, worked)
    )
    is_cost = terms.UNIT.is_in(name) and is_made_of(name, terms.USAGE, terms.UNIT, terms.TODAY)
    is_reported_cost = is_cost and is_reported(field, scene)
    return terms.USAGE.is_in(name) and bool(in_usage or is_total or is_witnessed or is_reported_cost)


def _may_be_threshold(field: Field, scene: Scene) -> bool:
    """In a file of settings, a tally must move as one: by one, or with the program's own clock."""
    if field.context.settings:
        return True
    if not is_in_settings_file(field) or counts_time(field) or terms.STARTS.ends(field.name):
        return False
    return not (_rose_by_one(field) or is_reported(field, scene) or _is_in_statistics(field))


def _is_seen_failing(field: Field, scene: Scene) -> bool:
    """Whether more than its name says that a number counts failures. A breaker trips at such a number."""
    if is_reported(field, scene):
        return True
    if is_among_settings(field):
        return False
    records = (record.new for record in field.records[:1])
    texts = {name: value for record in records for name, value in record.items() if isinstance(value, str)}
    is_status = any(terms.REPORT.ends(owner) for owner in field.owners) or not field.owners
    return is_status or is_failing(texts) or bool(_rose_by_one(field) and scene.beside(field, _failed_at))


def _failed_at(field: Field) -> bool:
    return ticked(field) or (terms.FAILURE.is_in(field.name) and moment(field.new) is not None)


def _rose_by_one(field: Field) -> bool:
    return field.numbers is not None and field.numbers[1] - field.numbers[0] == 1


def _is_no_count(field: Field) -> bool:
    """A list holds hours or codes sooner than tallies, and an epoch rises as a tally does."""
    if terms.AMOUNT.is_in(field.name) or terms.UPTIME.is_in(field.name):
        return field.is_item
    times = filter(None, map(parse_time, (field.old, field.new)))
    return field.is_item or any(abs(time - field.context.new_mtime) < YEAR for time in times)


def _is_borne_out(field: Field, scene: Scene) -> bool:
    """Whether a name that could be a setting's too stands or moves as a tally does."""
    is_dated = terms.COUNT.is_in(field.name) and scene.beside(field, ticked)
    return bool(
        _rose_by_one(field) or is_dated or terms.REPORT.ends(field.owner) or scene.beside(field, _is_pid)
    )


def _is_plain_tally(field: Field) -> bool:
    """Whether the name needs no witness. One word more, as in `history_message_count`, can make a setting."""
    name = field.name
    if terms.TWO_FACED.is_in(name):
        return False
    if terms.TALLY.ends(name):
        return not is_among_settings(field)
    return counts_time(field) or terms.STARTS.ends(name) or is_made_of(name, *_COUNTING)


def _is_back_off(field: Field) -> bool:
    return terms.BACK_OFF.is_in(field.name) and is_made_of(field.name, terms.BACK_OFF, terms.UNIT)


def _failed_again(field: Field) -> bool:
    return rose(field) and counts_failures(field.name)


def _metered(field: Field) -> bool:
    return rose(field) and terms.METERED.is_in(field.name)


def _is_about_failures(field: Field) -> bool:
    return any(terms.FAILURE.is_in(name) or terms.RETRY.is_in(name) for name in (field.name, field.owner))


def _is_in_statistics(field: Field) -> bool:
    return any(terms.STATISTICS.ends(owner) for owner in field.owners[-2:]) or not field.owners


def _is_pid(field: Field) -> bool:
    return terms.PID.ends(field.name)
