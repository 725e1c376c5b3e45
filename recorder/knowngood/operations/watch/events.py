"""File events from watchdog, narrowed to the folders and paths that a snapshot would look at."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from knowngood.capture.loaded.assign import Survey, survey_loaded
from knowngood.capture.scan import scan_source
from knowngood.config.model import Config, Source
from knowngood.config.policy.resolve import Policies
from knowngood.model import limits
from knowngood_filters.lazy import regex

# Opening is left out, or a run's own reads would start the next. Watchdog 7 added the last three.
_KINDS = (
    *("FileCreated", "FileModified", "FileMoved", "FileDeleted", "DirCreated", "DirMoved", "DirDeleted"),
    *("FileAttrib", "DirAttrib", "EventsLost"),
)
_FILTER = [getattr(events, f"{kind}Event") for kind in _KINDS if hasattr(events, f"{kind}Event")]
_DATABASE_LOG = regex(r"-(wal|journal)$")
_SURVEYS = 3


class Watch(NamedTuple):
    folder: str
    recursive: bool
    # Tells a folder from another that has taken its name.
    inode: int


@dataclass
class Coverage:
    """The folders and files that a snapshot would look at. Paths are absolute, with links resolved."""

    # The folders that a run walks: the rules of each source that holds one, and its path there.
    walked: dict[str, list[tuple[Policies, str]]] = field(default_factory=dict)
    # Those with a folder somewhere below that is not walked. A recursive watch would go into it.
    mixed: set[str] = field(default_factory=set)
    # Single paths that matter, there or not: the config, each source and place, and links' targets.
    named: set[str] = field(default_factory=set)
    # By folder, globs for the names that an agent would load there.
    awaited: dict[str, set[str]] = field(default_factory=dict)
    # The files that name others.
    referrers: set[str] = field(default_factory=set)

    def watches(self) -> list[Watch]:
        """The fewest watches that cover it all, the shallowest first."""
        recursive = {
            folder: folder not in self.mixed for folder in self.walked if not self._is_reached(folder)
        }
        recursive |= {
            folder: False for path in self.named if (folder := os.path.dirname(path)) not in self.walked
        }
        recursive |= {folder: False for folder in self.awaited if folder not in self.walked}
        folders = sorted(recursive, key=lambda folder: (folder.count("/"), folder))
        return [Watch(folder, recursive[folder], inode) for folder in folders if (inode := _inode(folder))]

    def matters(self, path: str, *, is_folder: bool) -> bool:
        if path in self.named or path in self.walked or self.leads_on(path):
            return True
        if is_folder and any(os.path.dirname(named) == path for named in self.named):
            return True  # its watch ends with it
        if is_folder and self._is_reached(path):
            return True  # even one that is ignored, so that its watches are given back
        folder, name = os.path.split(path)
        return any(
            not (policies.for_folder(prefix + name, ()) if is_folder else policies.ignored(prefix + name))
            for policies, prefix in self.walked.get(folder, ())
        )

    def leads_on(self, path: str) -> bool:
        """Whether a write to it may change what is loaded."""
        folder, name = os.path.split(path)
        is_new = path not in self.named and any(
            fnmatchcase(name, glob) for glob in self.awaited.get(folder, ())
        )
        return is_new or path in self.referrers

    def add_loaded(self, loaded: Survey) -> None:
        for folder, globs in loaded.disk.awaited.items():
            self.awaited.setdefault(os.path.realpath(folder), set()).update(globs)
        for graph in loaded.graphs.values():
            self.referrers.update(map(os.path.realpath, graph.referrers))
            for path in (*graph.files, *graph.referrers):
                self.add_path(Path(path))

    def add_source(self, source: Source, policies: Policies, off_limits: tuple[str, ...]) -> None:
        scan = scan_source(source, policies, off_limits)
        for name, folder in scan.folders.items():
            self.walked.setdefault(folder, []).append((policies, f"{name}/" if name else ""))
        for name in (*scan.ignored, *scan.unread):
            above, _, child = name.rpartition("/")
            if above in scan.folders and os.path.isdir(os.path.join(scan.folders[above], child)):
                self.mixed.update(map(str, Path(scan.folders[above], child).parents))
        targets = (Path(found.real) for found in scan.files.values() if found.link is not None)
        for path in (source.path, *source.places.values(), *targets):
            self.add_path(path)

    def add_path(self, path: Path) -> None:
        """The path and where it leads. For one that is absent, the first step that is missing."""
        for end in (Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))):
            self.named.add(
                str(next((step for step in (end, *end.parents) if os.path.isdir(step.parent)), end))
            )

    def _is_reached(self, folder: str) -> bool:
        """Whether a recursive watch from above takes it in."""
        above = os.path.dirname(folder)
        return above != folder and above in self.walked and above not in self.mixed


def survey(config: Config) -> Coverage:
    coverage = Coverage()
    own_folders = (config.store, *(mirror.folder for mirror in config.mirrors))
    off_limits = tuple(os.path.realpath(folder) for folder in own_folders if folder)
    policies = {source.name: Policies(source) for source in config.sources}
    for source in config.sources:
        coverage.add_source(source, policies[source.name], off_limits)
    coverage.add_loaded(survey_loaded(config, policies))
    for path in config.discover.awaited:
        coverage.add_path(path)
    coverage.add_path(config.path)
    return coverage


def _inode(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None


class Touch(NamedTuple):
    path: str
    gone: bool = False
    # Whether there may be other folders to watch now.
    reshapes: bool = False


class FileEvents(events.FileSystemEventHandler):
    """Calls `notify` from watchdog's thread."""

    def __init__(self, notify: Callable[[Touch], None]) -> None:
        self._notify = notify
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
            self._notify(Touch(path, reshapes=True))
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
            self._notify(Touch(path, gone, reshapes))
