"""A launchd agent, on macOS."""

import os
import plistlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from knowngood.model.errors import UsageError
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

# launchd has no lists or ranges, so each combination of values is an entry.
_MOST_ENTRIES = 5000
_USE_CRON = "Simplify `cron` in the config, or use cron itself: knowngood schedule install --with cron"


class Launchd:
    name = "launchd"

    def render(self, job: Job) -> Texts:
        return {str(_file(job.name)): property_list(job)}

    def read(self, name: str) -> Texts:
        return read_files([_file(name)])

    def is_active(self, name: str) -> bool:
        return succeeds("launchctl", "print", f"{_domain()}/{name}")

    def warnings(self, job: Job) -> Iterator[Caveat]:
        if "SSH_CONNECTION" in os.environ:
            yield Caveat(
                "a launchd agent runs only while you are logged in at the screen",
                "On a server, run: knowngood schedule install --with cron",
            )

    def install(self, job: Job) -> None:
        texts = self.render(job)
        if texts == self.read(job.name) and self.is_active(job.name):
            return
        _file(job.name).parent.with_name("Logs").mkdir(parents=True, exist_ok=True)
        with files_on_trial(texts):
            ask("launchctl", "bootout", f"{_domain()}/{job.name}")
            ask("launchctl", "enable", f"{_domain()}/{job.name}")
            require(ask("launchctl", "bootstrap", _domain(), *texts), "Log in at the screen, and try again.")

    def remove(self, name: str) -> None:
        ask("launchctl", "bootout", f"{_domain()}/{name}")
        write_files({str(_file(name)): None})


def property_list(job: Job) -> str:
    # A calendar makes up for a run missed in sleep, and an interval does not.
    line = exact_line(job.schedule)
    when = (
        {"StartCalendarInterval": calendar_entries(parse_cron(line))}
        if line
        else {"StartInterval": max(round(job.schedule.every or 0), 1)}
    )
    agent = {
        "Label": job.name,
        "ProgramArguments": job.command,
        "EnvironmentVariables": job.environment,
        **when,
        "RunAtLoad": job.schedule.cron is None,
        "ProcessType": "Background",
        "LowPriorityIO": True,
        "Nice": 10,
        "StandardErrorPath": f"{job.environment['HOME']}/Library/Logs/{job.name}.log",
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


def calendar_entries(cron: Cron) -> list[dict[str, int]]:
    day, weekday = _choices("Day", cron.days, 31), _choices("Weekday", cron.weekdays, 7)
    if day == [{}] or weekday == [{}]:
        days = [{}] if cron.either_day else [each for each in day + weekday if each] or [{}]
    elif cron.either_day:
        days = day + weekday
    else:
        raise UsageError("launchd cannot ask for both a day of the month and a weekday", _USE_CRON)
    months, hours = _choices("Month", cron.months, 12), _choices("Hour", cron.hours, 24)
    minutes = _choices("Minute", cron.minutes, 60)
    if len(months) * len(days) * len(hours) * len(minutes) > _MOST_ENTRIES:
        raise UsageError(f"the cron line would take over {_MOST_ENTRIES:,} launchd entries", _USE_CRON)
    return [month | day | hour | minute for month, day, hour, minute in product(months, days, hours, minutes)]


def _choices(key: str, values: frozenset[int], possible: int) -> list[dict[str, int]]:
    """A key that is left out matches anything."""
    return [{}] if len(values) == possible else [{key: value} for value in sorted(values)]


def _file(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


def _domain() -> str:
    return f"gui/{os.geteuid()}"
