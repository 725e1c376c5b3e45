"""Installs, finds and removes a config's timer. A config has one, whichever scheduler keeps it."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from knowngood.config.model import Config
from knowngood.model.jsontext import Json
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.schedule.crontab import Crontab
from knowngood.operations.schedule.launchd import Launchd
from knowngood.operations.schedule.scheduler import Caveat, Job, Scheduler, Texts, job_for, job_name
from knowngood.operations.schedule.systemd import Systemd
from knowngood_filters.lazy import regex

_USER, _SYSTEM, _CRON, _LAUNCHD = Systemd(system=False), Systemd(system=True), Crontab(), Launchd()
_EVERY: tuple[Scheduler, ...] = (_USER, _SYSTEM, _CRON, _LAUNCHD)
SCHEDULERS = {scheduler.name: scheduler for scheduler in _EVERY}

_BOOTED_WITH_SYSTEMD = Path("/run/systemd/system")
_SSH_URL = regex(r"ssh://|[^/]+:(?!//)")


@dataclass(frozen=True)
class Timer:
    name: str
    scheduler: str
    # As installed or, if it is not, as it would be.
    files: Texts
    installed: bool
    # Whether the scheduler has it switched on.
    active: bool
    # Whether it is what `install` would write now.
    current: bool
    warnings: list[Caveat]

    def to_json(self) -> Json:
        return asdict(self)


@dataclass(frozen=True)
class Installation:
    timer: Timer
    changed: bool
    # The schedulers that kept it before.
    replaced: list[str]


def find_timer(config: Config) -> Timer | None:
    job = job_for(config)
    return next((_describe(config, job, scheduler) for scheduler in _keepers(job.name)), None)


def install_timer(config: Config, choice: str | None, *, dry_run: bool) -> Installation:
    """Installs the timer: with the chosen scheduler, the one that has it already, or this machine's usual."""
    job = job_for(config)
    keepers = _keepers(job.name)
    scheduler = SCHEDULERS[choice] if choice else keepers[0] if keepers else _usual_scheduler()
    before = _describe(config, job, scheduler)
    others = [each for each in keepers if each is not scheduler]
    if not dry_run:
        scheduler.install(job)
        for other in others:
            other.remove(job.name)
    timer = replace(before, files=scheduler.render(job)) if dry_run else _describe(config, job, scheduler)
    changed = bool(others) or not (before.current and before.active)
    return Installation(timer, changed, [other.name for other in others])


def remove_timer(config_file: Path, *, dry_run: bool) -> dict[str, Texts]:
    """What each scheduler had. The config need not be sound, or there at all."""
    name = job_name(config_file)
    found = {scheduler.name: scheduler.read(name) for scheduler in _keepers(name)}
    for scheduler in () if dry_run else found:
        SCHEDULERS[scheduler].remove(name)
    return found


def _keepers(name: str) -> list[Scheduler]:
    return [scheduler for scheduler in _EVERY if scheduler.read(name)]


def _usual_scheduler() -> Scheduler:
    if sys.platform == "darwin":
        return _LAUNCHD
    if os.geteuid() == 0 and _BOOTED_WITH_SYSTEMD.is_dir():
        return _SYSTEM
    return _USER if _USER.is_running() else _CRON


def _describe(config: Config, job: Job, scheduler: Scheduler) -> Timer:
    wanted = scheduler.render(job)
    found = scheduler.read(job.name)
    return Timer(
        job.name,
        scheduler.name,
        files=found or wanted,
        installed=bool(found),
        active=bool(found) and scheduler.is_active(job.name),
        current=found == wanted,
        warnings=[*scheduler.warnings(job), *_warnings(config, job)],
    )


def _warnings(config: Config, job: Job) -> Iterator[Caveat]:
    for path, source in product((job.command[0], str(config.path)), config.sources):
        if is_within(path, str(source.path)):
            yield Caveat(
                f"{with_tilde(path)} lies in the source {source.name}, and would be lost with it",
                "Move it elsewhere, and install the timer again.",
            )
    for mirror in config.mirrors:
        if "SSH_AUTH_SOCK" in os.environ and _SSH_URL.match(mirror.url):
            yield Caveat(
                f"the timer may not reach your SSH agent, which mirror {mirror.name} may need",
                "Give the mirror a deploy key with no passphrase, named in ~/.ssh/config.",
            )
