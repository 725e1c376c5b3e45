"""Step one: list a source's paths with their stat. Only what may be a browser's is opened."""

import errno
import os
import stat
import zlib
from collections.abc import Collection, Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from knowngood.config.model import Source
from knowngood.config.policy.browsers import PROFILE, browser_entries
from knowngood.config.policy.resolve import Policies
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.policy import PolicyDecision
from knowngood.model.system.files import is_within, way_to, with_tilde
from knowngood.model.system.stamps import Stamp, stamp_at, stamp_of
from knowngood_filters.model import Role

# Where a restore keeps what it displaced. It holds real secrets, so no rule and no link can have it read.
UNDO_FOLDER = ".knowngood-undo"
# Where it sets aside the last copy of a secret, for good.
SECRETS_FOLDER = ".knowngood-secrets"
DRAFT = ".knowngood-undo.draft"

# Fewer than this may well have been deleted one by one.
_MANY_FILES = 3
# As many as the kernel follows.
_MOST_LINKS = 40
_HEAD_BYTES = 64 * 1024
_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


class Named(NamedTuple):
    """What is known of a file from the reference that leads to it."""

    # With the links among its folders followed.
    path: str
    role: Role
    loaded_by: str
    read_as: str | None
    # Whether the profile gave its name, or it is part of a skill or a plugin.
    is_expected: bool
    is_hashed: bool


class FileStat(NamedTuple):
    """What is used of a file's stat. One is held for every file, and the whole takes far more memory."""

    st_mode: int
    st_uid: int
    st_gid: int
    st_nlink: int
    st_dev: int
    st_ino: int
    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int

    @property
    def st_ctime(self) -> float:
        return self.st_ctime_ns / 1e9

    @property
    def stamp(self) -> Stamp:
        return (self.st_ino, self.st_size, self.st_mtime_ns, self.st_ctime_ns)

    @property
    def identity(self) -> tuple[int, int]:
        return self.st_dev, self.st_ino


def _slim(status: os.stat_result) -> FileStat:
    return FileStat(
        status.st_mode, status.st_uid, status.st_gid, status.st_nlink, status.st_dev, *stamp_of(status)
    )


class Found(NamedTuple):
    # With every link resolved.
    real: str
    # Of what `real` names or, for a link that leads nowhere or to a folder, of the link.
    status: FileStat
    stamp: Stamp
    # The target as written, where the path itself is a link.
    link: str | None
    # Its path as it reads after each link that led to it, here or in a folder above.
    via: tuple[str, ...]
    named: Named | None = None


@dataclass
class Scan:
    """Paths are relative to the source."""

    files: dict[str, Found] = field(default_factory=dict)
    # The real path of each folder that was walked.
    folders: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, PolicyDecision] = field(default_factory=dict)
    # Nothing is known about these, or about what lies below them.
    unread: dict[str, ReadError] = field(default_factory=dict)
    # Every absolute path whose stat the result rests on, with the stamp of what it leads to.
    watched: dict[str, Stamp] = field(default_factory=dict)

    @cached_property
    def unlisted(self) -> list[str]:
        """The paths that were seen, and are no part of any file's path."""
        parents = {name.rpartition("/")[0] for name in (*self.files, *self.folders)}
        return [*self.ignored, *self.unread, *(self.folders.keys() - parents)]


class _TooManyFiles(Exception):
    pass


def scan_source(
    source: Source,
    policies: Policies,
    off_limits: tuple[str, ...],
    known: Container[str] = (),
    last_seen: Collection[str] = (),
    named: Mapping[str, Named] | None = None,
) -> Scan:
    """Lists a source's files with their stats.

    No link may lead into the folders `off_limits`. These same rules did not ignore the `known` files.
    """
    if lost := _lost(source, last_seen):
        return Scan(unread={"": lost})
    scanner = _Scanner(policies, off_limits, known)
    try:
        scanner.root(str(source.path))
        for place, location in source.places.items():
            scanner.visit(str(location), place, via=(), above=())
        for name, each in (named or {}).items():
            scanner.take(name, each)
    except _TooManyFiles:
        hint = "Add a rule that ignores its bulk folders, or name a smaller folder."
        return Scan(unread={"": ReadError(f"it has more than {limits.SOURCE_FILES:,} files", hint)})
    return scanner.scan


def is_hollow(path: Path) -> bool:
    """Whether it is a folder with nothing in it, as a mount point is without its volume."""
    try:
        with os.scandir(path) as children:
            return next(children, None) is None
    except OSError:
        return False


def is_ours(path: str) -> bool:
    return ".knowngood-" in path and not {UNDO_FOLDER, SECRETS_FOLDER, DRAFT}.isdisjoint(path.split("/"))


def _lost(source: Source, last_seen: Collection[str]) -> ReadError | None:
    """A folder that held files and now can hold none, or has lost many at once, is as good as missing."""
    places = (*source.places, *source.outside)
    inside = [name for name in last_seen if not any(is_within(name, place) for place in places)]
    if len(inside) >= _MANY_FILES and is_hollow(source.path):
        hint = "Its last recorded state is kept. Mount or restore it. If this is meant, put any file in it."
        return ReadError(f"{with_tilde(source.path)} is empty", hint)
    if len(inside) > 1 and os.path.isfile(source.path):
        hint = "Its last recorded state is kept. Move the file away, or give the source a new name."
        return ReadError(f"{with_tilde(source.path)} was a folder, and is now a file", hint)
    return None


def _stops(link: str) -> Iterator[str]:
    """The path after each link on its way is followed. A private folder that it passes may be a link too."""
    folder, name = os.path.split(link)
    ahead, followed = [name], 0
    while ahead and followed < _MOST_LINKS:
        step = os.path.normpath(os.path.join(folder, ahead.pop(0)))
        try:
            target = os.readlink(step)
        except OSError:
            folder = step
        else:
            folder = "/" if os.path.isabs(target) else folder
            ahead, followed = target.split("/") + ahead, followed + 1
            yield os.path.normpath(os.path.join(folder, *ahead))


def unreadable(error: OSError) -> ReadError:
    if isinstance(error, PermissionError):
        return ReadError("permission denied", "Run knowngood as its owner, or add a rule that ignores it.")
    return ReadError(f"it cannot be read: {error.strerror}", "It is tried again on the next run.")


class _Scanner:
    def __init__(self, policies: Policies, off_limits: tuple[str, ...], known: Container[str]) -> None:
        self.scan = Scan()
        self._policies = policies
        self._off_limits = off_limits
        self._known = known
        self._taken: set[str] = set()

    def root(self, path: str) -> None:
        try:
            status = os.stat(path)
            self._watch(path, status)
        except (FileNotFoundError, NotADirectoryError):
            hint = "Its last recorded state is kept. Restore it, or take the source out of the config."
            self.scan.unread[""] = ReadError(f"{with_tilde(path)} is missing", hint)
        except OSError as error:
            self.scan.unread[""] = unreadable(error)
        else:
            if stat.S_ISDIR(status.st_mode):
                self._folder(os.path.realpath(path), "", status, via=(), above=())
            else:
                self.visit(path, os.path.basename(path), via=(), above=())

    def take(self, name: str, named: Named) -> None:
        """A file that the agent loads. Only the user's own rule, or a browser around it, keeps it out."""
        if name not in self.scan.files:
            if (decision := self._policies.by_user(name)) and decision.policy.is_ignored:
                self.scan.ignored[name] = decision
                return
            if any(
                self.scan.ignored.get(step) is PROFILE or step in self.scan.unread for step in way_to(name)
            ):
                return
            self.scan.ignored.pop(name, None)
            self._taken.add(name)
            self.visit(named.path, name, via=(), above=(), has_wal=False)
        if found := self.scan.files.get(name):
            # With this in its stamp, the file is read again when only the reference has changed.
            mark = zlib.crc32(ascii(named).encode())
            self.scan.files[name] = found._replace(named=named, stamp=(*found.stamp, mark))

    def visit(
        self, path: str, name: str, *, via: tuple[str, ...], above: tuple[str, ...], has_wal: bool = True
    ) -> None:
        if is_ours(name):
            return
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                self._folder(path, name, status, via=via, above=above)
            elif (
                name not in self._known
                and name not in self._taken
                and (decision := self._policies.ignored(name))
            ):
                self.scan.ignored[name] = decision
            elif stat.S_ISLNK(status.st_mode):
                self._link(path, name, status, via=(*via, *_stops(path)), above=above)
            else:
                stamp = self._watch(path, status) + (self._wal_stamp(path) if has_wal else ())
                self._add(name, Found(path, _slim(status), stamp, None, via))
        except (FileNotFoundError, NotADirectoryError):
            self.scan.watched[path] = ()
        except OSError as error:
            self.scan.unread[name] = unreadable(error)

    def _folder(
        self, path: str, name: str, status: os.stat_result, *, via: tuple[str, ...], above: tuple[str, ...]
    ) -> None:
        if name and (decision := self._policies.for_folder(name, ())):
            self.scan.ignored[name] = decision
            return
        if len(above) > limits.NESTING:
            hint = "Add a rule that ignores it."
            self.scan.unread[name] = ReadError(f"it lies more than {limits.NESTING} folders deep", hint)
            return
        try:
            children = set(os.listdir(path))
        except OSError as error:
            if not name or not isinstance(error, FileNotFoundError):
                self.scan.unread[name] = unreadable(error)
            return
        self._watch(path, status)
        if name and (decision := self._policies.for_folder(name, children)):
            self.scan.ignored[name] = decision
            return
        of_browser = browser_entries(children, lambda child: self._head(f"{path}/{child}"))
        if name and len(children) > 1 and of_browser == children:
            self.scan.ignored[name] = PROFILE
            return
        self.scan.folders[name] = path
        prefix, above = f"{name}/" if name else "", (*above, path)
        self.scan.ignored.update((prefix + child, PROFILE) for child in of_browser)
        for child in sorted(children - of_browser):
            has_wal, child_via = f"{child}-wal" in children, via and tuple(f"{stop}/{child}" for stop in via)
            self.visit(f"{path}/{child}", prefix + child, via=child_via, above=above, has_wal=has_wal)

    def _link(
        self, path: str, name: str, status: os.stat_result, *, via: tuple[str, ...], above: tuple[str, ...]
    ) -> None:
        target, real, stamp = os.readlink(path), os.path.realpath(path), stamp_of(status)
        self._add(name, Found(real, _slim(status), stamp, target, via))
        if any(is_within(real, folder) or is_within(folder, real) for folder in self._off_limits):
            return
        if is_ours(real):
            return
        try:
            target_status = os.stat(path)
        except OSError as error:
            if error.errno not in _LEADS_NOWHERE:
                del self.scan.files[name]  # its content may well be there, so its last state is kept
                raise
            self.scan.watched[path] = ()
            return
        self._watch(path, target_status)
        if stat.S_ISREG(target_status.st_mode):
            stamp += self._watch(real, target_status) + self._wal_stamp(real)
            self._add(name, Found(real, _slim(target_status), stamp, target, via))
        elif stat.S_ISDIR(target_status.st_mode) and not any(is_within(folder, real) for folder in above):
            self._folder(real, name, target_status, via=via, above=above)
            if name in self.scan.ignored:
                del self.scan.files[name]

    def _head(self, path: str) -> bytes:
        """Nothing, unless it is a file that can be read."""
        with suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                self._watch(path, status)
                with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                    return file.read(_HEAD_BYTES)
        return b""

    def _add(self, name: str, found: Found) -> None:
        self.scan.files[name] = found
        if len(self.scan.files) > limits.SOURCE_FILES:
            raise _TooManyFiles

    def _watch(self, path: str, status: os.stat_result) -> Stamp:
        stamp = self.scan.watched[path] = stamp_of(status)
        return stamp

    def _wal_stamp(self, path: str) -> Stamp:
        """A database's own stat stands still while writes go to its WAL."""
        stamp = self.scan.watched[f"{path}-wal"] = stamp_at(f"{path}-wal")
        return stamp
