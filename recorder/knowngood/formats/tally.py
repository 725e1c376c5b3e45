"""Counts the bytes, lines and usage of a growing file, reading on from where the last run stopped."""

import hashlib
import os
import stat
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from knowngood.formats.usage import Counts, LineUsage, UsageReader
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.policy import UsageSpec
from knowngood_filters.model import Value

# Small enough that malloc reuses its memory, and does not map it afresh for each.
_CHUNK_BYTES = 60 * 1024
_SAMPLES = 8
_SAMPLE_BYTES = 4096
# The lines that repeat a reply's usage stand close together, so only the latest replies are remembered.
_RECENT_REPLIES = 64


class Tally(NamedTuple):
    figures: dict[str, Value]
    cursor: Value
    # Whether what was counted before is no longer there: the file was cut, rewritten or rotated.
    rewritten: bool


@dataclass
class _Cursor:
    """How far a file has been read, and what was found. It holds no content."""

    spec: str
    inode: int = 0
    mtime_ns: int = 0
    size: int = 0
    checksum: int = 0
    lines: int = 0
    # Where the unfinished last line starts.
    line_start: int = 0
    usage: Counts = field(default_factory=Counts)
    recent: dict[str, Counts] = field(default_factory=dict)

    def add(self, usage: LineUsage) -> None:
        self.usage = self.usage.plus(usage.counts)
        if usage.id is None:
            return
        reply = _digest(usage.id)
        if earlier := self.recent.pop(reply, None):
            self.usage = self.usage.minus(earlier)
        self.recent[reply] = usage.counts
        if len(self.recent) > _RECENT_REPLIES:
            del self.recent[next(iter(self.recent))]

    def dump(self) -> Value:
        recent = [[reply, *counts] for reply, counts in self.recent.items()]
        return {**vars(self), "usage": list(self.usage), "recent": recent}

    @staticmethod
    def load(saved: Value) -> "_Cursor | None":
        try:
            recent = {reply: Counts(*counts) for reply, *counts in saved["recent"]}
            return _Cursor(**{**saved, "usage": Counts(*saved["usage"]), "recent": recent})
        except (TypeError, KeyError, ValueError):
            return None


def tally(path: Path, cursor: Value | None, usage: UsageSpec | None = None) -> Tally:
    """The figures of a file. An unfinished last line is in `bytes`, and otherwise waits for its end."""
    try:
        # Not blocking, in case a FIFO has taken the file's place.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return _tally(descriptor, _Cursor.load(cursor), usage)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise ReadError(
            f"cannot be read: {error.strerror}", "Check that the file is there, and its permissions."
        ) from error


def _tally(descriptor: int, earlier: _Cursor | None, usage: UsageSpec | None) -> Tally:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise ReadError("is not a regular file", "Give it the policy `ignore`.")
    spec = _digest(repr(asdict(usage))) if usage else ""
    rewritten = earlier is not None and (
        status.st_size < earlier.size or _checksum(descriptor, earlier.size) != earlier.checksum
    )
    if earlier and not rewritten and earlier.spec == spec and _only_grew(earlier, status):
        cursor = earlier
    else:
        cursor = _Cursor(spec)

    if usage:
        _read_usage(descriptor, cursor, status.st_size, UsageReader(usage))
    else:
        for _ in _chunks(descriptor, cursor, status.st_size):
            pass
    cursor.inode, cursor.mtime_ns = status.st_ino, status.st_mtime_ns
    cursor.checksum = _checksum(descriptor, cursor.size)

    figures: dict[str, Value] = {"bytes": cursor.size, "lines": cursor.lines}
    if usage:
        figures["usage"] = cursor.usage._asdict()
    return Tally(figures, cursor.dump(), rewritten)


def _only_grew(cursor: _Cursor, status: os.stat_result) -> bool:
    """A file that was replaced, or written without growing, may differ between the samples."""
    return cursor.inode == status.st_ino and (
        status.st_size > cursor.size or status.st_mtime_ns == cursor.mtime_ns
    )


def _chunks(descriptor: int, cursor: _Cursor, end: int) -> Iterator[bytes]:
    """The bytes from the cursor to `end`. The cursor moves over each chunk and counts its lines."""
    while chunk := os.pread(descriptor, min(_CHUNK_BYTES, end - cursor.size), cursor.size):
        # Removing line ends finds them with memchr, which outruns `count`.
        if line_ends := len(chunk) - len(chunk.replace(b"\n", b"")):
            cursor.lines += line_ends
            cursor.line_start = cursor.size + chunk.rindex(b"\n") + 1
        cursor.size += len(chunk)
        yield chunk


def _read_usage(descriptor: int, cursor: _Cursor, end: int, reader: UsageReader) -> None:
    start, position = cursor.line_start, cursor.size
    for chunk in _chunks(descriptor, cursor, end):
        if cursor.line_start > start:
            first, *others, _ = chunk.split(b"\n")
            # The first line began in an earlier chunk. Reading it again spares holding a huge one.
            length = position + len(first) - start
            if length <= limits.USAGE_LINE_BYTES:
                others.insert(0, os.pread(descriptor, length, start))
            for usage in filter(None, map(reader.read, others)):
                cursor.add(usage)
        start, position = cursor.line_start, cursor.size


def _checksum(descriptor: int, size: int) -> int:
    """A checksum of samples from the first `size` bytes, both ends included.

    It is too short to leak content.
    """
    length = min(size, _SAMPLE_BYTES)
    offsets = {(size - length) * step // (_SAMPLES - 1) for step in range(_SAMPLES)}
    return zlib.crc32(b"".join(os.pread(descriptor, length, offset) for offset in sorted(offsets)))


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=6).hexdigest()
