"""Writes and locks that every part makes the same way: private, whole, and safe from a power cut."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK_PAUSE = 0.02


def write_atomically(
    path: Path, data: bytes, mode: int = 0o600, *, durable: bool = True, draft: Path | None = None
) -> None:
    """Replace a file whole. After a crash it holds its old bytes or, if `durable`, all of the new ones."""
    draft = draft or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with (
        replacing(path, draft, durable=durable),
        open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file,
    ):
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), mode)
        if durable:
            sync(file.fileno())


@contextmanager
def replacing(path: Path, draft: Path, *, durable: bool = True) -> Iterator[None]:
    """The block makes `draft`, which then takes the place of `path`. If the block fails, nothing is left."""
    draft.unlink(missing_ok=True)
    try:
        yield
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durable:
        sync_path(path.parent)


def take_lock(descriptor: int, patience: float | None = None, *, shared: bool = False) -> bool:
    """Whether the OS lock, which ends with its descriptor, was got within `patience` seconds (None: ever)."""
    operation = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if patience is None else fcntl.LOCK_NB)
    deadline = time.monotonic() + (patience or 0)
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, operation)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_LOCK_PAUSE)


def sync(descriptor: int) -> None:
    """Flushes a file to the drive.

    On macOS `fsync` stops at the drive's cache. Some file systems there offer nothing more.
    """
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def sync_path(path: Path) -> None:
    """A file, or a folder: a new name is durable only once its folder is."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def sync_with_parents(top: Path, *paths: Path) -> None:
    """Those of the paths that exist, and the folders from them up to `top`."""
    folders = (folder for path in paths for folder in path.parents if folder.is_relative_to(top))
    for each in dict.fromkeys([*paths, *folders]):
        with suppress(FileNotFoundError, NotADirectoryError):
            sync_path(each)


def make_private_folder(path: Path) -> None:
    if not path.parent.is_dir():
        make_private_folder(path.parent)
    path.mkdir(0o700, exist_ok=True)
    path.chmod(0o700)


def write_private(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file whole. The caller holds the repository's lock, so the draft's name can be fixed."""
    write_atomically(path, data, durable=durable, draft=path.with_name(path.name + ".draft"))


def write_marker(path: Path, text: str, *, durable: bool = False) -> None:
    write_private(path, text.encode(), durable=durable)


def read_marker(path: Path) -> str | None:
    try:
        return path.read_text("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
