"""The `next-tick` rule: a job ran, and its unchanged schedule gave it a new due time."""

from datetime import UTC, timedelta, timezone, tzinfo
from itertools import islice

from knowngood_filters.cron import Cron
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import UNSET, shows_work
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.noise.health import is_failing
from knowngood_filters.noise.rules import NoiseRule, accept, refuse
from knowngood_filters.noise.schedules import JobSchedule, schedule_in
from knowngood_filters.times import DAY, HOUR, MINUTE, moment, steps

# A scheduler may set the next run just before this one is due.
EARLY = MINUTE
# And it may spread its jobs over the first minutes after a tick.
STAGGER = 5 * MINUTE
OFFSETS = tuple(timezone(timedelta(minutes=minutes)) for minutes in range(-12 * 60, 14 * 60 + 1, 30))


NEXT_TICK = NoiseRule(
    "next-tick",
    refuse("not a next run that moved forward", lambda f, _: not _moves(f)),
    refuse("its schedule changed, or it runs once", lambda f, _: not _still_recurs(f)),
    accept("a recurring job's next run advanced on schedule", lambda f, s: _is_on_schedule(f, s)),
    accept("a failing job's next run was backed off", lambda f, s: _is_backed_off(f, s), "activity"),
)


def tick_after(schedule: JobSchedule, tick: float, after: float) -> float | None:
    """The first run later than `after`, of a job that was once due at `tick`."""
    if cron := schedule.cron:
        zones = _zones(cron, schedule.zone, tick)
        zone = next((zone for zone in zones if _is_tick(cron, zone, tick)), zones[0])
        return next(cron.ticks(after, zone), None)
    period = next(iter(schedule.periods), 0)
    return tick + ((after - tick) // period + 1) * period if period else None


def _still_recurs(field: Field) -> bool:
    old, new = _schedules(field)
    return old == new and not (new and new.once)


def _is_on_schedule(field: Field, scene: Scene) -> bool:
    _, schedule = _schedules(field)
    return any(_fits(schedule, was, now, field, scene) for was, now in _moves_after_a_run(field, scene))


def _is_backed_off(field: Field, scene: Scene) -> bool:
    _, schedule = _schedules(field)
    moves = _moves_after_a_run(field, scene)
    return schedule is not None and any(_is_backing_off(schedule, now, field) for _, now in moves)


def _moves_after_a_run(field: Field, scene: Scene) -> list[tuple[float | None, float]]:
    """The moves that follow a run which was made or due. Any other move puts a run off."""
    ran, due_by = scene.around(field, shows_work), field.context.new_mtime + EARLY
    return [(was, now) for was, now in _moves(field) if ran or (was and was <= due_by)]


def _moves(field: Field) -> list[tuple[float | None, float]]:
    name, new = field.name, moment(field.new)
    if not new or not terms.NEXT.is_in(name) or terms.DECISION.is_in(name):
        return []
    if terms.DEADLINE.is_in(name) and not terms.DUE.is_in(name):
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
    return was is not None and any(_keeps_distance(run, was, now) for run in scene.beside(field, shows_work))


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
    """Whether the next run follows the last one as closely as it did before."""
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
