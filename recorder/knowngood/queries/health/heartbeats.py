"""Learns each clock's rhythm from its receipts, and finds the regular ones that have stopped."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from knowngood.capture.pending import Pending
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.clock import timestamp
from knowngood.model.records import Alert, Change, Receipt
from knowngood.model.system.files import is_within
from knowngood.queries.health.rhythm import Rhythm
from knowngood.queries.health.timetable import Attendance
from knowngood.store import notes
from knowngood.store.store import Store
from knowngood_filters.pointer import overlap, parse_key

CLOCKS_KEPT = 500
_CLOCK_RULES = ("clock", "stamp-line")
# These may take any key, so theirs is a clock only if its value is a time that has passed.
_OPEN_RULES = ("user", "profile")
# Such a run follows the agent's write, so a fresh clock tells it nothing.
_PROMPTED = ("watch", "hook", "run")
_SKEW = 120.0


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


def silences(store: Store, attendance: Attendance, pending: Pending | None = None) -> list[Silence]:
    """With `pending`, a clock that has moved or gone since the last run is left out."""
    unread = pending.observation.unread if pending else store.journal.note(notes.UNREAD) or []
    rhythms = [each for each in _rhythms(store, regular=True) if not _is_among(each, unread)]
    if pending:
        moved = {(receipt.path, receipt.key) for receipt in pending.findings.receipts}
        rhythms = [each for each in rhythms if (each.path, each.key) not in moved]
        rhythms = [each for each in rhythms if not _has_ended(each, pending)]
    # One stretch between two runs never proves a stall: the machine may have slept through it.
    return [Silence(each, attendance.watched(each.seen, at_most=each.limit * 2 / 3)) for each in rhythms]


def learn_rhythms(config: Config, store: Store, pending: Pending, trigger: str) -> None:
    """Takes in what one run found."""
    unread, journal, now = pending.observation.unread, store.journal, time.time()
    if not pending.moved and not unread:
        return
    attendance = Attendance(config, store, running=True)
    known = {(each.path, each.key): each for each in _rhythms(store)}
    learned = {clock: replace(each, seen=now) for clock, each in known.items() if _is_among(each, unread)}
    for receipt, beat, gap in _beats(pending, now):
        clock = (receipt.path, receipt.key)
        before = known.get(clock) or Rhythm(*clock, receipt.local, beat - (gap or 0), beat - (gap or 0))
        rhythm = replace(before, local=receipt.local, beat=beat, seen=now)
        gap = gap or beat - before.beat
        # A gap that passed mostly unwatched says nothing of the clock.
        if gap > 0 and attendance.watched(before.seen) >= gap / 4:
            age = gap if trigger in _PROMPTED else max(now - beat, attendance.last_run - before.beat)
            rhythm = rhythm.with_sample(gap, age)
        learned[clock] = rhythm
    with journal.transaction():
        for clock, rhythm in learned.items():
            journal.set_rhythm(clock, rhythm.is_regular, rhythm.seen, rhythm.to_json())
        journal.drop_rhythms(clock for clock, each in known.items() if _has_ended(each, pending))
        journal.trim_rhythms(CLOCKS_KEPT, now - config.retention.journal)


def forget_rhythms(store: Store, path: str, key: tuple[str, ...]) -> list[str]:
    """Those at or below an address, which are then learned afresh. Gives their addresses."""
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
