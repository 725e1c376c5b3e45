"""The `restart` and `lease` rules: the values that a process makes anew when it starts or renews a lock."""

import re

from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import advance, landed_between_writes, shows_work, ticked
from knowngood_filters.noise.counters import why_tally, why_usage
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.noise.rules import NoiseRule, accept, refuse
from knowngood_filters.noise.time_names import head
from knowngood_filters.secrets.placeholder import is_placeholder
from knowngood_filters.times import HOUR, moment, number, steps

LARGEST_PID = 2**22
LONGEST_LEASE = HOUR
# A UUID or a long hex string, or the pid that ends `host:1234`.
_RANDOM_PART = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,}|(?<=[:@-])[0-9]{3,7}$", re.I)


RESTART = NoiseRule(
    "restart",
    accept("a process has a new pid", lambda f, _: _is_new_pid(f), "activity"),
    accept("a lease was taken again", lambda f, _: _is_new_lease(f), "activity"),
    accept("the latest run has an id of its own", lambda f, s: _is_last_run_id(f, s), "activity"),
    refuse("nothing shows a restart", lambda f, s: not _is_after_restart(f, s)),
    accept("a tally started again with its process", lambda f, s: _starts_again(f, s), "activity"),
    accept("a process started again", lambda f, _: _is_new_start(f) or _is_new_instance(f), "activity"),
)
LEASE = NoiseRule(
    "lease",
    refuse("not a lease that was extended by a little", lambda f, _: not _is_short_lease(f)),
    accept(
        "a short lease was renewed with its heartbeat",
        lambda f, s: s.beside(f, ticked) or s.beside(f, _shows_restart),
    ),
)


def _is_short_lease(field: Field) -> bool:
    old, new = moment(field.old), moment(field.new)
    if not old or not new or not terms.EXPIRY.is_in(field.name) or not _is_in_lease(field):
        return False
    return any(was < now <= field.context.new_mtime + LONGEST_LEASE for was, now in steps(old, new))


def _is_new_pid(field: Field) -> bool:
    is_lock_file = not field.owners and terms.LEASE.ends(field.name)
    if not (terms.PID.ends(field.name) or is_lock_file) or terms.LIMIT.is_in(field.name):
        return False
    if any(terms.VENDOR.is_all_of(name) for name in field.neighbours):
        return False
    return all(isinstance(pid, int) and 0 < pid <= LARGEST_PID for pid in field.numbers or (0,))


def _is_new_lease(field: Field) -> bool:
    is_holder = terms.HOLDER.ends(field.name) and _is_in_lease(field) and not terms.GRANT.is_in(field.name)
    return (is_holder or terms.BOOT.ends(field.name)) and _has_new_random_part(field)


def _is_new_instance(field: Field) -> bool:
    return terms.INCARNATION.ends(field.name) and _has_new_random_part(field)


def _is_last_run_id(field: Field, scene: Scene) -> bool:
    return terms.LAST.is_in(field.name) and _is_new_instance(field) and bool(scene.beside(field, shows_work))


def _is_after_restart(field: Field, scene: Scene) -> bool:
    return bool(scene.beside(field, _shows_restart) or scene.around(field, _is_process_restart))


def _shows_restart(field: Field) -> bool:
    is_start = terms.PROCESS_START.is_in(field.name) and not terms.LAST.is_in(field.name)
    return _is_new_pid(field) or _is_new_lease(field) or (is_start and advance(field) is not None)


def _is_process_restart(field: Field) -> bool:
    """Whether it is a new pid in a map of its own, such as `/process/pid`."""
    return terms.PROCESS.is_all_of(field.owner) and _is_new_pid(field)


def _starts_again(field: Field, scene: Scene) -> bool:
    numbers = field.numbers
    if not numbers or not 0 <= numbers[1] < numbers[0] or terms.STARTS.ends(field.name):
        return False
    return terms.MONOTONIC.is_in(field.name) or bool(why_tally(field, scene) or why_usage(field, scene))


def _is_new_start(field: Field) -> bool:
    if not terms.PROCESS_START.is_in(field.name) and not terms.CREATED.ends(head(field.name)):
        return False
    old, new = moment(field.old), moment(field.new)
    if old and new:
        return landed_between_writes(old, new, field.context) is not None
    # Clock ticks since boot.
    return not old and not new and field.numbers is not None


def _is_in_lease(field: Field) -> bool:
    if terms.LEASE.is_in(field.name) or terms.LEASE.ends(field.owner):
        return True
    return any(terms.LEASE.is_in(name) and terms.HOLDER.ends(name) for name in field.neighbours)


def _has_new_random_part(field: Field) -> bool:
    """Whether the two values differ only in a random id or a pid."""
    if is_placeholder(field.old) and is_placeholder(field.new):
        return terms.LEASE.is_in(field.name) or terms.LEASE.ends(field.owner)
    old, new = _without_random_part(field.old), _without_random_part(field.new)
    return old is not None and old == new


def _without_random_part(value: Value) -> str | None:
    return _RANDOM_PART.sub("\0", value) if isinstance(value, str) and number(value) is None else None
