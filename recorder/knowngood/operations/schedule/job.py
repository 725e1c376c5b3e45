"""What a timer runs: this installation, this config, and the variables that decide where things are."""

import hashlib
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from knowngood.config.model import Config, Schedule
from knowngood.config.policy.location import VARIABLE
from knowngood.model.errors import UsageError
from knowngood_mirror.git import require_version

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# The default store is found by the first, and git's own settings by the second.
_FOLDER_VARIABLES = ("XDG_STATE_HOME", "XDG_CONFIG_HOME")


@dataclass(frozen=True)
class Job:
    name: str
    command: tuple[str, ...]
    environment: dict[str, str]
    schedule: Schedule


def job_name(config_file: Path) -> str:
    """Each config has its own, so several can be scheduled side by side."""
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
