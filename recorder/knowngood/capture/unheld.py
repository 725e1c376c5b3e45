"""Content that a large run lets go of, and reads from its file again when it is written.

It is never parked on disk: until the last file is read, it may hold a secret that is not known yet. Only a
file that redaction left as it was is let go, and its blob id proves that the same bytes are read again.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from knowngood.capture.read import NO_BLOBS, Captured, read_whole
from knowngood.capture.scan import Found
from knowngood.model.errors import ReadError
from knowngood.model.state import CONTENT, encoding_of
from knowngood_mirror.repository import blob_id

# How much content a run holds before it lets any go.
HELD_BYTES = 2 << 20
# A file that was written more recently may well be written again during the run, so those have room of their
# own. More of them than fit in it are a copy or a checkout, and no agent at work.
_QUIET_SECONDS = 60
HELD_RECENT_BYTES = 4 << 20


class ContentMoved(Exception):
    """A file no longer has the bytes that were let go."""


class Unheld:
    def __init__(self, *, may_let_go: bool) -> None:
        self._may_let_go = may_let_go
        # By whether the file is recent.
        self._read_bytes = {False: 0, True: 0}
        # Real paths, by blob id.
        self._files: dict[str, str] = {}

    def __contains__(self, blob: str | None) -> bool:
        return blob in self._files

    def thinned(self, captured: Captured, found: Found) -> Captured:
        """The capture without its content, if enough is held already and it can be read again."""
        is_recent = captured.entry.mtime > time.time() - _QUIET_SECONDS
        self._read_bytes[is_recent] += sum(map(len, captured.blobs.values()))
        if (
            self._may_let_go
            and self._read_bytes[is_recent] > (HELD_RECENT_BYTES if is_recent else HELD_BYTES)
            and captured.is_verbatim
            and encoding_of(captured.entry) == "utf-8"
        ):
            self._files[captured.entry.parts[CONTENT]] = found.real
            return replace(captured, blobs=NO_BLOBS)
        return captured

    def contents(self, captured: Captured) -> Iterable[bytes]:
        is_let_go = captured.is_verbatim and not captured.blobs
        return [self.read(captured.entry.parts[CONTENT])] if is_let_go else captured.blobs.values()

    def read(self, blob: str) -> bytes:
        with suppress(OSError, ReadError):
            if blob_id(data := read_whole(self._files[blob])) == blob:
                return data
        raise ContentMoved
