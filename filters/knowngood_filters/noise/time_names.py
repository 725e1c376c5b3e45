"""What kind of time a name stands for."""

from enum import Enum, auto
from functools import lru_cache

from knowngood_filters.noise import terms
from knowngood_filters.noise.field import Field
from knowngood_filters.times import number
from knowngood_filters.vocabulary import words


class Meaning(Enum):
    CLOCK = auto()  # noted each time something recurs
    OCCURRENCE = auto()  # observed too, but its first value is a change of state
    CREATION = auto()
    FAILURE = auto()
    CHOSEN = auto()  # a deadline, a plan, a decision, or no time at all
    UNKNOWN = auto()


def meaning_of(field: Field) -> Meaning:
    """What kind of time the field holds, by its own name or, where that says little, the names around it."""
    is_number = number(field.new) is not None
    own, inherited = _meaning(field.name, is_number), _meaning(field.owner, is_number)
    in_clock_map = terms.LAST.is_in(field.owner) and inherited is not Meaning.CHOSEN
    if own is Meaning.CHOSEN:
        is_part = terms.PLANNED.is_all_of(head(field.name)) or terms.PARTY.is_all_of(field.name)
        return Meaning.UNKNOWN if in_clock_map and is_part and inherited is Meaning.CLOCK else own
    if own is not Meaning.UNKNOWN and not terms.TIME_SUFFIX.is_all_of(head(field.name)):
        return own
    if inherited is Meaning.FAILURE or (in_clock_map and inherited is Meaning.CLOCK):
        return inherited
    if _holds_chosen_times(field, is_number):
        return Meaning.CHOSEN
    return own


@lru_cache(maxsize=4096)
def head(name: str) -> str:
    """A name without the words at its end that only say it is a time: `last_run_at_ms` is `last run`."""
    parts = list(words(name))
    while len(parts) > 1 and terms.TIME_SUFFIX.is_all_of(parts[-1]):
        parts.pop()
    return " ".join(parts)


def runs_once(field: Field) -> bool:
    """Whether the field's record says that it is a one-shot job."""
    return any(
        isinstance(value, str) and terms.KIND.ends(name) and terms.ONE_SHOT.is_all_of(value)
        for record in field.records[:1]
        if len(record.new) < 100
        for name, value in record.new.items()
    )


def _holds_chosen_times(field: Field, is_number: bool) -> bool:
    planning = (terms.DEADLINE, terms.PLANNED, terms.DECISION, terms.NEXT, terms.VERSION)
    counting = (terms.IDENTIFIER, terms.AMOUNT, terms.LIMIT)
    if any(kind.is_in(owner) for owner in field.owners for kind in planning):
        return True
    could_be_amount = is_number and not terms.TIME_WORD.is_in(field.name)
    return (could_be_amount and any(kind.ends(field.owner) for kind in counting)) or runs_once(field)


@lru_cache(maxsize=4096)
def _meaning(name: str, is_number: bool) -> Meaning:
    name = " ".join(words(name)).replace("since epoch", "epoch")
    stem, is_last = head(name), terms.LAST.is_in(name)
    if terms.DECISION.is_in(name) or terms.NEXT.is_in(name) or _names_no_time(name, is_number):
        return Meaning.CHOSEN
    if terms.FAILURE.is_in(name):
        return Meaning.FAILURE
    is_observed = terms.OBSERVED.ends(stem) or terms.EDITED.ends(stem) or terms.TODAY.is_in(name)
    # `expiry_checked_at` is a clock. In a compound word, any sign of a deadline wins.
    if terms.DEADLINE.ends(stem) or (terms.DEADLINE.is_in(name) and not (is_observed and name.isascii())):
        return Meaning.CHOSEN
    if terms.PREPOSITION.ends(stem):
        return Meaning.CHOSEN
    if is_observed:
        return Meaning.CLOCK
    if terms.VERSION.is_in(name) or (terms.PLANNED.is_in(name) and not is_last):
        return Meaning.CHOSEN
    if is_last or terms.EDITED.is_in(name):
        return Meaning.CLOCK
    if terms.CREATED.is_in(name):
        return Meaning.CREATION
    # An uptime that holds a time says when the process came up.
    return Meaning.OCCURRENCE if terms.OCCURRED.ends(stem) or terms.UPTIME.ends(name) else Meaning.UNKNOWN


def _names_no_time(name: str, is_number: bool) -> bool:
    if terms.TIME_WORD.ends(name) or (terms.TIME_WORD.is_in(name) and terms.TIME_SUFFIX.ends(name)):
        return False
    kinds = [terms.IDENTIFIER, terms.AMOUNT, terms.LIMIT] if is_number else [terms.IDENTIFIER]
    if is_number and terms.PARTY.ends(name):
        return True
    return any(kind.ends(name) if terms.LAST.is_in(name) else kind.is_in(name) for kind in kinds)
