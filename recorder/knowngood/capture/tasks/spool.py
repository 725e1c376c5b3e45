"""The store's `tasks` folder, where each open task has a private log of events. Light enough for a hook."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowngood.model import store_layout as layout
from knowngood.model.system.files import take_lock, write_atomically
from knowngood.store.hidden import hidden_values

if TYPE_CHECKING:
    from knowngood_filters.secrets.redactor import Redactor

# Has `event` (its kind) and `time`. Its text is redacted already.
Event = dict[str, Any]


class Tasks:
    """Nothing in here is mirrored, and all of it expires."""

    def __init__(self, store: Path) -> None:
        self.folder = store / layout.TASKS
        self.open = self.folder / "open"
        self.details = self.folder / "details"
        self.jobs = self.folder / "jobs"
        self.ledger = self.folder / "counted.db"
        self.error_log = self.folder / "faults.jsonl"
        self.settings_file = self.folder / "settings.json"
        self._key_file = store / layout.KEY

    def create(self) -> None:
        for folder in (self.folder, self.open, self.details, self.jobs):
            folder.mkdir(mode=0o700, exist_ok=True)

    def spool(self, name: str) -> "Spool":
        return Spool(self.open / name)

    def spools(self) -> list["Spool"]:
        return [spool for spool in map(Spool, sorted(self.open.glob("*"))) if spool.is_open]

    def key(self) -> bytes:
        return self._key_file.read_bytes()

    def settings(self) -> dict[str, Any]:
        """What a hook needs of the config and the history, noted so that it need load neither."""
        settings: dict[str, Any] = read_json(self.settings_file) or {}
        return settings

    def redactor(self) -> "Redactor":
        """A redactor that knows the sources' secrets by their fingerprints."""
        from knowngood_filters.secrets.redactor import Redactor

        settings = self.settings()
        redactor = Redactor(self.key(), patterns=settings.get("patterns", ()))
        redactor.remember([*settings.get("secrets", ()), *hidden_values(self.folder.parent)])
        return redactor


class Spool:
    """One open task. Any process may append; only the holder of its lock does more."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.start = folder / "start.json"
        self.log = folder / "events.jsonl"
        # The work tree as it was when the agent's turn began.
        self.baseline = folder / "baseline.json"
        # There from the end of an agent's turn until it works again. Edits in that time are the user's.
        self.idle = folder / "idle"

    @property
    def is_open(self) -> bool:
        return self.log.exists()

    def append(self, kind: str, **facts: Any) -> None:
        self.extend([{"event": kind, **facts}])

    def extend(self, events: list[Event]) -> None:
        append_lines(self.log, [{"time": time.time(), **event} for event in events])

    def events(self) -> list[Event]:
        self._catch_up()
        return read_lines(self.log)

    @contextmanager
    def next_in_line(self) -> Iterator[None]:
        """Held by a hook until its event is written. Readers and later hooks wait for it."""
        with _locked(self.log):
            yield

    def _catch_up(self) -> None:
        with _locked(self.log, shared=True):
            pass

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[bool]:
        """Whether it is ours now. It is not if the task has ended meanwhile."""
        self._catch_up()
        with _locked(self.folder, None if wait else 0) as held:
            yield held and self.folder.exists()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Held while we run a command for the task. It dies with us, which shows that we were killed."""
        with _locked(self.start, shared=True):
            yield

    @property
    def is_running(self) -> bool:
        with _locked(self.start, 0) as held:
            return not held


@contextmanager
def _locked(path: Path, patience: float | None = None, *, shared: bool = False) -> Iterator[bool]:
    descriptor, held = None, False
    with suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY)
        held = take_lock(descriptor, patience, shared=shared)
    try:
        yield held
    finally:
        if descriptor is not None:
            os.close(descriptor)


def append_lines(path: Path, values: list[Any]) -> None:
    """Appends JSON lines to a file.

    It is one write, so that writers do not mix. The line end in front closes a line that a kill left torn.
    """
    data = "".join(f"\n{json.dumps(value, separators=(',', ':'))}" for value in values).encode() + b"\n"
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
        file.write(data)


def read_lines(path: Path) -> list[Any]:
    values = []
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            if line != b"\n":
                with suppress(ValueError):
                    values.append(json.loads(line))
    return values


def read_json(path: Path) -> Any:
    """The value in a JSON file. None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, separators=(",", ":")).encode())
