"""Checks of the recording itself: the timer, the last run, mirrors, alerts and hooks."""

import time
from collections import Counter
from collections.abc import Iterator

from knowngood.capture.sessions.faults import recent_hook_errors
from knowngood.config.model import Config, Mirror
from knowngood.model import words
from knowngood.operations.alerts.outbox import unreached
from knowngood.operations.doctor.finding import Diagnosis
from knowngood.operations.schedule.timer import find_timer
from knowngood.queries.health.alerts import current_alerts
from knowngood.queries.health.timetable import overdue_run
from knowngood.store.deliver import mirror_state, refused_push, target_for
from knowngood.store.journal import Run
from knowngood.store.store import Store
from knowngood_mirror.delivery import inspect

_NOTHING_RECORDED = Diagnosis("skipped", "no record to check")
_INSTALL = "Run: knowngood schedule install"
_UNATTENDED = ("schedule", "watch")
_RECENT_RUNS = 20
_FAULTS_SHOWN = 3


def check_schedule(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    if timer := find_timer(config):
        name = f"the {timer.scheduler} timer {timer.name}"
        if not timer.active:
            yield Diagnosis("error", f"{name} is switched off", _INSTALL)
        elif not timer.current:
            yield Diagnosis("warning", f"{name} no longer matches the config, or this installation", _INSTALL)
        else:
            yield Diagnosis("ok", f"{name} is active")
        yield from (Diagnosis("warning", warning.message, warning.hint) for warning in timer.warnings)
    elif store and (run := _last_unattended(store)) and not overdue_run(config, store):
        yield Diagnosis("ok", f"no timer is installed, but a {run.trigger} run was made {_ago(run.time)}")
    else:
        yield Diagnosis(
            "warning", "nothing takes snapshots by itself", f"{_INSTALL} (or keep knowngood watch running)"
        )


def check_last_success(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    runs, success = (store.journal.runs(1), store.journal.last_success()) if store else ([], None)
    why = "Run `knowngood snapshot`: it says what is wrong."
    if not store or not runs:
        yield Diagnosis("warning", "no run is on record", "Take a snapshot: knowngood snapshot")
    elif success is None:
        yield Diagnosis("error", "no run on record was complete", why)
    elif (overdue := overdue_run(config, store)) and (_last_unattended(store) or find_timer(config)):
        yield Diagnosis("error", overdue.why, "Start the timer or `knowngood watch` again, and read its log.")
    elif not runs[0].complete:
        yield Diagnosis("warning", f"{_ago(success.time)}; the last run was incomplete", why)
    else:
        yield Diagnosis("ok", f"{_ago(success.time)} ({success.trigger})")


def check_mirrors(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    if not config.mirrors:
        hint = "Add a [mirrors.NAME] table with a `url` to the config."
        yield Diagnosis("warning", "there is none, so the store is the only copy", hint)
    elif store is None:
        yield _NOTHING_RECORDED
    else:
        yield from (_check_mirror(store, mirror) for mirror in config.mirrors)


def _check_mirror(store: Store, mirror: Mirror) -> Diagnosis:
    """Asks the mirror itself, and writes nothing to it."""
    delivery = inspect(store.repository, target_for(store, mirror))
    state = mirror_state(store, mirror, delivery)
    if state.state == "delivered":
        return Diagnosis("ok", f"{mirror.name} is up to date")
    if last := refused_push(store, mirror, delivery):
        hint = f"{last.hint} Then run: knowngood mirror sync"
        return Diagnosis(
            "error", f"{mirror.name} answers, but its last delivery was blocked: {last.why}", hint
        )
    if delivery.pending:
        lag = f" by {words.plural(state.behind, 'snapshot')}" if state.behind else ""
        return Diagnosis("warning", f"{mirror.name} is behind{lag}", state.hint)
    message = f"{mirror.name} is {state.state}: {state.why}"
    return Diagnosis("error" if state.in_trouble else "warning", message, state.hint)


def check_alerts(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    if store is None:
        yield _NOTHING_RECORDED
        return
    # An overdue run has a check of its own.
    alerts = [each for each in current_alerts(config, store) if each.kind != "overdue"]
    if not alerts:
        yield Diagnosis("ok", "none")
    yield from (Diagnosis("warning", f"{alert.subject}: {alert.why}", alert.hint) for alert in alerts)


def check_notifications(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    if store and (config.notify.command or config.notify.urls or config.notify.ping):
        faults = unreached(store)
        hint = "Mend it. What it missed is sent by the next run: knowngood snapshot"
        yield from (
            Diagnosis("error", f"{name} was not reached: {why}", hint) for name, why in faults.items()
        )
        if not faults:
            yield Diagnosis("ok", "no target has failed")


def check_hooks(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    faults = recent_hook_errors(config.store)
    if not faults:
        yield Diagnosis("ok", "no fault in the last week")
    for kind, count in Counter((fault.agent, fault.error) for fault in faults).most_common(_FAULTS_SHOWN):
        last = next(fault for fault in faults if (fault.agent, fault.error) == kind)
        message = f"{last.agent}: {last.error} ({words.plural(count, 'time')}, last {_ago(last.time)})"
        yield Diagnosis("warning", message, last.hint)


def _last_unattended(store: Store) -> Run | None:
    return next((run for run in store.journal.runs(_RECENT_RUNS) if run.trigger in _UNATTENDED), None)


def _ago(moment: float) -> str:
    return f"{words.duration(time.time() - moment)} ago"
