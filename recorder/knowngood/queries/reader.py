"""The record opened for questions: a store with its live sources, or a mirror alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from knowngood.capture.compare.pair import Findings
from knowngood.capture.pending import Pending, find_pending
from knowngood.config.model import Config, Source
from knowngood.config.policy.resolve import Policies
from knowngood.model.clock import timestamp
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Alert, Mark, Receipt, Snapshot, merge_receipts
from knowngood.model.state import State
from knowngood.store.history import History, known_good
from knowngood.store.store import Store, reading


@dataclass(frozen=True, order=True)
class Revision:
    """A snapshot or, with `live`, the sources as they are now, after that snapshot."""

    number: int
    live: bool = False

    def __str__(self) -> str:
        return "live" if self.live else f"snapshot {self.number}"


class Reader:
    """With no store it reads a mirror, where `live` is the last snapshot."""

    def __init__(self, history: History, config: Config | None = None, store: Store | None = None) -> None:
        self.history = history
        self.config = config
        self.store = store
        first, last = history.index.first(), history.last()
        if first is None or last is None:
            raise KnowngoodError("nothing is recorded yet", "Take the first snapshot: knowngood snapshot")
        self.first: Snapshot = first
        self.last: Snapshot = last

    @cached_property
    def marks(self) -> list[Mark]:
        return self.history.marks()

    @property
    def known_good(self) -> Mark | None:
        return known_good(self.marks)

    @property
    def live(self) -> Revision:
        return Revision(self.last.snapshot, live=self.store is not None)

    @cached_property
    def pending(self) -> Pending | None:
        """What a snapshot would find now."""
        return find_pending(self.config, self.store) if self.config and self.store else None

    @cached_property
    def last_success(self) -> str | None:
        """When a run last read every source and had no mirror in trouble."""
        run = self.store and self.store.journal.last_success()
        return timestamp(run.time) if run else None

    def recorded_alerts(self) -> list[Alert]:
        """Those that a mirror can show, where there is no store to ask."""
        return []

    def state(self, revision: Revision) -> State:
        return self.pending.live if revision.live and self.pending else self.history.state(revision.number)

    def state_before(self, revision: Revision) -> State:
        """Empty for the first snapshot."""
        until = revision.number if revision.live else revision.number - 1
        earlier = self.history.index.snapshots(until=until, limit=1)
        return self.state(Revision(earlier[0].snapshot)) if earlier else State()

    def touched(self, start: Revision, end: Revision) -> set[tuple[str, str]]:
        """The path and key of each change on the way, even one that was undone again."""
        touched = self.history.index.touched(start.number, end.number)
        for change in self.unrecorded(start, end).changes:
            touched.add((change.path, change.key))
            if change.aspect == "name":
                touched.add((change.old, ""))
        return touched

    def receipts(self, start: Revision, end: Revision) -> list[Receipt]:
        """All that was skipped in the period, merged by path, key and rule."""
        receipts = self.history.index.receipts(start.number, end.number)
        if end.live and not start.live and self.store:
            receipts += self.store.journal.receipts(end.number)
        return merge_receipts([*receipts, *self.unrecorded(start, end).receipts])

    def policies(self, revision: Revision) -> dict[str, Policies]:
        """The rules that were in force then."""
        if revision.live and self.pending:
            return self.pending.observation.policies
        sources = self.state(revision).sources
        return {name: Policies(Source.from_description(name, source)) for name, source in sources.items()}

    def unrecorded(self, start: Revision, end: Revision) -> Findings:
        """What the period holds that no snapshot does yet."""
        return self.pending.findings if end.live and not start.live and self.pending else Findings([], [])


@contextmanager
def open_reader(config: Config) -> Iterator[Reader]:
    with reading(config) as store:
        yield Reader(store.history, config, store)
