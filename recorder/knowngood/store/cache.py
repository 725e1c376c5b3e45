"""What each file looked like when it was last read, so that only those that moved are read again."""

import marshal
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from knowngood.model.system.files import write_atomically

# Raised when redaction finds more than it did, so that every file is read again.
_RULES = 3

# By placeholder, the bytes of a file at which that secret starts and ends.
Offsets = dict[str, tuple[int, int]]


class Cached(NamedTuple):
    # None where the file must be read again whatever its stat says.
    stamp: tuple[int, ...] | None
    # Of its entry.
    digest: bytes
    # Where a summary reads on from.
    cursor: Any
    secrets: Sequence[str]
    # None where its secrets can only be found by searching it.
    offsets: Offsets | None = None


def load_cache(path: Path, basis: str) -> dict[str, Cached] | None:
    """The cached files, or None unless the cache is whole and fits this history, journal, config and key."""
    written_for, files = _load(path)
    return files if written_for == f"{_RULES} {basis}" else None


def cached_secrets(path: Path) -> set[str]:
    """The placeholders of the secrets that the last run knew. They stay secrets however old the cache is."""
    return {placeholder for each in _load(path)[1].values() for placeholder in each.secrets}


def _load(path: Path) -> tuple[str | None, dict[str, Cached]]:
    try:
        written_for, files = read_checked(path)
        return written_for, {name: Cached(*row) for name, row in files.items()}
    except (ValueError, TypeError):
        return None, {}


def save_cache(path: Path, basis: str, files: dict[str, Cached]) -> None:
    write_checked(path, (f"{_RULES} {basis}", {name: tuple(cached) for name, cached in files.items()}))


def read_checked(path: Path) -> Any:
    """What `write_checked` wrote. None if it is missing or damaged."""
    try:
        return marshal.loads(zlib.decompress(path.read_bytes()))
    except (OSError, ValueError, EOFError, TypeError, zlib.error):
        return None


def write_checked(path: Path, value: Any, *, durable: bool = True) -> None:
    # Level 0 compresses nothing, but adds the checksum that shows damage. Later versions of marshal keep a
    # table of every object that they write.
    write_atomically(path, zlib.compress(marshal.dumps(value, 2), 0), durable=durable)
