"""The `next-tick` rule: a job ran, and its unchanged schedule gave it a new due time."""

from datetime import UTC, timedelta, timezone, tzinfo
from itertools import islice

from knowngood_filters.cron import Cron
from knowngood_filters.model import Skip
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import UNSET, worked
from knowngood_filters.noise.field import Field
from knowngood_filters.noise.health import is_failing
from knowngood_filters.noise.scene import Scene
from knowngood_filters.noise.schedules import JobSchedule, schedule_in
from knowngood_filters.times import DAY, HOUR, MINUTE, moment, steps
from knowngood_filters.vocabulary import words

# A scheduler may set the next run just before this one is due.
EARLY = MINUTE
# And it may spread its jobs over the first minutes after a tick.
STAGGER = 5 * MINUTE
OFFSETS = tuple(timezone(timedelta(minutes=minutes)) for minutes in range(-12 * 60, 14 * 60 + 1, 30))


def next_tick(field: Field, scene: Scene) -> Skip | None:
    moves = _moves(field)
    if not moves:
        return None
    old, schedule = _schedules(field)
    if old != schedule or (schedule and schedule.once):
        return None
    ran = bool(scene.around(field, worked))
    # A run that was neither due nor made has been put off.
    moves = [(was, now) for was, now in moves if ran or (was and was <= field.context.new_mtime + EARLY)]
    if any(_fits(schedule, was, now, field, scene) for was, now in moves):
        return Skip("noise", "next-tick", "a recurring job's next run advanced on schedule")
    if schedule and any(_is_backing_off(schedule, now, field) for _, now in moves):
        return Skip("activity", "next-tick", "a failing job's next run was backed off")
    return None


def tick_after(schedule: JobSchedule, tick: float, after: float) -> float | None:
    """The first run later than `after`, of a job that was once due at `tick`."""
    if cron := schedule.cron:
        zones = _zones(cron, schedule.zone, tick)
        zone = next((zone for zone in zones if _is_tick(cron, zone, tick)), zones[0])
        return next(cron.ticks(after, zone), None)
    period = next(iter(schedule.periods), 0)
    return tick + ((after - tick) // period + 1) * period if period else None


def _moves(field: Field) -> list[tuple[float | None, float]]:
    name, new = field.name, moment(field.new)
    if not new or not terms.NEXT.is_in(name) or terms.DECISION.is_in(name):
        return []
    if terms.DEADLINE.is_in(name) and "due" not in words(name):
        return []
    if field.old in UNSET:
        return [(None, now) for now in new.readings.values()]
    old = moment(field.old)
    return [(was, now) for was, now in steps(old, new) if was < now] if old else []


def _schedules(field: Field) -> tuple[JobSchedule | None, JobSchedule | None]:
    for record in field.records:
        old, new = schedule_in(record.old), schedule_in(record.new)
        if old or new:
            return old, new
    return None, None


def _fits(schedule: JobSchedule | None, was: float | None, now: float, field: Field, scene: Scene) -> bool:
    written = field.context.new_mtime
    if schedule and schedule.cron:
        zones = _zones(schedule.cron, schedule.zone, was)
        return any(_is_next_tick(schedule.cron, zone, now, written) for zone in zones)
    if schedule and schedule.periods:
        likeliest, *others = schedule.periods
        return now - written <= _loosely(likeliest) or any(_is_about(now - written, each) for each in others)
    return was is not None and any(_keeps_distance(run, was, now) for run in scene.beside(field, worked))


def _is_next_tick(cron: Cron, zone: tzinfo | None, now: float, written: float) -> bool:
    """Whether `now` is a tick, and no tick between the write and it is left out."""
    coming = next(cron.ticks(written + EARLY, zone), None)
    return coming is not None and now <= coming + STAGGER and _is_tick(cron, zone, now)


def _is_tick(cron: Cron, zone: tzinfo | None, seconds: float) -> bool:
    return any(tick <= seconds + 1 for tick in islice(cron.ticks(seconds - STAGGER, zone), 1))


def _zones(cron: Cron, name: str | None, was: float | None) -> list[tzinfo | None]:
    """The zone that the job names. Else UTC, the local one, and any that its last value fits."""
    if name:
        from zoneinfo import ZoneInfo

        try:
            return [ZoneInfo(name)]
        except (KeyError, ValueError, OSError):
            pass  # not a zone's name, or this machine has no zone database
    return [UTC, None, *(zone for zone in OFFSETS if was and _is_tick(cron, zone, was))]


def _keeps_distance(run: Field, was: float, now: float) -> bool:
    """With no schedule to read, the next run must follow the last one as closely as it did before."""
    old, new = moment(run.old), moment(run.new)
    if not old or not new:
        return False
    return any(was > before and _is_about(now - last, was - before) for before, last in steps(old, new))


def _is_backing_off(schedule: JobSchedule, now: float, field: Field) -> bool:
    written = field.context.new_mtime
    ticks = list(islice(schedule.cron.ticks(written, UTC), 2)) if schedule.cron else []
    period = ticks[1] - ticks[0] if len(ticks) == 2 else next(iter(schedule.periods), 0)
    longest = max(6 * HOUR, min(64 * period, DAY), 2 * period)
    records = [record.new for record in field.records[:2]]
    records += [cell for record in records for cell in record.values() if isinstance(cell, dict)]
    return bool(period) and now - written <= _loosely(longest) and any(map(is_failing, records))


def _loosely(period: float) -> float:
    return 1.1 * period + EARLY


def _is_about(seconds: float, period: float) -> bool:
    return abs(seconds - period) <= _loosely(period) - period
