"""File events from watchdog, narrowed to the paths that a run would look at."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from knowngood.config.model import Config
from knowngood.model import limits
from knowngood.operations.watch.coverage import Coverage, Watch, survey

# Opening is left out, or a run's own reads would start the next. Watchdog 7 added the last three.
_KINDS = (
    *("FileCreated", "FileModified", "FileMoved", "FileDeleted", "DirCreated", "DirMoved", "DirDeleted"),
    *("FileAttrib", "DirAttrib", "EventsLost"),
)
_FILTER = [getattr(events, f"{kind}Event") for kind in _KINDS if hasattr(events, f"{kind}Event")]
_DATABASE_LOG = re.compile(r"-(wal|journal)$")
_SURVEYS = 3


class Touch(NamedTuple):
    path: str
    gone: bool = False
    # Whether there may be other folders to watch now.
    reshapes: bool = False


class FileEvents(events.FileSystemEventHandler):
    """Calls `tell` from watchdog's thread."""

    def __init__(self, tell: Callable[[Touch], None]) -> None:
        self._tell = tell
        self._coverage = Coverage()
        self._watches: dict[Watch, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def follow(self, config: Config) -> str | None:
        """Brings the watches in line with the sources. Returns why some are missing, if they are."""
        # A folder made after its parent was listed, and before that was watched, shows in the next survey.
        for _ in range(_SURVEYS):
            self._coverage = survey(config)
            wanted = self._coverage.watches()
            self._drop_all_but(set(wanted[: limits.WATCHES]))
            missing = [watch for watch in wanted[: limits.WATCHES] if watch not in self._watches]
            if refusal := self._add(missing):
                return refusal
            if not missing:
                break
        if len(wanted) > limits.WATCHES:
            return f"the sources need more than {limits.WATCHES} separate watches"
        return None

    def _drop_all_but(self, wanted: set[Watch]) -> None:
        # A watch ends with its folder, and a new folder may get the same name and inode.
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.should_keep_running()}
        for watch, handle in list(self._watches.items()):
            if watch not in wanted or handle not in alive:
                self._observer.unschedule(self._watches.pop(watch))

    def _add(self, watches: list[Watch]) -> str | None:
        for watch in watches:
            try:
                self._watches[watch] = self._observer.schedule(
                    self, watch.folder, recursive=watch.recursive, event_filter=_FILTER
                )
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue  # the run names it, if it is a problem
            except OSError as error:
                return error.strerror or "the system refused a watch"
            except RuntimeError:
                return "the system refused another thread"
        return None

    def dispatch(self, event: events.FileSystemEvent) -> None:
        path, destination = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        if type(event).__name__ == "EventsLostEvent":
            self._tell(Touch(path, reshapes=True))
            return
        self._consider(path, event, gone=event.event_type in ("moved", "deleted"))
        if destination:
            self._consider(destination, event, gone=False)

    def _consider(self, path: str, event: events.FileSystemEvent, *, gone: bool) -> None:
        is_write = event.event_type == "modified"
        if _DATABASE_LOG.search(path) and not event.is_directory:
            # Only a write counts: SQLite sets a log's owner even when it opens it for us to read.
            if not is_write:
                return
            path = _DATABASE_LOG.sub("", path)
        if self._coverage.matters(path, is_folder=event.is_directory):
            reshapes = (
                event.is_directory or (not is_write and os.path.islink(path)) or self._coverage.leads_on(path)
            )
            self._tell(Touch(path, gone, reshapes))
