"""The `counter` rule: tallies, usage and counts of failures, rising."""

from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import shows_work, ticked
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
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.noise.health import counts_failures, is_failing
from knowngood_filters.noise.rules import NoiseRule, accept, reason_from, refuse
from knowngood_filters.times import DAY, moment, parse_time

YEAR = 366 * DAY
_COUNTING = (terms.COUNT, terms.EVENT, terms.ACT, terms.TALLY, terms.WORK)
_SPENDING = (terms.SPENT, terms.LIMIT, terms.UNIT, terms.TODAY, *_COUNTING)
_NEVER_SPENT = (terms.MEASURABLE, terms.GAUGE, terms.LAST)

# Whether a field totals what work has consumed.
why_usage = reason_from(
    refuse("a limit", lambda f, _: terms.LIMIT.is_in(f.name) and not terms.SPENT.ends(f.name)),
    refuse("a bound or an id", lambda f, _: terms.BOUND.is_in(f.name) or terms.IDENTIFIER.is_in(f.name)),
    refuse("about failures", lambda f, _: _is_about_failures(f)),
    accept("named as spent", lambda f, _: _is_spent(f) and _is_plain_spending(f)),
    accept("spent, in a status record", lambda f, s: _is_spent(f) and _is_in_status(f, s)),
    refuse("spent, with no other evidence", lambda f, _: _is_spent(f)),
    refuse("a setting", lambda f, _: is_bound(f) or is_under_settings(f)),
    refuse("beside sampling settings", lambda f, _: any(map(terms.SAMPLING.is_all_of, f.neighbours))),
    accept("only a meter reports it", lambda f, _: terms.METERED.is_in(f.name)),
    accept("part of a usage total", lambda f, _: _is_in_usage(f) and terms.DIRECTION.is_all_of(f.name)),
    refuse("not named as usage", lambda f, _: not terms.USAGE.is_in(f.name)),
    accept("among statistics", lambda f, _: _is_in_usage(f)),
    accept("named as a total", lambda f, _: terms.COUNT.is_in(f.name) and not is_among_settings(f)),
    accept("beside other work", lambda f, s: terms.DIRECTION.is_in(f.name) and _is_beside_work(f, s)),
    accept("a cost in a status record", lambda f, s: _is_cost(f.name) and is_reported(f, s)),
)
# Whether a field counts things done, whichever way it moved.
why_tally = reason_from(
    refuse("a setting", lambda f, _: is_bound(f) or is_under_settings(f)),
    refuse("about failures", lambda f, _: _is_about_failures(f)),
    accept("named as only a tally is", lambda f, _: _is_named_tally(f) and _is_plain_tally(f)),
    accept("named and moving as a tally", lambda f, s: _is_named_tally(f) and _behaves_as_tally(f, s)),
    refuse("not named as a count", lambda f, _: not (_is_named_tally(f) or _may_be_tally(f))),
    accept("in a status record", is_reported),
    accept("among statistics", lambda f, _: _is_in_statistics(f)),
)
# Whether a number rose only because a failure went on. The first failure and the recovery are changes.
_why_failing = reason_from(
    refuse("did not rise from above zero", lambda f, _: not f.numbers or not 0 < f.numbers[0] < f.numbers[1]),
    refuse("a setting", lambda f, _: is_under_settings(f) or f.context.settings),
    refuse("a list item or a time", lambda f, _: _is_no_count(f)),
    refuse("no failure is seen", lambda f, s: not _is_seen_failing(f, s)),
    accept("a longer wait before the next try", lambda f, s: _is_back_off(f) and s.beside(f, _failed_again)),
    refuse("a bound", lambda f, _: is_bound(f)),
    accept("one more try", lambda f, s: _is_retrying(f, s)),
    accept("a count of failures, already above zero", lambda f, _: counts_failures(_full_name(f))),
)


FAILURE_COUNTER = NoiseRule("counter", accept("a failure went on ({})", _why_failing, "activity"))
COUNTER = NoiseRule(
    "counter",
    refuse("did not rise", lambda f, s: not rose(f) and not (f.is_first_number and s.beside(f, ticked))),
    refuse("may be a switch", lambda f, _: may_be_switch(f)),
    refuse("a list item or a time", lambda f, _: _is_no_count(f)),
    refuse("not yet spent", lambda f, _: terms.UNSPENT.is_in(f.name)),
    refuse("may be a threshold", lambda f, s: _may_be_threshold(f, s)),
    accept("usage rose ({})", why_usage, "activity"),
    accept("a tally rose ({})", lambda f, s: counts_time(f) and why_tally(f, s)),
    accept("a tally rose ({})", why_tally, "activity"),
)


def _counts_events(name: str) -> bool:
    return terms.COUNT.is_in(name) and (terms.EVENT.is_in(name) or terms.ACT.is_in(name))


def _is_named_tally(field: Field) -> bool:
    is_counted = _counts_events(field.name) and not is_among_settings(field)
    return is_counted or counts_time(field) or terms.STARTS.ends(field.name)


def _may_be_tally(field: Field) -> bool:
    """Whether the name counts something, which could also be a number to aim for."""
    name = field.name
    if terms.COUNT.is_all_of(name) and terms.PERIODIC.ends(field.owner) and not is_among_settings(field):
        return True
    is_event = terms.EVENT.ends(name) or (terms.EVENT.is_in(name) and terms.TODAY.ends(name))
    return _counts_events(name) or (is_event and not terms.LAST.is_in(name))


def _is_spent(field: Field) -> bool:
    return terms.SPENT.is_in(field.name) and not any(kind.is_in(field.name) for kind in _NEVER_SPENT)


def _is_plain_spending(field: Field) -> bool:
    return terms.USAGE.is_in(field.name) or is_made_of(field.name, *_SPENDING)


def _is_in_usage(field: Field) -> bool:
    return terms.STATISTICS.is_in(" ".join(field.owners[-2:]))


def _is_in_status(field: Field, scene: Scene) -> bool:
    return _is_in_usage(field) or terms.REPORT.ends(field.owner) or is_reported(field, scene)


def _is_beside_work(field: Field, scene: Scene) -> bool:
    return bool(scene.beside(field, _metered) or scene.beside(field, shows_work))


def _is_cost(name: str) -> bool:
    return terms.UNIT.is_in(name) and is_made_of(name, terms.USAGE, terms.UNIT, terms.TODAY)


def _is_retrying(field: Field, scene: Scene) -> bool:
    name = field.name
    if not terms.RETRY.is_in(name) or not (terms.COUNT.is_in(name) or terms.ATTEMPT.is_in(name)):
        return False
    return bool(scene.beside(field, shows_work)) and any(
        is_failing(record.new) for record in field.records[:1]
    )


def _full_name(field: Field) -> str:
    """The field's name, with that of its map in front if it is a bare `count`."""
    return f"{field.owner} {field.name}" if terms.COUNT.is_all_of(field.name) else field.name


def _may_be_threshold(field: Field, scene: Scene) -> bool:
    """Whether it may be a setting. In a settings file, a tally rises by one or with the program's clock."""
    if field.context.settings:
        return True
    if not is_in_settings_file(field) or counts_time(field) or terms.STARTS.ends(field.name):
        return False
    return not (_rose_by_one(field) or is_reported(field, scene) or _is_in_statistics(field))


def _is_seen_failing(field: Field, scene: Scene) -> bool:
    """Whether more than its name shows a count of failures. The name could be a circuit breaker's limit."""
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
    """Whether it is a list item, which is likelier an hour or a code, or else a time within a year."""
    if terms.AMOUNT.is_in(field.name) or terms.UPTIME.is_in(field.name):
        return field.is_item
    times = filter(None, map(parse_time, (field.old, field.new)))
    return field.is_item or any(abs(time - field.context.new_mtime) < YEAR for time in times)


def _behaves_as_tally(field: Field, scene: Scene) -> bool:
    """Whether its place or its movement shows a tally, where its name could be a setting's too."""
    is_dated = terms.COUNT.is_in(field.name) and scene.beside(field, ticked)
    return bool(
        _rose_by_one(field) or is_dated or terms.REPORT.ends(field.owner) or scene.beside(field, _is_pid)
    )


def _is_plain_tally(field: Field) -> bool:
    """Whether the name alone proves a tally. `request_count` does, and `history_message_count` doesn't."""
    name = field.name
    if terms.AMBIGUOUS.is_in(name):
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
