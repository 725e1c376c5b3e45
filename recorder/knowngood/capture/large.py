"""The `lfs` policy: a file's own bytes, searched for secrets and held until a snapshot keeps them."""

import hashlib
import os
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile

from knowngood.formats import search
from knowngood.formats.sqlite import errors
from knowngood.formats.sqlite.connect import consistent_copy
from knowngood.formats.sqlite.create import compacted
from knowngood.model import limits, words
from knowngood.model.errors import ReadError
from knowngood_filters.secrets.redactor import Redactor
from knowngood_mirror import lfs, lfs_objects
from knowngood_mirror.errors import GitError
from knowngood_mirror.repository import Repository

_IN_MEMORY_BYTES = 4 * 1024 * 1024


class LargeFile:
    """It waits in a file with no name, so that a run can hold many and a mere look writes no object."""

    def __init__(self, data: bytes) -> None:
        self.pointer = lfs_objects.pointer_to(data) if data else b""
        self.figures = {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        self._spool = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._spool.write(data)

    def keep(self, repository: Repository) -> None:
        self._spool.seek(0)
        lfs.store(repository, self._spool.read())


def require_keepable(path: str) -> None:
    try:
        lfs.require_program()
    except GitError as error:
        raise ReadError(error.message, error.hint) from None
    size = os.stat(path).st_size
    with suppress(OSError):
        size = max(size, os.stat(f"{path}-wal").st_size)
    if size > limits.LFS_BYTES:
        raise ReadError(
            f"it is over the limit of {words.size(limits.LFS_BYTES)} for a file in LFS",
            "Give it the policy summarize or ignore: knowngood policy set",
        )


def large_file(name: str, data: bytes, redactor: Redactor, places: Sequence[str]) -> LargeFile:
    if search.file_holds_secret(name, data, redactor, places):
        raise _refusal()
    return LargeFile(data)


def large_database(path: str, redactor: Redactor, places: Sequence[str]) -> LargeFile:
    data = consistent_copy(Path(path))
    try:
        if compact := compacted(data):
            data = compact
        elif search.bytes_hold_secret(data, redactor):  # deleted rows are still in it
            raise _refusal()
        if search.database_holds_secret(data, redactor, places):
            raise _refusal()
    except errors.SQLITE_ERRORS as error:
        raise errors.explain(error) from None
    return LargeFile(data)


def _refusal() -> ReadError:
    return ReadError(
        "it holds a secret, and the lfs policy does not redact",
        "Take the secret out, allow it under [secrets], or give the path another policy.",
    )
