"""The `restart` rule, and the renewal of a lease."""

import re

from knowngood_filters.model import Skip, Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import advance, landed_between_writes, ticked, worked
from knowngood_filters.noise.counters import is_tally, is_usage
from knowngood_filters.noise.field import Field
from knowngood_filters.noise.scene import Scene
from knowngood_filters.noise.time_names import head
from knowngood_filters.secrets.placeholder import is_placeholder
from knowngood_filters.times import HOUR, moment, number, steps

LARGEST_PID = 2**22
LONGEST_LEASE = HOUR
# A UUID or a long hex string, or the pid that ends `host:1234`.
_MADE_UP = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,}|(?<=[:@-])[0-9]{3,7}$", re.I)


def restart(field: Field, scene: Scene) -> Skip | None:
    if _is_new_pid(field):
        return Skip("activity", "restart", "a process has a new pid")
    if _is_new_lease(field):
        return Skip("activity", "restart", "a lease was taken again")
    if _is_last_run_id(field) and scene.beside(field, worked):
        return Skip("activity", "restart", "the latest run has an id of its own")
    if not scene.beside(field, _shows_restart) and not scene.around(field, _is_process_restart):
        return None
    if _starts_again(field, scene):
        return Skip("activity", "restart", "a tally started again with its process")
    if _is_new_start(field) or (terms.INCARNATION.ends(field.name) and _is_made_up_afresh(field)):
        return Skip("activity", "restart", "a process started again")
    return None


def lease_renewal(field: Field, scene: Scene) -> Skip | None:
    """A short lease runs out a little after each heartbeat of its holder."""
    old, new = moment(field.old), moment(field.new)
    if not old or not new or not terms.EXPIRY.is_in(field.name) or not _is_in_lease(field):
        return None
    written = field.context.new_mtime
    is_short = any(was < now <= written + LONGEST_LEASE for was, now in steps(old, new))
    if is_short and (scene.beside(field, ticked) or scene.beside(field, _shows_restart)):
        return Skip("noise", "lease", "a short lease was renewed with its heartbeat")
    return None


def _is_new_pid(field: Field) -> bool:
    is_lock_file = not field.owners and terms.LEASE.ends(field.name)
    if not (terms.PID.ends(field.name) or is_lock_file) or terms.LIMIT.is_in(field.name):
        return False
    if any(terms.VENDOR.is_all_of(name) for name in field.neighbours):
        return False
    return all(isinstance(pid, int) and 0 < pid <= LARGEST_PID for pid in field.numbers or (0,))


def _is_new_lease(field: Field) -> bool:
    is_holder = terms.HOLDER.ends(field.name) and _is_in_lease(field) and not terms.GRANT.is_in(field.name)
    return (is_holder or terms.BOOT.ends(field.name)) and _is_made_up_afresh(field)


def _is_last_run_id(field: Field) -> bool:
    return terms.LAST.is_in(field.name) and terms.INCARNATION.ends(field.name) and _is_made_up_afresh(field)


def _shows_restart(field: Field) -> bool:
    is_start = terms.PROCESS_START.is_in(field.name) and not terms.LAST.is_in(field.name)
    return _is_new_pid(field) or _is_new_lease(field) or (is_start and advance(field) is not None)


def _is_process_restart(field: Field) -> bool:
    """A pid in a map of its own, such as `/process/pid`, speaks for the record around it."""
    return terms.PROCESS.is_all_of(field.owner) and _is_new_pid(field)


def _starts_again(field: Field, scene: Scene) -> bool:
    numbers = field.numbers
    if not numbers or not 0 <= numbers[1] < numbers[0] or terms.STARTS.ends(field.name):
        return False
    return terms.MONOTONIC.is_in(field.name) or is_tally(field, scene) or is_usage(field, scene)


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


def _is_made_up_afresh(field: Field) -> bool:
    """Whether both values are the same but for a part that a program draws by chance."""
    if is_placeholder(field.old) and is_placeholder(field.new):
        return terms.LEASE.is_in(field.name) or terms.LEASE.ends(field.owner)
    old, new = _without_chance(field.old), _without_chance(field.new)
    return old is not None and old == new


def _without_chance(value: Value) -> str | None:
    return _MADE_UP.sub("\0", value) if isinstance(value, str) and number(value) is None else None
