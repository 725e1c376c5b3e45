"""Tests that tell a number which a program keeps from one that someone set."""

from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import shows_work, ticked
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.times import number
from knowngood_filters.vocabulary import Terms, words


def is_bound(field: Field) -> bool:
    name = field.name
    if any(kind.is_in(name) for kind in (terms.LIMIT, terms.VERSION, terms.DEADLINE, terms.NEXT)):
        return True
    if terms.BOUND.is_in(name.lower().removesuffix("min") if terms.UPTIME.is_in(name) else name):
        return True
    return any(terms.LIMIT.is_in(owner) for owner in field.owners[-2:])


def is_under_settings(field: Field) -> bool:
    # The file's name doesn't count here: programs keep their tallies in `config.json` too.
    return len(field.owners) > 1 and terms.SETTINGS.ends(field.owner)


def is_among_settings(field: Field) -> bool:
    return any(map(terms.SETTINGS.is_in, field.owners))


def is_in_settings_file(field: Field) -> bool:
    return any(map(terms.SETTINGS.is_in, field.owners[:1]))


def is_reported(field: Field, scene: Scene) -> bool:
    """Whether the program wrote this record about its own work. `updated_at` alone is no proof of that."""
    if scene.beside(field, shows_work) or any(
        each is not field for each in scene.beside(field, _time_passed)
    ):
        return True
    return bool(scene.beside(field, ticked)) and any(terms.REPORT.ends(owner) for owner in field.owners)


def rose(field: Field) -> bool:
    numbers = field.numbers
    return numbers is not None and 0 <= numbers[0] < numbers[1]


def counts_time(field: Field) -> bool:
    name = field.name
    is_tick = terms.TALLY.ends(name) or (terms.TALLY.is_in(name) and terms.COUNT.is_in(name))
    return is_tick or terms.UPTIME.is_in(name)


def may_be_switch(field: Field) -> bool:
    """Whether it went from 0 to 1 under a name that may be a flag's, such as `SEND_HEARTBEATS`."""
    if number(field.old) or number(field.new) != 1 or isinstance(field.new, float):
        return False
    is_with_totals = (terms.STATISTICS.ends(field.owner) and terms.EVENT.is_all_of(field.name)) or (
        terms.SCHEDULE.is_all_of(field.owner) and terms.COUNTED_IN_SCHEDULE.is_all_of(field.name)
    )
    return not (is_with_totals or _names_a_quantity(field.name))


def _names_a_quantity(name: str) -> bool:
    """Whether the name is like `completed_runs` or `uptime_s`. A flag's name starts with a verb."""
    if terms.COUNT.is_in(name) or terms.UNIT.ends(name):
        return True
    *qualifiers, last = words(name) or ("",)
    lead = next((word for word in qualifiers if not _only_qualifies(word)), last)
    is_numbered = terms.PERIODIC.is_all_of(lead) and terms.TALLY.is_all_of(last)
    return _is_plural(lead) or is_numbered or is_made_of(lead, terms.TALLY, terms.AMBIGUOUS, terms.UPTIME)


def _only_qualifies(word: str) -> bool:
    is_known = is_made_of(word, terms.WORK, terms.PROCESS, terms.DIRECTION)
    return word == "num" or word.endswith("ed") or (is_known and not _is_plural(word))


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and word not in terms.NOT_PLURAL


def is_made_of(name: str, *kinds: Terms) -> bool:
    parts = (word for word in words(name) if not word.isdigit())
    return all(any(kind.is_all_of(word) for kind in kinds) for word in parts)


def _time_passed(field: Field) -> bool:
    return rose(field) and counts_time(field)
