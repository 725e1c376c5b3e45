"""How each local mirror's files stood when git last found them clean.

Git reads a file again for as long as it is as young as the index, to the second. After a large checkout that
is thousands of files on every run. A stamp has nanoseconds, so it settles the question with one stat.
"""

import hashlib
import marshal
import time
from contextlib import suppress
from pathlib import Path

from knowngood.model import store_layout as layout
from knowngood.model.system.files import write_atomically
from knowngood.model.system.stamps import all_unmoved, load_stamps, packed, stamp_at
from knowngood_mirror.local import watched_paths
from knowngood_mirror.plan import MirrorTarget

# An edit could slip in between git's look and ours, so git is asked again this often.
_TRUSTED_SECONDS = 3600


def stamps_file(store: Path, url: str) -> Path:
    name = hashlib.sha256(url.encode(errors="surrogatepass")).hexdigest()[:16]
    return store / f"{layout.MIRROR_STAMPS}-{name}"


def is_untouched(store: Path, target: MirrorTarget) -> bool:
    path = stamps_file(store, target.url)
    try:
        is_recent = 0 <= time.time() - path.stat().st_mtime < _TRUSTED_SECONDS
        return is_recent and all_unmoved(load_stamps(str(path)))
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        return False


def save_stamps(store: Path, target: MirrorTarget) -> None:
    stamps = {path: stamp_at(path) for path in watched_paths(target)}
    with suppress(OSError):  # it only saves time
        write_atomically(stamps_file(store, target.url), marshal.dumps(packed(stamps)))


def forget(store: Path, target: MirrorTarget) -> None:
    with suppress(OSError):
        stamps_file(store, target.url).unlink()
