"""Learns each clock's rhythm from its receipts, and finds the regular ones that have stopped."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from statistics import median_low
from typing import NamedTuple, Self

from knowngood.capture.pending import Pending
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.clock import timestamp
from knowngood.model.records import Alert, Change, Receipt, Record
from knowngood.model.system.files import is_within
from knowngood.queries.health.timetable import RunCoverage
from knowngood.store import journal_keys
from knowngood.store.store import Store
from knowngood_filters.pointer import overlap, parse_key

_HOUR, _DAY = 3600.0, 86_400.0
_SAMPLES_KEPT, _SAMPLES_NEEDED = 16, 6
_PAUSES_KEPT, _PAUSE_MEMORY = 4, 15 * _DAY
# No daily habit lasts this long without a break.
_PROOF = 26 * _HOUR
# Times are rounded to the second, and a busy machine is late.
_JITTER = 2.0
CLOCKS_KEPT = 500
_CLOCK_RULES = ("clock", "stamp-line")
# These may take any key, so theirs is a clock only if its value is a time that has passed.
_OPEN_RULES = ("user", "profile")
# Such a run follows the agent's write, so a fresh clock tells it nothing.
_PROMPTED = ("watch", "hook", "run")
_SKEW = 120.0


@dataclass(frozen=True)
class Rhythm(Record):
    """What has been learned of how one clock beats."""

    path: str
    key: str
    local: bool
    # When it last beat, and when a run saw that.
    beat: float
    seen: float
    # For the latest beats: the time since the beat seen before, and the oldest that a run found the clock.
    samples: list[list[float]] = field(default_factory=list)
    # The latest silences that ended: when, and after how long.
    pauses: list[list[float]] = field(default_factory=list)
    # For how long it has beaten since the last of them.
    steady: float = 0.0
    # Whether it has kept going day and night.
    proven: bool = False

    @property
    def address(self) -> str:
        """The clock's address. That of a `local` file has no key, so it may be shown anywhere."""
        return str(Address.of(self.path, "" if self.local else self.key))

    @property
    def is_regular(self) -> bool:
        if len(self.samples) < _SAMPLES_NEEDED:
            return False
        if self.proven:
            return self._is_even
        takes_breaks = len(self.pauses) > 1 or any(length >= _HOUR for _, length in self.pauses)
        return self._is_punctual and not takes_breaks

    @property
    def period(self) -> float:
        """The seconds between beats. A clock that every run finds fresh beats faster than the runs come."""
        oldest, usual = max(age for _, age in self.samples), median_low(self._gaps)
        return max(oldest, 1.0) if oldest < usual / 2 else usual

    @property
    def limit(self) -> float:
        """The longest silence that raises no alert. One long pause was an outage, but two are a habit."""
        habit = sorted(length for _, length in self.pauses)[-2:-1]
        return max(3 * self.period, 1.5 * max(self._gaps + habit)) + _JITTER

    def with_sample(self, gap: float, age: float) -> Self:
        samples = [*self.samples, [round(gap, 1), round(age, 1)]][-_SAMPLES_KEPT:]
        longest = 4 * median_low(each for each, _ in samples) + _JITTER
        ended = [[self.seen, each] for each, _ in samples if each > longest and len(samples) > 3]
        remembered = [pause for pause in self.pauses if pause[0] > self.seen - _PAUSE_MEMORY]
        pauses = [*remembered, *ended][-_PAUSES_KEPT:]
        if not ended:
            grown = replace(self, samples=samples, pauses=pauses, steady=self.steady + gap)
            return replace(grown, proven=self.proven or (grown.steady >= _PROOF and grown._is_even))
        # Two pauses in a row are a slower rhythm, which is learned afresh.
        samples = [sample for sample in samples if sample[0] <= longest and self.steady]
        proven = self.proven and len(pauses) < _PAUSES_KEPT
        return replace(self, samples=samples, pauses=pauses, steady=0.0, proven=proven)

    @property
    def _gaps(self) -> list[float]:
        return [gap for gap, _ in self.samples]

    @property
    def _is_punctual(self) -> bool:
        usual = median_low(self._gaps)
        on_time = sum(abs(gap - usual) <= 0.15 * usual + _JITTER for gap in self._gaps)
        return on_time >= 0.75 * len(self.samples)

    @property
    def _is_even(self) -> bool:
        """Whether the gaps are even, allowing for runs that see now one beat and now two between them."""
        gaps = self._gaps
        return self._is_punctual or (len(gaps) == _SAMPLES_KEPT and max(gaps) <= 2.2 * min(gaps))


class Silence(NamedTuple):
    """A regular clock, and for how long runs have seen it stand still."""

    rhythm: Rhythm
    seconds: float

    @property
    def time_left(self) -> float:
        return self.rhythm.limit - self.seconds

    def alert(self) -> Alert:
        rhythm = self.rhythm
        return Alert(
            "stalled",
            rhythm.address,
            f"still since {timestamp(rhythm.beat)}; it moved about every {words.duration(rhythm.period)}",
            "If it was meant to stop: knowngood noise forget ADDRESS",
        )


def silences(store: Store, coverage: RunCoverage, pending: Pending | None = None) -> list[Silence]:
    """How long each regular clock has stood still.

    With `pending`, a clock that has moved or gone since the last run is left out.
    """
    unread = pending.observation.unread if pending else store.journal.get(journal_keys.UNREAD) or []
    rhythms = [each for each in _rhythms(store, regular=True) if not _is_among(each, unread)]
    if pending:
        moved = {(receipt.path, receipt.key) for receipt in pending.findings.receipts}
        rhythms = [each for each in rhythms if (each.path, each.key) not in moved]
        rhythms = [each for each in rhythms if not _has_ended(each, pending)]
    # One stretch between two runs never proves a stall: the machine may have slept through it.
    return [Silence(each, coverage.watched(each.seen, at_most=each.limit * 2 / 3)) for each in rhythms]


def learn_rhythms(config: Config, store: Store, pending: Pending, trigger: str) -> None:
    """Updates the clocks' rhythms with what one run found."""
    unread, journal, now = pending.observation.unread, store.journal, time.time()
    if not pending.moved and not unread:
        return
    coverage = RunCoverage(config, store, running=True)
    known = {(each.path, each.key): each for each in _rhythms(store)}
    learned = {clock: replace(each, seen=now) for clock, each in known.items() if _is_among(each, unread)}
    for receipt, beat, gap in _beats(pending, now):
        clock = (receipt.path, receipt.key)
        before = known.get(clock) or Rhythm(*clock, receipt.local, beat - (gap or 0), beat - (gap or 0))
        rhythm = replace(before, local=receipt.local, beat=beat, seen=now)
        gap = gap or beat - before.beat
        # A gap that passed mostly unwatched says nothing of the clock.
        if gap > 0 and coverage.watched(before.seen) >= gap / 4:
            age = gap if trigger in _PROMPTED else max(now - beat, coverage.last_run - before.beat)
            rhythm = rhythm.with_sample(gap, age)
        learned[clock] = rhythm
    with journal.transaction():
        for clock, rhythm in learned.items():
            journal.set_rhythm(clock, rhythm.is_regular, rhythm.seen, rhythm.to_json())
        journal.drop_rhythms(clock for clock, each in known.items() if _has_ended(each, pending))
        journal.trim_rhythms(CLOCKS_KEPT, now - config.retention.journal)


def forget_rhythms(store: Store, path: str, key: tuple[str, ...]) -> list[str]:
    """Forgets the rhythms at or below an address, so that they are learned afresh.

    Returns their addresses.
    """
    found = [
        each for each in _rhythms(store) if is_within(each.path, path) and overlap(key, parse_key(each.key))
    ]
    with store.journal.transaction():
        store.journal.drop_rhythms((each.path, each.key) for each in found)
    return sorted({each.address for each in found})


def _rhythms(store: Store, *, regular: bool = False) -> list[Rhythm]:
    return [Rhythm.from_json(body) for body in store.journal.rhythms(only_regular=regular)]


def _is_among(rhythm: Rhythm, paths: Iterable[str]) -> bool:
    return any(is_within(rhythm.path, path) for path in paths)


def _beats(pending: Pending, now: float) -> Iterator[tuple[Receipt, float, float | None]]:
    """Each clock that moved, when (in doubt, when its file did), and how far if its values say."""
    from knowngood_filters.times import parse_time

    receipts = [each for each in pending.findings.receipts if each.rule in (*_CLOCK_RULES, *_OPEN_RULES)]
    for receipt in receipts[:CLOCKS_KEPT]:
        entry = pending.live.entries.get(receipt.path)
        if entry is None:
            continue
        old, new, written = parse_time(receipt.old), parse_time(receipt.new), min(entry.mtime, now)
        if old is not None and new is not None and old < new:
            # A time with no zone can be hours out, though its steps are right.
            is_credible = written - (new - old) <= new <= written + _SKEW
            if is_credible or receipt.rule in _CLOCK_RULES:
                yield receipt, min(new, written) if is_credible else written, new - old
        elif receipt.rule in _CLOCK_RULES:
            yield receipt, written, None


def _has_ended(rhythm: Rhythm, pending: Pending) -> bool:
    """Whether the clock is gone, is no longer read, or was given another schedule."""
    if rhythm.path not in pending.moved:
        return False
    entry = pending.live.entries.get(rhythm.path)
    if entry is None or (entry.kind == "file" and not entry.policy.is_comparable) or entry.policy.is_ignored:
        return True
    return any(_ends(change, rhythm) for change in pending.findings.changes if change.path == rhythm.path)


def _ends(change: Change, rhythm: Rhythm) -> bool:
    changed, clock = parse_key(change.key), parse_key(rhythm.key)
    if not changed:
        return False
    is_same_job = change.category == "schedule" and changed[:2] == clock[:2] and len(clock) > 2
    return is_same_job or changed == clock[: len(changed)]
