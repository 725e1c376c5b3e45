"""A history opened for questions and, on the machine that records it, the live state that follows it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from knowngood.capture.compare.pair import Findings
from knowngood.capture.pending import Pending, find_pending
from knowngood.config.model import Config, Source
from knowngood.config.policy.resolve import Policies
from knowngood.model.decision import Decision
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Mark, Problem, Receipt, Snapshot, merge_receipts
from knowngood.model.state import State
from knowngood.store.history import History, known_good
from knowngood.store.store import Store, reading


@dataclass(frozen=True, order=True)
class Revision:
    """A snapshot or, with `live`, the sources as they are now, after that snapshot."""

    number: int
    live: bool = False
    # Where it is the snapshot with some changes laid over it, the state that they make.
    state: State | None = field(default=None, compare=False, repr=False)
    # For each path that was accepted whole since, the snapshot in which it was.
    accepted: Mapping[str, int] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return "live" if self.live else f"snapshot {self.number}"


class Machine:
    """The live side of a record. Its sources are scanned once, when first asked for."""

    def __init__(self, config: Config, store: Store, pending: Pending | None = None) -> None:
        self.config, self.store, self._pending = config, store, pending

    @property
    def pending(self) -> Pending:
        """What a snapshot would find now."""
        self._pending = self._pending or find_pending(self.config, self.store)
        return self._pending


class Reader:
    """What every query is given: a history and, on the machine that records it, the live state.

    With no machine, as for a mirror, the live state is that of the last snapshot.
    """

    def __init__(self, history: History, machine: Machine | None = None, store: Store | None = None) -> None:
        """`store` is the one that the history is of, if it is of one."""
        self.history, self.machine = history, machine
        self.comparisons = store.comparisons if store else None
        self._config_file = store.config_file if store else None
        self._touched = lru_cache(maxsize=4)(history.index.touched)
        first, last = history.index.first(), history.last()
        if first is None or last is None:
            raise KnowngoodError("nothing is recorded yet", "Take the first snapshot: knowngood snapshot")
        self.first: Snapshot = first
        self.last: Snapshot = last

    @classmethod
    def of_store(cls, store: Store) -> "Reader":
        """A reader of what the store has recorded, which does not scan the live sources."""
        return cls(store.history, store=store)

    @classmethod
    def on_machine(cls, config: Config, store: Store, pending: Pending | None = None) -> "Reader":
        return cls(store.history, Machine(config, store, pending), store)

    @classmethod
    def ahead_of(
        cls, store: Store, *, marks: list[Mark] | None = None, decisions: list[Decision] | None = None
    ) -> "Reader":
        """A reader of the record as it will be once these are committed."""
        reader = cls.of_store(store)
        if marks is not None:
            reader.marks = marks
        if decisions is not None:
            reader.decisions = decisions
        return reader

    @cached_property
    def marks(self) -> list[Mark]:
        return self.history.marks()

    @cached_property
    def decisions(self) -> list[Decision]:
        return self.history.decisions()

    @property
    def known_good(self) -> Mark | None:
        return known_good(self.marks)

    @cached_property
    def live(self) -> Revision:
        return Revision(self.last.snapshot, live=bool(self.machine or self.history.receipts_since_last()))

    @property
    def unrecorded(self) -> Findings:
        """What the next snapshot would record and skip."""
        return self.machine.pending.findings if self.machine else Findings([], [])

    @property
    def problems(self) -> list[Problem]:
        """The paths that cannot be read now."""
        return self.machine.pending.observation.problems if self.machine else self.history.problems()

    def state(self, revision: Revision) -> State:
        if revision.state:
            return revision.state
        if revision.live and self.machine:
            return self.machine.pending.live
        return self.history.state(revision.number)

    def state_before(self, revision: Revision) -> State:
        """The state just before the revision. Empty for the first snapshot."""
        until = revision.number if revision.live else revision.number - 1
        earlier = self.history.index.snapshots(until=until, limit=1)
        return self.state(Revision(earlier[0].snapshot)) if earlier else State()

    def touched(self, start: Revision, end: Revision) -> dict[tuple[str, str], int]:
        """The path and key of each change on the way, even one that was undone, with its last snapshot.

        What is not recorded yet counts as the next snapshot's.
        """
        recorded = self._touched(start.number, end.number).items()
        touched = {place: number for place, number in recorded if number > start.accepted.get(place[0], 0)}
        for change in self.unrecorded_within(start, end).changes:
            touched[change.path, change.key] = end.number + 1
            if change.aspect == "name":
                touched[change.old_path, ""] = end.number + 1
        return touched

    def receipts(self, start: Revision, end: Revision) -> list[Receipt]:
        """All that was skipped in the period, merged by path, key and rule."""
        receipts = self.history.index.receipts(start.number, end.number)
        if end.live and not start.live:
            receipts += [*self.history.receipts_since_last(), *self.unrecorded.receipts]
        return merge_receipts(receipts)

    def policies(self, revision: Revision) -> dict[str, Policies]:
        """The rules that were in force at the revision, by source."""
        if revision.live and self.machine:
            return self.machine.pending.observation.policies
        sources = self.state(revision).sources
        return {
            name: Policies(Source.from_description(name, source), self._config_file)
            for name, source in sources.items()
        }

    def unrecorded_within(self, start: Revision, end: Revision) -> Findings:
        return self.unrecorded if end.live and not start.live else Findings([], [])


@contextmanager
def open_reader(config: Config) -> Iterator[Reader]:
    with reading(config) as store:
        yield Reader.on_machine(config, store)
