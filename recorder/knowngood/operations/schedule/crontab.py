"""One line in the user's crontab. Every other byte of it stays as it is."""

import re
import shlex
import shutil
from collections.abc import Iterator

from knowngood.config.model import Schedule
from knowngood.model.errors import UsageError
from knowngood.operations.schedule.scheduler import (
    OTHER_SCHEDULER,
    Caveat,
    Job,
    Texts,
    ask,
    exact_line,
    nearest_even,
    require,
)

_PLACE = "crontab"
# Vixie cron and its heirs cut a command off, or refuse it, at 1,000 bytes.
_LONGEST_LINE = 990
_HOUR = 3600


class Crontab:
    name = "cron"

    def render(self, job: Job) -> Texts:
        return {_PLACE: crontab_line(job)}

    def read(self, name: str) -> Texts:
        """The job's lines in the crontab. Empty too where cron is missing or bars this user."""
        ours = [line for line in _split(ask("crontab", "-l").stdout) if _is_ours(line, name)]
        return {_PLACE: b"".join(ours).decode(errors="replace")} if ours else {}

    def is_active(self, name: str) -> bool:
        return any(not line.lstrip().startswith("#") for line in self.read(name).get(_PLACE, "").splitlines())

    def warnings(self, job: Job) -> Iterator[Caveat]:
        if not shutil.which("crontab"):
            yield Caveat("cron is not installed", f"Install it. {OTHER_SCHEDULER}")
        every = job.schedule.every
        if every and not exact_line(job.schedule):
            yield Caveat(
                f"cron cannot keep an even {_spelt(every)}, so it runs every {_spelt(nearest_even(every))}",
                f"Set `every` to that. {OTHER_SCHEDULER}",
            )
        if not every or every > _HOUR:
            yield Caveat(
                "cron does not make up for a run missed while the machine is asleep or off",
                f"On a laptop, set `every` to 1h or less. {OTHER_SCHEDULER}",
            )

    def install(self, job: Job) -> None:
        _replace(job.name, crontab_line(job).encode())

    def remove(self, name: str) -> None:
        _replace(name, b"")


def crontab_line(job: Job) -> str:
    when = exact_line(job.schedule) or exact_line(Schedule(nearest_even(job.schedule.every or 0)))
    # Variables go on the line itself: on lines of their own they would reach the user's other jobs.
    variables = (f"{name}={value}" for name, value in job.environment.items())
    command = " ".join(map(_quoted, ("/usr/bin/env", *variables, "nice", "-n", "10", *job.command)))
    line = f"{when} {command} # {job.name}\n"
    if len(line.encode()) > _LONGEST_LINE:
        raise UsageError(
            "the command is too long for a crontab line", f"Use shorter paths. {OTHER_SCHEDULER}"
        )
    return line


def _quoted(word: str) -> str:
    """A word quoted for a crontab line.

    To cron a bare % ends the command. Crons disagree on two backslashes in a row, so '' parts them.
    """
    return shlex.quote(word).replace("\\", "\\''").replace("%", "\\%")


def _is_ours(line: bytes, name: str) -> bool:
    return line.rstrip().endswith(f" # {name}".encode())


def _current_lines() -> list[bytes]:
    """A crontab that cannot be read must not pass for an empty one, and be overwritten."""
    done = ask("crontab", "-l")
    if done.returncode and re.search(rb"no crontab|can't open .*No such file", done.stderr):
        return []
    require(done, "Check that cron is installed, and that you may use it.")
    return _split(done.stdout)


def _split(crontab: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", crontab)


def _replace(name: str, line: bytes) -> None:
    before = _current_lines()
    place = next((number for number, each in enumerate(before) if _is_ours(each, name)), len(before))
    lines = [each.removesuffix(b"\n") + b"\n" for each in before if not _is_ours(each, name)]
    lines.insert(place, line)
    if lines != before:
        require(
            ask("crontab", "-", feed=b"".join(lines)), "The crontab is as it was: check it with crontab -e."
        )


def _spelt(seconds: float) -> str:
    """A duration as the config writes it."""
    units = {"d": 86_400, "h": _HOUR, "m": 60}
    return next(
        (f"{seconds / size:g}{unit}" for unit, size in units.items() if seconds % size == 0), f"{seconds:g}s"
    )
