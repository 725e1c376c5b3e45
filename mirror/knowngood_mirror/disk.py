"""Make what was written outlast a power cut."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


def sync(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache. Some file systems there offer nothing more."""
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


def sync_way(top: Path, *paths: Path) -> None:
    """Those of the paths that exist, and the folders from them up to `top`."""
    folders = (folder for path in paths for folder in path.parents if folder.is_relative_to(top))
    for each in dict.fromkeys([*paths, *folders]):
        with suppress(FileNotFoundError, NotADirectoryError):
            sync_path(each)
