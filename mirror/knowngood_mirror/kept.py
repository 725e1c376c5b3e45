"""Fetched copies that wait for the next reader, who then fetches only what moved.

A reader takes a copy by renaming it, and puts it back when all went well. So two readers never share one, and
none is used again after a failure or a kill.
"""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowngood_mirror.disk import make_private_folder

_KEPT_SECONDS = 30 * 24 * 3600
_TAKEN_SECONDS = 24 * 3600


class Keeping(NamedTuple):
    folder: Path
    # A history of no more commits is not kept, since it is fetched again about as quickly.
    short_history: int = 0

    def place(self, *asked_for: object) -> Path:
        """The name tells nothing, since a URL may hold a token."""
        return self.folder / hashlib.sha256(ascii(asked_for).encode()).hexdigest()[:32]


def take(place: Path) -> Path | None:
    """Where the copy lies now, if there was one."""
    _expire(place.parent)
    try:
        os.utime(place)
        return place.rename(_own_name(place))
    except OSError:
        return None


def put_back(copy: Path, place: Path) -> None:
    """Puts a fetched copy back for the next reader.

    It only saves time, so it may fail: another reader may have been first.
    """
    waiting = copy if copy.parent == place.parent else _own_name(place)
    try:
        shutil.rmtree(copy / "lfs", ignore_errors=True)
        make_private_folder(place.parent)
        if waiting != copy:
            shutil.move(copy, waiting)
        waiting.rename(place)
    except OSError:
        shutil.rmtree(waiting, ignore_errors=True)


def _own_name(place: Path) -> Path:
    return place.with_suffix(f".{os.urandom(8).hex()}")


def _expire(folder: Path) -> None:
    with suppress(OSError):
        for copy in list(folder.iterdir()):
            if time.time() - copy.stat().st_mtime > (_TAKEN_SECONDS if copy.suffix else _KEPT_SECONDS):
                shutil.rmtree(copy)
