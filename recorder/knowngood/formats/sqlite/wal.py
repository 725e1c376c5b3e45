"""Finds the committed pages in a write-ahead log. See sqlite.org/fileformat2.html, section 4."""

import os
import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import IO

from knowngood.formats.sqlite.errors import Deadline

HEADER_BYTES = 32
_FRAME_HEADER = struct.Struct(">II8sII")
_BYTE_ORDERS = {b"\x37\x7f\x06\x82": "<", b"\x37\x7f\x06\x83": ">"}
_PAGE_SIZES = {2**power for power in range(9, 17)}

Checksum = tuple[int, int]


def replay(log: IO[bytes], header: bytes, copy: IO[bytes], deadline: Deadline) -> None:
    """Write the log's committed pages into a copy of the main file, as a checkpoint would."""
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
