"""What the system's schedulers share: the job to run, its interval, and how their programs are called."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from knowngood.config.model import Config, Schedule
from knowngood.config.policy.location import VARIABLE
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.system.files import with_tilde, write_atomically
from knowngood_mirror.git import require_version

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# The default store is found by the first, and git's own settings by the second.
_FOLDER_VARIABLES = ("XDG_STATE_HOME", "XDG_CONFIG_HOME")
# The text of a timer, by the file that holds it.
Texts = dict[str, str]
OTHER_SCHEDULER = "Or choose another scheduler with --with, or keep `knowngood watch` running."
_PATIENCE = 30
# The intervals that a cron line keeps evenly, in seconds. `*/7` would end each hour with 4 minutes.
_EVEN_LINES = {
    60: "* * * * *",
    **{60 * minutes: f"*/{minutes} * * * *" for minutes in range(2, 60) if 60 % minutes == 0},
    3600: "0 * * * *",
    **{3600 * hours: f"0 */{hours} * * *" for hours in range(2, 24) if 24 % hours == 0},
    86_400: "0 0 * * *",
    7 * 86_400: "0 0 * * 0",
}


@dataclass(frozen=True)
class Job:
    name: str
    command: tuple[str, ...]
    environment: dict[str, str]
    schedule: Schedule


def job_name(config_file: Path) -> str:
    """The timer's name for a config. Each has its own, so several can be scheduled side by side."""
    return f"knowngood-{hashlib.sha256(os.fsencode(config_file)).hexdigest()[:8]}"


def job_for(config: Config) -> Job:
    require_version()
    command = (*_program(), "--config", str(config.path), "snapshot", "--quiet", "--trigger", "schedule")
    environment = {
        "HOME": os.path.expanduser("~"),
        "PATH": _search_path(config),
        **_locating_variables(config),
    }
    for word in (*command, *environment.values()):
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in word):
            raise UsageError(
                f"a timer cannot hold {word!a}: it has a control character or is not UTF-8",
                "Rename that folder, or reach it through a link with a plain name.",
            )
    return Job(job_name(config.path), command, environment, config.schedule)


def _program() -> tuple[str, ...]:
    script = Path(sys.executable).with_name("knowngood")
    return (str(script),) if script.is_file() else (sys.executable, "-P", "-m", "knowngood")


def _search_path(config: Config) -> str:
    """The folders in which this shell finds the programs that a run starts, in its order."""
    commands = (*(check.run for check in config.known_good.checks), config.notify.command)
    programs = ("git", "git-lfs", "ssh", *(command[0] for command in commands if command))
    needed = {os.path.dirname(os.path.abspath(found)) for name in programs if (found := shutil.which(name))}
    folders = [folder for folder in map(os.path.abspath, os.get_exec_path()) if folder in needed]
    return os.pathsep.join(dict.fromkeys([*folders, *_SYSTEM_PATH]))


def _locating_variables(config: Config) -> dict[str, str]:
    locations = repr(
        [source.profile.table.get(part) for source in config.sources for part in ("location", "loads")]
    )
    names = sorted({*_FOLDER_VARIABLES, *VARIABLE.findall(locations)})
    return {name: os.environ[name] for name in names if os.environ.get(name)}


@dataclass(frozen=True)
class Caveat:
    """Why a timer may not run as its owner expects."""

    message: str
    hint: str


class Scheduler(Protocol):
    name: str

    def render(self, job: Job) -> Texts: ...

    def read(self, name: str) -> Texts:
        """What is installed for the job of that name."""

    def is_active(self, name: str) -> bool: ...

    def warnings(self, job: Job) -> Iterable[Caveat]: ...

    def install(self, job: Job) -> None: ...

    def remove(self, name: str) -> None: ...


def ask(*command: str, feed: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """Runs one of the system's scheduler commands.

    A program that is missing or hangs has failed like any other.
    """
    environment = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(command, input=feed, capture_output=True, timeout=_PATIENCE, env=environment)
    except OSError as error:
        why = "it is not installed" if isinstance(error, FileNotFoundError) else str(error.strerror)
    except subprocess.TimeoutExpired:
        why = f"it did not answer within {_PATIENCE} s"
    return subprocess.CompletedProcess(command, 127, b"", why.encode())


def succeeds(*command: str) -> bool:
    return ask(*command).returncode == 0


def require(done: "subprocess.CompletedProcess[bytes]", hint: str) -> None:
    if done.returncode:
        why = " ".join(done.stderr.decode(errors="replace").split()) or f"exit {done.returncode}"
        raise KnowngoodError(f"`{shlex.join(done.args)}` failed: {why}", f"{hint} {OTHER_SCHEDULER}")


def read_files(paths: Iterable[Path]) -> Texts:
    return {str(path): path.read_text("utf-8", "replace") for path in paths if os.path.isfile(path)}


@contextmanager
def files_on_trial(texts: Texts) -> Iterator[None]:
    """Writes the files, and puts back what was there if the block fails."""
    before = read_files(map(Path, texts))
    write_files(texts)
    try:
        yield
    except KnowngoodError:
        write_files({path: before.get(path) for path in texts})
        raise


def write_files(texts: Mapping[str, str | None]) -> None:
    """Writes each file, or deletes it where its text is None."""
    for name, text in texts.items():
        path = Path(name)
        try:
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, text.encode(), 0o644)
        except OSError as error:
            raise KnowngoodError(
                f"cannot write {with_tilde(path)}: {error.strerror}",
                f"Run this as a user who may (root, for a system timer). {OTHER_SCHEDULER}",
            ) from None


def exact_line(schedule: Schedule) -> str | None:
    """The cron line that means just this, if there is one."""
    return schedule.cron or next((line for gap, line in _EVEN_LINES.items() if gap == schedule.every), None)


def nearest_even(every: float) -> int:
    """The longest interval that cron can keep and that is no longer than `every`, or else its shortest."""
    return max((gap for gap in _EVEN_LINES if gap <= every), default=min(_EVEN_LINES))
