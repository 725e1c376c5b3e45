"""A live database as plain files: what state they are in, and a copy that needs no lock."""

import fcntl
import os
import stat
import struct
import time
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from knowngood.formats.sqlite import errors
from knowngood.formats.sqlite.errors import Deadline
from knowngood.model.errors import ReadError

# The bytes that SQLite locks. A writer holds PENDING while it changes the main file in rollback mode.
_PENDING_BYTE = 0x40000000
_RESERVED_BYTE = _PENDING_BYTE + 1
_SHARED_FIRST, _SHARED_BYTES = _PENDING_BYTE + 2, 510

_CHUNK_BYTES = 1024 * 1024
# Writes this close together can share a file time. Some file systems count whole seconds, in twos.
_CLOCK_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
HEADER_BYTES = 32
_FRAME_HEADER = struct.Struct(">II8sII")
_BYTE_ORDERS = {b"\x37\x7f\x06\x82": "<", b"\x37\x7f\x06\x83": ">"}
_PAGE_SIZES = {2**power for power in range(9, 17)}
Checksum = tuple[int, int]


class Unsteady(ReadError):
    """The database could not be read at this moment. Another try may succeed."""


@dataclass(frozen=True)
class DatabaseStamp:
    """What moves when the main file is written, or the log is begun again."""

    size: int
    mtime_ns: int
    ctime_ns: int
    # It holds the change counter, which every commit raises in rollback mode.
    header: bytes
    # It holds salts, drawn anew for each log. Empty if there is no log.
    log_header: bytes

    @property
    def wal_mode(self) -> bool:
        return self.header[18:19] == b"\2" or bool(self.log_header)

    @property
    def recent(self) -> bool:
        """Whether another write could still leave the file's times as they are."""
        tick = _CLOCK_TICK_NS if self.ctime_ns % 10**9 else _COARSE_TICK_NS
        return abs(time.time_ns() - self.ctime_ns) < tick


class DatabaseFiles:
    """A live database's files, held open.

    Closing any descriptor of a file drops the process's locks on it, so this one outlives our connections.
    """

    def __init__(self, path: Path) -> None:
        # SQLite keeps its side files beside a link's target.
        self.path = os.path.realpath(path)
        self._descriptor = _open_regular(self.path)

    def close(self) -> None:
        os.close(self._descriptor)

    def stamp(self) -> DatabaseStamp:
        """The files' state, at a moment when the main file is not half written."""
        stamp = self._stamp()
        self._require_whole(stamp)
        return stamp

    def require_unchanged(self, before: DatabaseStamp) -> None:
        # The reverse of the order in `stamp`, so that no commit can slip between the two checks.
        self._require_whole(before)
        if self._stamp() != before:
            raise Unsteady(*errors.RESTLESS)

    def log_size(self) -> int:
        try:
            return os.stat(self.path + "-wal").st_size
        except FileNotFoundError:
            return 0

    def last_commit(self) -> str:
        """A text that changes with each commit. Once the log has been emptied, it is the mtime."""
        stamp = self.stamp()
        if not stamp.wal_mode:
            return stamp.header[24:28].hex()
        with suppress(FileNotFoundError), open(_open_regular(self.path + "-wal"), "rb", buffering=0) as log:
            if logged := last_commit(log, stamp.log_header):
                return logged
        return str(stamp.mtime_ns)

    def hold_side_files(self) -> bool:
        """Keeps a closing writer from deleting -wal and -shm, and returns whether both are there.

        SQLite would make them again for us. This is the lock of every WAL reader, and stops no write.
        """
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, _SHARED_BYTES, _SHARED_FIRST)
        except OSError:
            return False
        return self.log_size() > 0 and os.path.isfile(self.path + "-shm")

    def release_side_files(self) -> None:
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, _SHARED_BYTES, _SHARED_FIRST)

    def copy_to(self, copy: IO[bytes], before: DatabaseStamp, deadline: errors.Deadline) -> None:
        """Copies the database as of one commit, with what its log holds."""
        recent = before.recent
        checksum = 0
        for chunk in self._chunks(deadline):
            copy.write(chunk)
            checksum = zlib.crc32(chunk, checksum) if recent else 0
        if before.log_header:
            self._replay_log(copy, before, deadline)
            return
        self.require_unchanged(before)
        if recent and checksum != self._checksum(deadline):
            raise Unsteady(*errors.RESTLESS)

    def _replay_log(self, copy: IO[bytes], before: DatabaseStamp, deadline: errors.Deadline) -> None:
        """Applies the write-ahead log to the copy.

        Writes may go on: until the log is begun again, it holds every page that moved under the copy.
        """
        try:
            with open(_open_regular(self.path + "-wal"), "rb", buffering=0) as log:
                replay(log, before.log_header, copy, deadline)
        except FileNotFoundError:
            raise Unsteady(*errors.RESTLESS) from None
        if self._side_header("-wal", HEADER_BYTES) != before.log_header:
            raise Unsteady(*errors.RESTLESS)

    def _chunks(self, deadline: errors.Deadline) -> Iterator[bytes]:
        for offset in range(0, os.fstat(self._descriptor).st_size, _CHUNK_BYTES):
            deadline.check()
            yield os.pread(self._descriptor, _CHUNK_BYTES, offset)

    def _checksum(self, deadline: errors.Deadline) -> int:
        checksum = 0
        for chunk in self._chunks(deadline):
            checksum = zlib.crc32(chunk, checksum)
        return checksum

    def _stamp(self) -> DatabaseStamp:
        status, named = os.fstat(self._descriptor), os.stat(self.path)
        if not os.path.samestat(status, named):
            raise ReadError("the database was replaced while it was read", "It is read on the next run.")
        header = os.pread(self._descriptor, 100, 0)
        log_header = self._side_header("-wal", HEADER_BYTES) if header else b""
        return DatabaseStamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, header, log_header)

    def _require_whole(self, stamp: DatabaseStamp) -> None:
        if not stamp.wal_mode and self._locked(_PENDING_BYTE):
            raise Unsteady(*errors.LOCKED)
        if any(self._side_header("-journal", 8)) and not self._locked(_RESERVED_BYTE):
            raise Unsteady(*errors.HOT_JOURNAL)

    def _locked(self, byte: int) -> bool:
        """Whether another process has locked the byte. Asking takes no lock."""
        os.lseek(self._descriptor, byte, os.SEEK_SET)
        try:
            os.lockf(self._descriptor, os.F_TEST, 1)
        except OSError as error:
            # Any other error is a file system without locks.
            return isinstance(error, BlockingIOError | PermissionError)
        return False

    def _side_header(self, suffix: str, size: int) -> bytes:
        try:
            descriptor = _open_regular(self.path + suffix)
        except FileNotFoundError:
            return b""
        try:
            header = os.read(descriptor, size)
        finally:
            os.close(descriptor)
        return header if len(header) == size else b""


def _open_regular(path: str) -> int:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise ReadError("the database or one of its side files is not a regular file", "Move it away.")
    return descriptor


def replay(log: IO[bytes], header: bytes, copy: IO[bytes], deadline: Deadline) -> None:
    """Writes the log's committed pages into a copy of the main file, as a checkpoint would."""
    page_size = int.from_bytes(header[8:12])
    if header[:4] not in _BYTE_ORDERS or page_size not in _PAGE_SIZES:
        return
    pending: dict[int, int] = {}
    committed: dict[int, int] = {}
    page_count = 0
    for page, offset, pages_after_commit in _valid_frames(log, header, page_size):
        deadline.check()
        pending[page] = offset
        if pages_after_commit:
            committed.update(pending)
            pending.clear()
            page_count = pages_after_commit
    if not page_count:
        return
    # Each page of a real database is in one of the two files, bar the page that holds the locks.
    page_count = min(page_count, copy.seek(0, os.SEEK_END) // page_size + len(committed) + 1)
    for page, offset in committed.items():
        if page <= page_count:
            copy.seek((page - 1) * page_size)
            copy.write(os.pread(log.fileno(), page_size, offset))
    copy.truncate(page_count * page_size)


def last_commit(log: IO[bytes], header: bytes) -> str:
    """The log's salts and the number of its last commit's frame. Empty if it holds no commit."""
    page_size, salts = int.from_bytes(header[8:12]), header[16:24]
    if page_size not in _PAGE_SIZES:
        return ""
    frame_size = _FRAME_HEADER.size + page_size
    offsets = range(HEADER_BYTES, os.fstat(log.fileno()).st_size - frame_size + 1, frame_size)
    # A log is begun again from its start, with new salts, so the stale frames are at its end.
    end = bisect_left(offsets, True, key=lambda offset: os.pread(log.fileno(), 8, offset + 8) != salts)
    commits = (frame for frame in reversed(range(end)) if any(os.pread(log.fileno(), 4, offsets[frame] + 4)))
    return next((f"{salts.hex()}+{frame + 1}" for frame in commits), "")


def _valid_frames(log: IO[bytes], header: bytes, page_size: int) -> Iterator[tuple[int, int, int]]:
    """Each frame's page number, content offset and commit size, up to the first stale or torn one."""
    order = _BYTE_ORDERS[header[:4]]
    checksum = _checksum(header[:24], order, (0, 0))
    if checksum != struct.unpack(">II", header[24:]):
        return
    frame_size = _FRAME_HEADER.size + page_size
    for offset in range(HEADER_BYTES, os.fstat(log.fileno()).st_size, frame_size):
        frame = os.pread(log.fileno(), frame_size, offset)
        if len(frame) < frame_size:
            return
        page, pages_after_commit, salt, *stated = _FRAME_HEADER.unpack_from(frame)
        if salt != header[16:24] or not page:
            return
        checksum = _checksum(frame[:8] + frame[_FRAME_HEADER.size :], order, checksum)
        if list(checksum) != stated:
            return
        yield page, offset + _FRAME_HEADER.size, pages_after_commit


def _checksum(data: bytes, order: str, previous: Checksum) -> Checksum:
    first, second = previous
    for even, odd in struct.iter_unpack(order + "II", data):
        first = (first + even + second) & 0xFFFFFFFF
        second = (second + odd + first) & 0xFFFFFFFF
    return first, second
