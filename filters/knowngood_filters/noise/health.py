"""Whether a record shows something failing."""

from knowngood_filters.model import Value
from knowngood_filters.noise import terms
from knowngood_filters.times import moment, number
from knowngood_filters.vocabulary import words


def is_failing(record: dict[str, Value]) -> bool:
    return any(_shows_failure(name, value) for name, value in record.items())


def counts_failures(name: str) -> bool:
    """Whether a number under this name counts failures, and is neither a code nor a bound."""
    if terms.LIMIT.is_in(name) or terms.BOUND.is_in(name) or terms.IDENTIFIER.is_in(name):
        return False
    is_count = terms.COUNT.is_in(name) or terms.FAILURE_COUNT.is_in(name)
    return is_count and terms.FAILURE.is_in(name) and not terms.UNIT.ends(name)


def _shows_failure(name: str, value: Value) -> bool:
    if moment(value):
        return False
    if (count := number(value)) is not None:
        return count > 0 and counts_failures(name) and not terms.TOTAL.is_in(name)
    if not value or not isinstance(value, str) or value.lower() in terms.NOTHING_WRONG:
        return False
    if terms.OUTCOME.ends(name):
        return len(value) < 40 and terms.FAILURE.is_in(value)
    return terms.FAILURE.ends(name.removesuffix("_message")) and "on" not in words(name)
