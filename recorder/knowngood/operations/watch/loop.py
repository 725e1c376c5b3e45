"""The loop: wait for a write or a timer, take a snapshot, and carry on whatever became of it."""

import gc
import resource
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from knowngood.config.load import load_config
from knowngood.config.model import Config
from knowngood.model.errors import KnowngoodError, explain
from knowngood.model.records import Record
from knowngood.operations.alerts.outbox import has_unsent, send_notifications
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.operations.watch.events import FileEvents, Touch
from knowngood.operations.watch.pace import Pace
from knowngood.operations.watch.timers import CATCH_UP, POLL, Tick, Timers
from knowngood.store.deliver import deliver_all
from knowngood.store.store import writing

_MORE_WATCHES = "Ignore bulk folders, or on Linux raise fs.inotify.max_user_watches and max_user_instances."


@dataclass
class Totals(Record):
    runs: int = 0
    recorded: int = 0
    failed: int = 0
    # The newest snapshot.
    snapshot: int | None = None


class Watcher:
    def __init__(
        self, config: Config, on_snapshot: Callable[[SnapshotResult], None], on_notice: Callable[[str], None]
    ) -> None:
        self.totals = Totals()
        self._config = config
        self._on_snapshot = on_snapshot
        self._on_notice = on_notice
        # Other threads and signal handlers only put things here. None merely wakes the loop.
        self._inbox: SimpleQueue[Touch | Tick | None] = SimpleQueue()
        self._pace = Pace(time.monotonic())
        self._stopping = False
        self._reshaped = True
        # What was last said of each lasting trouble, so that it is said once.
        self._troubles: dict[str, str | None] = {}

    def stop(self) -> None:
        """Asks the loop to end.

        Safe in a signal handler. The run under way ends first, and what was written since is recorded.
        """
        self._stopping = True
        self._inbox.put(None)

    def run(self) -> None:
        with closing(FileEvents(self._inbox.put)) as files, closing(Timers(self._inbox.put)) as timers:
            timers.scan_on(self._config.schedule)
            self._turn(files, timers, {Tick.SCAN})
            stopped = False
            while not stopped:
                ticks = self._wait(timers)
                stopped = self._stopping
                if ticks or self._pace.waiting:
                    started = _cpu_seconds()
                    recorded = self._turn(files, timers, ticks)
                    self._pace.ran(time.monotonic(), _cpu_seconds() - started, recorded=recorded)

    def _wait(self, timers: Timers) -> set[Tick]:
        """Waits until a run is due, and returns the timers that asked for it."""
        ticks: set[Tick] = set()
        while True:
            due = time.monotonic() if ticks or self._stopping else self._pace.due()
            patience = CATCH_UP if due is None else max(due - time.monotonic(), 0)
            timers.catch_up()
            for message in self._messages(min(patience, CATCH_UP)):
                if isinstance(message, Touch):
                    note = self._pace.removed if message.gone else self._pace.written
                    note(message.path, time.monotonic())
                    self._reshaped |= message.reshapes
                elif message is Tick.POLL:
                    # Paced like a file that churns, so that polling a large source stays cheap.
                    self._pace.written(message, time.monotonic())
                elif message:
                    ticks.add(message)
            if patience == 0:
                return ticks

    def _messages(self, patience: float) -> list[Touch | Tick | None]:
        try:
            first = self._inbox.get(timeout=patience)
        except Empty:
            return []
        return [first, *(self._inbox.get() for _ in range(self._inbox.qsize()))]

    def _turn(self, files: FileEvents, timers: Timers, ticks: set[Tick]) -> bool:
        """Whether it recorded a snapshot."""
        try:
            self._reload_config(timers)
            # Watches first: whatever was written before they stood, the run will find.
            if self._reshaped or Tick.SCAN in ticks:
                self._follow_sources(files, timers)
            result = self._snapshot(ticks)
            left_work = _left_work(result) or bool(result.snapshot and has_unsent(self._config))
        except Exception as error:
            self.totals.failed += 1
            self._trouble("run", "the run failed, and will be tried again: {}. {}".format(*explain(error)))
            timers.retry(True)
            return False
        else:
            self._trouble("run", None, cleared="runs work again")
            self._report(result)
            timers.retry(left_work)
            return result.outcome == "recorded"
        finally:
            self.totals.runs += 1
            # Each run leaves some cycles, too few to set off the collector until they add up to megabytes.
            gc.collect()

    def _snapshot(self, ticks: set[Tick]) -> SnapshotResult:
        """A retry visits mirrors and notification targets. Only the timed scan repeats checks and pings."""
        if ticks == {Tick.RETRY}:
            with writing(self._config) as store:
                deliver_all(self._config, store)
            for notice in send_notifications(self._config, complete=False):
                self._on_notice(notice)
        return take_snapshot(self._config, Cause("watch"), recheck_mirrors=Tick.SCAN in ticks)

    def _reload_config(self, timers: Timers) -> None:
        try:
            config = load_config(self._config.path)
        except KnowngoodError as error:
            errors = " ".join(error.message.split())
            self._trouble("config", f"the last good config stays in force, as {errors}")
            return
        is_new = config.digest != self._config.digest
        self._trouble("config", None, cleared=None if is_new else "the config is sound again")
        if config.schedule != self._config.schedule:
            timers.scan_on(config.schedule)
        if is_new:
            self._config, self._reshaped = config, True
            self._on_notice("the config has changed, and is now in force")

    def _follow_sources(self, files: FileEvents, timers: Timers) -> None:
        refusal = files.follow(self._config)
        self._reshaped = False
        timers.poll(refusal is not None)
        text = refusal and f"{refusal}, so the sources are also scanned every {POLL:g} s. {_MORE_WATCHES}"
        self._trouble("watches", text, cleared="every folder is watched again")

    def _report(self, result: SnapshotResult) -> None:
        self.totals.snapshot = result.snapshot
        if result.outcome == "recorded":
            self.totals.recorded += 1
            self._on_snapshot(result)
        # Troubles that an earlier process has told of are news to whoever starts this one.
        standing = result.troubles.values() if not self.totals.runs else ()
        for notice in dict.fromkeys([*standing, *result.notices]):
            self._on_notice(notice)

    def _trouble(self, name: str, text: str | None, cleared: str | None = None) -> None:
        if text != self._troubles.get(name) and (notice := text or cleared):
            self._on_notice(notice)
        self._troubles[name] = text


def _left_work(result: SnapshotResult) -> bool:
    return bool(result.problems) or any(mirror.state != "delivered" for mirror in result.mirrors)


def _cpu_seconds() -> float:
    """The CPU time of this process and of the programs that it ran."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
