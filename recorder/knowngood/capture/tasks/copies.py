"""Private copies of work-tree files, from which a task is undone.

They are exact, secrets and all. So they are encrypted, and lie beside the store, which has the key.
"""

import hmac
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import cast

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from knowngood.capture.scan import UNDO_FOLDER
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.versions import Mode, VersionContent, keyed_hash
from knowngood.capture.undo_copies import discard, has_expired
from knowngood.model.system.files import write_atomically

# Past this, those that were used longest ago go first.
_MOST_BYTES = 2 * 1024**3
_NONCE_BYTES = 12


def private_folder(tasks: Tasks) -> Path:
    """The folder for copies of work-tree files: beside the store or, if none can be made there, inside it."""
    store = tasks.folder.parent.resolve()
    beside = store.with_name(store.name + UNDO_FOLDER)
    return beside if beside.is_dir() or os.access(store.parent, os.W_OK) else tasks.folder / UNDO_FOLDER


class Copies:
    """Each is named by its digest, and expires some time after its last use."""

    def __init__(self, tasks: Tasks) -> None:
        self.folder = private_folder(tasks) / "copies"
        self._tasks = tasks

    def get(self, digest: str | None) -> VersionContent | None:
        """The copy with that digest. None if it was never made, has expired or is damaged."""
        packed = self._read(digest) if digest else None
        if packed is None or keyed_hash(self._tasks.key(), packed) != digest:
            return None
        mode, _, data = packed.partition(b"\0")
        return VersionContent(data, cast(Mode, mode.decode()))

    def keep(self, digest: str, content: VersionContent) -> None:
        """A full disk costs the copy, and not the task's record."""
        if not self.renew(digest):
            self._write(digest, content.packed())

    def renew(self, digest: str) -> bool:
        """Whether it is there."""
        try:
            os.utime(f"{self.folder}/{digest}")
        except OSError:
            return False
        return True

    def label(self, name: str, digest: str) -> None:
        self._write(self._label(name), digest.encode())

    def labelled(self, name: str) -> str | None:
        digest = self._read(self._label(name))
        return digest.decode() if digest else None

    def __iter__(self) -> Iterator[str]:
        """Their digests, and the names of drafts that a kill has left."""
        return (path.name for path in self.folder.glob("*") if not path.name.startswith("label-"))

    def drop(self, digest: str) -> None:
        (self.folder / digest).unlink(missing_ok=True)

    def expire(self, keep_seconds: float) -> None:
        oldest, room = time.time() - keep_seconds, _MOST_BYTES
        with suppress(OSError), os.scandir(self.folder) as entries:
            for entry in sorted(entries, key=lambda each: -each.stat().st_mtime):
                room -= entry.stat().st_size
                if room < 0 or entry.stat().st_mtime < oldest:
                    os.unlink(entry)
        # What an undo displaced. Each folder's name begins with its time.
        for folder in list((self.folder.parent / UNDO_FOLDER).glob("[0-9]*-*")):
            with suppress(OSError):
                if has_expired(int(folder.name.partition("-")[0]), folder):
                    discard(folder)

    @cached_property
    def _cipher(self) -> AESGCM:
        return AESGCM(hmac.digest(self._tasks.key(), b"\xffcopies", "sha256"))

    def _label(self, name: str) -> str:
        return "label-" + keyed_hash(self._tasks.key(), os.fsencode(name))

    def _read(self, name: str) -> bytes | None:
        try:
            sealed = (self.folder / name).read_bytes()
            return zlib.decompress(self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None))
        except (OSError, ValueError, InvalidTag):
            return None

    def _write(self, name: str, data: bytes) -> None:
        """Not synced, as a look may make thousands. One that a power cut spoils fails its digest."""
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.parent.mkdir(mode=0o700, exist_ok=True)
                (self.folder.parent / ".gitignore").write_bytes(b"*\n")
                self.folder.mkdir(mode=0o700, exist_ok=True)
            nonce = os.urandom(_NONCE_BYTES)
            sealed = nonce + self._cipher.encrypt(nonce, zlib.compress(data, 1), None)
            write_atomically(
                self.folder / name, sealed, durable=False, draft=self.folder / f".{os.getpid()}.tmp"
            )
