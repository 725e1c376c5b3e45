"""A systemd timer and its service, for the user or for the system."""

import os
import pwd
import re
from collections.abc import Iterator
from pathlib import Path

from knowngood.config.locations import absolute
from knowngood.config.model import Schedule
from knowngood.operations.schedule.scheduler import (
    Caveat,
    Job,
    Texts,
    ask,
    exact_line,
    files_on_trial,
    read_files,
    require,
    succeeds,
    write_files,
)
from knowngood_filters.cron import Cron, parse_cron

SYSTEM_UNITS = Path("/etc/systemd/system")
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
_HEADING = "# Written by `knowngood schedule install`, which replaces this file when it is run again."


class Systemd:
    def __init__(self, *, system: bool) -> None:
        self.name = "systemd-system" if system else "systemd"
        self._system = system
        self._systemctl = ("systemctl",) if system else ("systemctl", "--user")

    def is_running(self) -> bool:
        return succeeds(*self._systemctl, "show-environment")

    def render(self, job: Job) -> Texts:
        service, timer = self._files(job.name)
        user = _user_name() if self._system else None
        return {str(service): service_unit(job, user), str(timer): timer_unit(job.schedule)}

    def read(self, name: str) -> Texts:
        return read_files(self._files(name))

    def is_active(self, name: str) -> bool:
        questions = ("is-enabled", "is-active")
        return all(succeeds(*self._systemctl, question, f"{name}.timer") for question in questions)

    def warnings(self, job: Job) -> Iterator[Caveat]:
        if not self._system and not _lingers():
            yield Caveat("a user timer stops when you log out", f"Run: loginctl enable-linger {_user_name()}")

    def install(self, job: Job) -> None:
        timer = f"{job.name}.timer"
        with files_on_trial(self.render(job)):
            for step in (("daemon-reload",), ("enable", timer), ("restart", timer)):
                require(ask(*self._systemctl, *step), "Check that systemd runs here, and for this user.")

    def remove(self, name: str) -> None:
        # The files go even where systemd is out of reach, so that the timer does not come back with it.
        ask(*self._systemctl, "disable", "--now", f"{name}.timer")
        service, timer = self._files(name)
        write_files(
            dict.fromkeys(map(str, (timer.parent / "timers.target.wants" / timer.name, timer, service)))
        )
        ask(*self._systemctl, "daemon-reload")

    def _files(self, name: str) -> tuple[Path, Path]:
        settings = os.environ.get("XDG_CONFIG_HOME", "")
        own = absolute(settings if os.path.isabs(settings) else "~/.config") / "systemd" / "user"
        folder = SYSTEM_UNITS if self._system else own
        return folder / f"{name}.service", folder / f"{name}.timer"


def service_unit(job: Job, user: str | None) -> str:
    """The text of the service unit. With `user`, it is a system unit that runs as them."""
    # systemd refuses some characters in a program's path that it accepts in an argument.
    command = ("/usr/bin/env", *job.command) if re.search(r"""["'\\$*?[]""", job.command[0]) else job.command
    return _lines(
        _HEADING,
        "[Unit]",
        "Description=knowngood snapshot",
        *(["Wants=network-online.target", "After=network-online.target"] if user else []),
        "",
        "[Service]",
        "Type=oneshot",
        *([f"User={user}"] if user else []),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.environment.items()),
        "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in command),
        "# A run that hangs would hold back every later one.",
        "TimeoutStartSec=1h",
        "Nice=10",
        "CPUSchedulingPolicy=batch",
        "IOSchedulingClass=best-effort",
        "IOSchedulingPriority=7",
    )


def timer_unit(schedule: Schedule) -> str:
    seconds = max(round(schedule.every or 0), 1)
    if line := exact_line(schedule):
        when = [f"OnCalendar={calendar}" for calendar in calendars(parse_cron(line))]
        when += ["# Makes up for a run that was missed while the machine was off.", "Persistent=true"]
        if schedule.every:
            when += ["# Hosts that share a remote do not all push at once."]
            when += [f"RandomizedDelaySec={min(seconds // 20, 60)}s"]
    else:
        when = ["OnActiveSec=1s", f"OnUnitActiveSec={seconds}s"]
    return _lines(
        _HEADING,
        *("[Unit]", "Description=knowngood snapshot timer", ""),
        *("[Timer]", *when, "AccuracySec=1s", ""),
        *("[Install]", "WantedBy=timers.target"),
    )


def calendars(cron: Cron) -> list[str]:
    """The OnCalendar expressions for a cron line.

    One expression needs both its day and its weekday to match, so cron's "either" takes two.
    """
    time = f"{_listed(cron.hours, 24)}:{_listed(cron.minutes, 60)}:00"
    month, day = _listed(cron.months, 12), _listed(cron.days, 31)
    weekday = "" if len(cron.weekdays) == 7 else ",".join(_WEEKDAYS[n] for n in sorted(cron.weekdays)) + " "
    if cron.either_day:
        return [f"*-{month}-{day} {time}", f"{weekday}*-{month}-* {time}"]
    return [f"{weekday}*-{month}-{day} {time}"]


def _listed(values: frozenset[int], possible: int) -> str:
    return "*" if len(values) == possible else ",".join(f"{value:02}" for value in sorted(values))


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return word if re.fullmatch(r"[\w/.:=+-]+", word, re.ASCII) else f'"{escaped}"'


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def _lingers() -> bool:
    return b"Linger=yes" in ask("loginctl", "show-user", _user_name(), "--property=Linger").stdout


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())
