"""Checks of the machine: programs, sources, permissions and disk."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from knowngood.capture.observe import Observation, observe
from knowngood.capture.pending import find_pending
from knowngood.config.model import Config
from knowngood.formats.sqlite.connect import require_sqlite
from knowngood.model import words
from knowngood.model.policy import Policy
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.doctor.finding import Diagnosis
from knowngood.store.store import KEY_BYTES, Store
from knowngood_mirror import lfs
from knowngood_mirror.git import require_version

_PROBLEMS_SHOWN = 5
_TOO_LITTLE_ROOM, _LITTLE_ROOM = 50_000_000, 500_000_000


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
    """The programs that the config names are looked for, and not run."""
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
    faults = [*_store_permissions(config.store)]
    private = {mirror.folder: "your instructions and memory" for mirror in config.mirrors if mirror.folder}
    if config.notify.urls or config.notify.ping:
        private[config.path] = "the URLs that notifications go to"
    for path, content in private.items():
        if _is_open(path):
            faults.append(
                Diagnosis("warning", f"other users can read {with_tilde(path)}: {content}", _shut(path))
            )
    yield from faults or [Diagnosis("ok", "the store is private and writable")]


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
