"""Where the copies for an undo wait, and their end after a week. Every snapshot run comes by here."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from knowngood.capture.scan import UNDO_FOLDER
from knowngood.config.model import Config, Source
from knowngood_filters.lazy import regex

KEPT_SECONDS = 7 * 24 * 3600

# When the restore began, in nanoseconds, and the source's name.
_NAME = regex(r"([0-9]{19})-(.+)")


def waiting(source: Source) -> Iterator[tuple[int, Path]]:
    """Each restore's start and folder. For a source that is one file, they lie beside it."""
    home = Path(os.path.realpath(source.path if source.path.is_dir() else source.path.parent), UNDO_FOLDER)
    with suppress(OSError):
        for folder in [] if home.is_symlink() else list(home.iterdir()):
            named = _NAME.fullmatch(folder.name)
            if named and named[2] == source.name and not folder.is_symlink():
                yield int(named[1]), folder


def has_expired(started_ns: int, folder: Path) -> bool:
    return time.time() - min(started_ns / 1e9, folder.stat().st_mtime) > KEPT_SECONDS


def expire_copies(config: Config) -> None:
    for source in config.sources:
        for started_ns, folder in waiting(source):
            with suppress(OSError):
                if has_expired(started_ns, folder):
                    discard(folder)


def discard(folder: Path) -> None:
    """The undo folder itself goes with its last restore."""
    import shutil

    shutil.rmtree(folder)
    if not any(_NAME.fullmatch(name) for name in os.listdir(folder.parent)):
        shutil.rmtree(folder.parent)
