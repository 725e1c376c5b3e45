"""The store, opened to write under its lock or to read as it stands."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

from knowngood.config.model import Config
from knowngood.model import jsontext, limits
from knowngood.model import store_layout as layout
from knowngood.model.clock import timestamp
from knowngood.model.errors import KnowngoodError
from knowngood.model.jsontext import Json
from knowngood.model.store_layout import FORMAT
from knowngood.model.system.files import take_lock, with_tilde, write_atomically
from knowngood.store.comparisons import Comparisons
from knowngood.store.history import StoreHistory
from knowngood.store.index import Index
from knowngood.store.journal import Journal
from knowngood.store.tree import IDENTITY
from knowngood.store.version import require_known_format
from knowngood_filters.secrets.placeholder import key_id
from knowngood_mirror.repository import PRIVATE, PUBLIC, Repository

KEY_BYTES = 32


class Store:
    """An open store. Get one from `writing` or `reading`."""

    def __init__(self, config: Config, resources: ExitStack, *, writable: bool) -> None:
        self.folder = folder = config.store
        # That by which it was opened.
        self.config_file = config.path
        self.cache = folder / layout.CACHE
        self.identity_file = folder / layout.IDENTITY
        self.key_file = folder / layout.KEY
        self.journal_file = folder / layout.JOURNAL
        self.git_folder = folder / layout.HISTORY
        self.tasks = folder / layout.TASKS
        self.writable = writable
        # Whether it had no history when it was opened.
        self.is_new = False
        # Whether it had had one before.
        self.was_lost = False
        self._resources = resources

    @cached_property
    def identity(self) -> Json:
        """The format version, id and name, fixed when the store was made."""
        try:
            identity: Json = json.loads(self.identity_file.read_bytes())
            require_known_format(identity, with_tilde(self.folder))
        except (ValueError, KeyError, TypeError) as error:
            raise KnowngoodError(
                f"{with_tilde(self.identity_file)} is damaged",
                "Delete that one file: the next `knowngood snapshot` makes it again from the history.",
            ) from error
        return identity

    @property
    def name(self) -> str:
        return str(self.identity["name"])

    @cached_property
    def key(self) -> bytes:
        """The fingerprint key. A lost one is replaced, and the next snapshot says so."""
        key = self.key_file.read_bytes() if self.key_file.exists() else b""
        if len(key) != KEY_BYTES:
            key = os.urandom(KEY_BYTES)
            if self.writable:
                write_atomically(self.key_file, key)
        return key

    @property
    def key_id(self) -> str:
        return key_id(self.key)

    @cached_property
    def repository(self) -> Repository:
        return self._resources.enter_context(Repository(self.git_folder))

    @cached_property
    def history(self) -> StoreHistory:
        index = self._resources.enter_context(closing(Index.open(self.folder / layout.INDEX)))
        return StoreHistory(self.repository, index, lambda: self.journal)

    def public_history(self, index: Index) -> StoreHistory:
        """The chain that mirrors get, which has nothing `local` in it."""
        return StoreHistory(self.repository, index, lambda: self.journal, PUBLIC)

    @cached_property
    def journal(self) -> Journal:
        return self._resources.enter_context(closing(Journal.open(self.journal_file, self.writable)))

    @cached_property
    def comparisons(self) -> Comparisons:
        return Comparisons(self.folder / layout.COMPARISONS)

    def vital_files(self) -> list[str]:
        """The files whose stat moves when the history grows, or when the store loses something."""
        refs = [self.git_folder / name for name in (PRIVATE, "packed-refs")]
        return [*map(str, [*refs, self.identity_file, self.key_file, self.folder / layout.FILE_CACHE])]

    def refuse_newer(self) -> None:
        """Raises if a newer release wrote the store. Call it before anything is written, even a cache."""
        if self.identity_file.exists():
            require_known_format(self.identity, with_tilde(self.folder))
        elif head := self.repository.head(PRIVATE):
            recorded = self.repository.read(head, IDENTITY)
            require_known_format(json.loads(recorded or b'{"format": 0}'), with_tilde(self.folder))
        Journal.refuse_newer(self.journal_file)

    def prepare(self, name: str) -> None:
        """Makes what is missing and clears what a dead run left. The identity comes last."""
        self.refuse_newer()
        self.was_lost = has_lost_history(self.folder)
        self.folder.chmod(0o700)
        self.cache.mkdir(mode=0o700, exist_ok=True)
        for draft in (*self.folder.glob(".*.tmp"), *self.cache.glob(".*.tmp")):
            if draft.is_file():
                draft.unlink()
        if not (self.identity_file.exists() and self.git_folder.exists()):
            Repository.create(self.git_folder)
        self.repository.recover()
        self.is_new = self.repository.head(PRIVATE) is None
        if not self.identity_file.exists():
            fresh = {"format": FORMAT, "id": os.urandom(8).hex(), "name": name, "created": timestamp()}
            write_atomically(self.identity_file, jsontext.dump_document(self.history.identity() or fresh))


@contextmanager
def writing(config: Config, patience: float | None = None) -> Iterator[Store]:
    """The store, made if need be, and locked against other runs, for which it waits `patience` seconds."""
    refuse_foreign_folder(config.store)
    config.store.mkdir(mode=0o700, parents=True, exist_ok=True)
    _refuse_read_only(config.store)
    with _locked(config.store / layout.LOCK, patience or limits.LOCK_WAIT_SECONDS), ExitStack() as resources:
        store = Store(config, resources, writable=True)
        store.prepare(config.name)
        yield store


@contextmanager
def reading(config: Config) -> Iterator[Store]:
    """The store as it stands. It takes no lock, so it works while a run is stuck."""
    if not has_history(config):
        raise KnowngoodError("nothing is recorded yet", "Take the first snapshot: knowngood snapshot")
    with ExitStack() as resources:
        store = Store(config, resources, writable=False)
        store.refuse_newer()
        yield store


def has_history(config: Config) -> bool:
    is_made = (config.store / layout.IDENTITY).exists()
    return is_made and Repository(config.store / layout.HISTORY).head(PRIVATE) is not None


def has_lost_history(folder: Path) -> bool:
    """Whether the history is gone while files remain that are only ever written after it."""
    repository = Repository(folder / layout.HISTORY)
    is_gone = (folder / layout.IDENTITY).exists() and not repository.path.exists()
    return is_gone or bool(repository.head(PUBLIC) and not repository.head(PRIVATE))


@contextmanager
def alone(lock: Path) -> Iterator[bool]:
    """Tries a lock without waiting, and yields whether it was got.

    It is for slow work outside the store's lock.
    """
    with open(os.open(lock, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
        yield take_lock(file.fileno(), 0)


def refuse_foreign_folder(folder: Path) -> None:
    names = set(os.listdir(folder)) if folder.exists() else set()
    if names - {layout.CACHE, "lost+found", ".DS_Store"} and not names & {layout.LOCK, layout.HISTORY}:
        raise KnowngoodError(
            f"{with_tilde(folder)} holds other files, so it cannot be the store",
            "Set `store` in the config to a new or empty folder.",
        )


def _refuse_read_only(folder: Path) -> None:
    for path in (folder, folder / layout.LOCK, folder / layout.JOURNAL, folder / layout.HISTORY):
        if path.exists() and not os.access(path, os.W_OK):
            raise KnowngoodError(
                f"the store is read-only: {with_tilde(path)} cannot be written",
                "Nothing was changed, and reading commands still work. Check its owner, mode and mount.",
            )


@contextmanager
def _locked(path: Path, patience: float) -> Iterator[None]:
    """Holds an OS lock on the file, which is released when its holder dies."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not take_lock(descriptor, patience):
            raise KnowngoodError(
                f"another run has held the store for over {patience:g} s",
                "Try again. If it lasts, look for a stuck knowngood process.",
            )
        yield
    finally:
        os.close(descriptor)
