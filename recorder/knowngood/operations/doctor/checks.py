"""The checks of `doctor`: of the machine, of the recording, and of a record brought from another machine."""

import os
import re
import shlex
import shutil
import stat
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.observe import Observation, observe
from knowngood.capture.pending import find_pending
from knowngood.capture.recorded import document_of, placeholders_in
from knowngood.capture.sessions.hook_errors import recent_hook_errors
from knowngood.config.model import Config, Mirror
from knowngood.formats.sqlite.connect import require_sqlite
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.policy import Policy
from knowngood.model.state import State
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.alerts.outbox import unreached
from knowngood.operations.schedule.timer import find_timer
from knowngood.queries.health.alerts import current_alerts
from knowngood.queries.health.timetable import overdue_run
from knowngood.queries.moves import former_home, last_move
from knowngood.queries.reader import Reader
from knowngood.store.deliver import mirror_state, refused_push, target_for
from knowngood.store.journal import Run
from knowngood.store.store import KEY_BYTES, Store
from knowngood_filters.identity import ABSENT, descend, leaves
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_mirror import lfs
from knowngood_mirror.delivery import inspect
from knowngood_mirror.git import require_version

Level = Literal["ok", "skipped", "warning", "error"]
_PROBLEMS_SHOWN = 5
_TOO_LITTLE_ROOM, _LITTLE_ROOM = 50_000_000, 500_000_000
_INSTALL = "Run: knowngood schedule install"
_UNATTENDED = ("schedule", "watch")
_RECENT_RUNS = 20
_ERRORS_SHOWN = 3


@dataclass(frozen=True)
class Diagnosis:
    level: Level
    message: str
    # Every warning and error has one.
    hint: str = ""


def check_git() -> Iterator[Diagnosis]:
    yield Diagnosis("ok", f"version {require_version()}")


def check_sqlite() -> Iterator[Diagnosis]:
    yield Diagnosis("ok", f"version {require_sqlite()}")


def check_lfs(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    rules = (rule for source in config.sources for rule in (*source.rules, *source.profile.rules))
    if any(rule.policy is Policy.LFS for rule in rules):
        lfs.require_program()
        yield Diagnosis("ok", "installed")


def check_commands(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    """Checks that the programs which the config names exist, without running them."""
    commands = {f"the check {check.name}": check.run for check in config.known_good.checks}
    for owner, command in (commands | {"notify.command": config.notify.command}).items():
        if command and shutil.which(command[0]):
            yield Diagnosis("ok", f"{owner} has its program")
        elif command:
            hint = "Install it, make it executable, or give its whole path in the config."
            yield Diagnosis("error", f"the program of {owner} cannot be run", hint)
    if config.notify.urls and not find_spec("apprise"):
        yield Diagnosis("error", "notify.urls needs Apprise", words.install_extra("notify"))


def check_sources(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    look = _look(config, store)
    for source in config.sources:
        problems = [each for each in look.problems if is_within(each.path, source.name)]
        files = sum(is_within(path, source.name) for path in look.cache)
        for problem in problems[:_PROBLEMS_SHOWN]:
            yield Diagnosis("error", f"{problem.path}: {problem.error}", problem.hint)
        if more := problems[_PROBLEMS_SHOWN:]:
            message = f"{source.name}: {words.plural(len(more), 'more path')} cannot be read"
            yield Diagnosis("error", message, "See them all: knowngood snapshot")
        if not problems and files:
            yield Diagnosis(
                "ok", f"{source.name}: {words.plural(files, 'file')} in {with_tilde(source.path)}"
            )
        elif not problems:
            message = f"{source.name}: nothing to record in {with_tilde(source.path)}"
            yield Diagnosis("warning", message, "Check its `path`, and what is ignored: knowngood policy")


def _look(config: Config, store: Store | None) -> Observation:
    if store:
        return find_pending(config, store).observation
    return observe(config, os.urandom(KEY_BYTES), {}, None)


def check_permissions(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    errors = [*_store_permissions(config.store)]
    private = {mirror.folder: "your instructions and memory" for mirror in config.mirrors if mirror.folder}
    if config.notify.urls or config.notify.ping:
        private[config.path] = "the URLs that notifications go to"
    for path, content in private.items():
        if _is_open(path):
            errors.append(
                Diagnosis("warning", f"other users can read {with_tilde(path)}: {content}", _shut(path))
            )
    yield from errors or [Diagnosis("ok", "the store is private and writable")]


def _store_permissions(folder: Path) -> Iterator[Diagnosis]:
    if _is_open(folder):
        yield Diagnosis("error", f"other users can enter the store {with_tilde(folder)}", _shut(folder))
    nearest = _nearest(folder)
    if not os.access(nearest, os.W_OK | os.X_OK) or not nearest.is_dir():
        hint = "Run as its owner, or set `store` in the config to a folder that you can write."
        yield Diagnosis("error", f"the store cannot be written in {with_tilde(nearest)}", hint)
    elif any(status.st_uid != os.geteuid() for status in _statuses(folder)):
        hint = f"Run as that user or, if sudo left them: sudo chown -R {os.geteuid()} {_typed(folder)}"
        yield Diagnosis("error", "files in the store belong to another user", hint)


def check_disk(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    used = sum(status.st_size for status in _statuses(config.store))
    folders = {"the store": config.store}
    folders |= {f"mirror {mirror.name}": mirror.folder for mirror in config.mirrors if mirror.folder}
    disks: dict[int, tuple[str, Path]] = {}
    for name, folder in folders.items():
        disks.setdefault(_nearest(folder).stat().st_dev, (name, _nearest(folder)))
    for name, folder in disks.values():
        free = shutil.disk_usage(folder).free
        message = f"{words.size(free)} free for {name}; the record takes {words.size(used)}"
        # Repacking needs room for a second copy.
        if free >= max(_LITTLE_ROOM, 2 * used):
            yield Diagnosis("ok", message)
        else:
            hint = f"Free some space on the disk of {with_tilde(folder)}, or move {name}."
            yield Diagnosis("error" if free < _TOO_LITTLE_ROOM else "warning", message, hint)


def _statuses(top: Path) -> Iterator[os.stat_result]:
    for folder, _, files in os.walk(top):
        for name in (os.curdir, *files):
            with suppress(OSError):
                yield os.lstat(os.path.join(folder, name))


def _nearest(path: Path) -> Path:
    """The path or, while it is not made yet, the first folder above that is."""
    return next(step for step in (path, *path.parents) if os.path.exists(step))


def _is_open(path: Path) -> bool:
    return os.path.exists(path) and bool(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


def _shut(path: Path) -> str:
    return f"Run: chmod go-rwx {_typed(path)}"


def _typed(path: Path) -> str:
    shown = with_tilde(path)
    return f"~/{shlex.quote(shown[2:])}" if shown.startswith("~/") else shlex.quote(str(path))


_NOTHING_RECORDED = Diagnosis("skipped", "no record to check")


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
    """Checks one mirror by asking it what it holds. Nothing is written to it."""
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
        errors = unreached(store)
        hint = "Fix it. What it missed is sent by the next run: knowngood snapshot"
        yield from (
            Diagnosis("error", f"{name} was not reached: {why}", hint) for name, why in errors.items()
        )
        if not errors:
            yield Diagnosis("ok", "no target has failed")


def check_hooks(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    errors = recent_hook_errors(config.store)
    if not errors:
        yield Diagnosis("ok", "no error in the last week")
    for kind, count in Counter((error.agent, error.error) for error in errors).most_common(_ERRORS_SHOWN):
        last = next(error for error in errors if (error.agent, error.error) == kind)
        message = f"{last.agent}: {last.error} ({words.plural(count, 'time')}, last {_ago(last.time)})"
        yield Diagnosis("warning", message, last.hint)


def _last_unattended(store: Store) -> Run | None:
    return next((run for run in store.journal.runs(_RECENT_RUNS) if run.trigger in _UNATTENDED), None)


def _ago(moment: float) -> str:
    return f"{words.duration(time.time() - moment)} ago"


def check_move(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    number = last_move(store.history) if store else None
    if store is None or number is None:
        return
    reader = Reader.on_machine(config, store)
    before, live = store.history.state(number), reader.state(reader.live)
    findings = []
    if blank := list(_blank_secrets(before, live)):
        findings.append(Diagnosis("warning", f"secrets are still blank: {_few(blank)}", "Enter each again."))
    old_home = former_home(store.history, number)
    if old_home and Path(old_home) != Path.home() and (stale := list(_naming(live, old_home))):
        hint = "Change them to this machine's paths."
        findings.append(
            Diagnosis("warning", f"paths still lead into the old home, {old_home}: {_few(stale)}", hint)
        )
    if not (config.notify.command or config.notify.urls):
        hint = "A mirror does not hold it. Add a [notify] table to the config."
        findings.append(
            Diagnosis("warning", "no notify target is set, so nobody hears of a high change", hint)
        )
    yield from findings or [Diagnosis("ok", "nothing is left to do")]


def _blank_secrets(before: State, live: State) -> Iterator[str]:
    for path in sorted(
        path for path in before.entries if path in live.entries and placeholders_in(before, path)
    ):
        was, now = document_of(before, path), document_of(live, path)
        if was is None or now is None:
            continue
        for key, value in leaves(was.value):
            if PLACEHOLDER.search(str(value)) and descend(now.value, key) in (
                ABSENT,
                PLACEHOLDER.sub("", str(value)),
            ):
                yield str(Address(path, key))
        blanked = {PLACEHOLDER.sub("", line) for line in was.lines if PLACEHOLDER.search(line)}
        yield from [path] if blanked.intersection(line for line in now.lines if line.strip()) else []


def _naming(live: State, folder: str) -> Iterator[str]:
    pattern = re.compile(re.escape(folder) + r"(?![\w.-])")
    for path, entry in sorted(live.entries.items()):
        parts = entry.parts if entry.policy.holds_text else ()
        if any(
            pattern.search(text)
            for text in (entry.link or "", *(recorded_text(live, path, part) for part in parts))
        ):
            yield path


def _few(names: list[str]) -> str:
    return words.shorten(", ".join(names), 400)
