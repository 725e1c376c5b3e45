"""The ways in which putting a job back would make it fire twice, and how each is avoided."""

import time
from collections.abc import Iterable

from knowngood.capture.compare.merge import with_value
from knowngood.model.records import Change, Receipt
from knowngood.operations.restore.model import Repair
from knowngood.operations.restore.ticks import MOVED_ON, missed_ticks
from knowngood_filters.identity import ABSENT, descend, embedded
from knowngood_filters.model import Key, Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.schedules import schedule_in
from knowngood_filters.pointer import format_key, parse_key
from knowngood_filters.times import MINUTE, parse_time

SPENT = "the time of this one-shot job has passed, so it would fire again; address it to put it back"
_LAST_TICK = "it is put back to its last tick, so that the job does not fire twice"


def is_run_clock(key: str) -> bool:
    """Whether a key holds a job's last or next run.

    One that is now ahead of the recorded one stays, whatever happened to it on the way.
    """
    name = key.rpartition("/")[2]
    return terms.LAST.is_in(name) or terms.NEXT.is_in(name)


def is_spent(key: Key, recorded: Value, live: Value, recorded_at: float) -> bool:
    """Whether the key lies in a one-shot job that has come due, and has since run or gone."""
    for depth in range(1, len(key) + 1):
        job, now = (embedded(descend(side, key[:depth])) for side in (recorded, live))
        schedule = schedule_in(job) if isinstance(job, dict) else None
        if not (schedule and schedule.once):
            continue
        due = max(filter(None, (parse_time(value) for _, value in schedule.entries)), default=None)
        if due is None or due > time.time():
            return False
        if isinstance(now, dict):
            return schedule_in(now) == schedule
        return due >= recorded_at - MINUTE
    return False


class LastSeen:
    """What comes back has no live clocks to keep, so it takes the last ones that the receipts saw."""

    def __init__(
        self,
        receipts: Iterable[Receipt],
        reverted: list[Change] | None,
        repair: Repair,
        written: tuple[float, float] | None = None,
    ) -> None:
        """`reverted` is None where the whole file comes back. `written` has its recorded and live mtimes."""
        self._repair, self._written = repair, written
        self._returning = (
            {()}
            if reverted is None
            else {parse_key(each.key) for each in reverted if each.key and each.kind == "removed"}
        )
        self._rewound = {each.key for each in reverted or () if each.kind == "changed"}
        self._receipts: dict[Key, list[Receipt]] = {}
        for receipt in sorted(receipts, key=lambda receipt: receipt.first):
            if self._applies(receipt):
                key = parse_key(receipt.key)
                for depth in {0, 2}:
                    self._receipts.setdefault(key[:depth], []).append(receipt)

    def _applies(self, receipt: Receipt) -> bool:
        key = parse_key(receipt.key)
        if not key or receipt.new is None or receipt.rule in ("format", "summary"):
            return False
        returns = any(key[:depth] in self._returning for depth in range(len(key)))
        return returns or (receipt.rule == "next-tick" and receipt.key in self._rewound)

    def carried_forward(self, value: Value, row: Key = ()) -> Value:
        """The value with the newest run times that were seen.

        `value` is a whole file, or the row that `row` names.
        """
        for receipt in self._receipts.get(row, ()):
            key = parse_key(receipt.key)[len(row) :]
            if not key or not isinstance(embedded(descend(value, key[:-1])), dict):
                continue
            was = descend(value, key)
            # A clock holds whatever came between, so long as no index may have shifted under it.
            is_clock = receipt.rule == "clock" and not any(segment.isdecimal() for segment in key)
            if (None if was is ABSENT else was) == receipt.old or (is_clock and was is not ABSENT):
                value = with_value(value, key, receipt.new)
                if receipt.key in self._rewound:
                    self._repair.keep(receipt.key, _LAST_TICK)
        return self._past_missed_ticks(value, row)

    def _past_missed_ticks(self, value: Value, row: Key) -> Value:
        """A job can run and be removed between two looks, and then no receipt tells of that run."""
        for key, tick in list(missed_ticks(value, *self._written)) if self._written else ():
            whole = (*row, *key)
            if any(whole[:depth] in self._returning for depth in range(len(whole))):
                value = with_value(value, key, tick)
                self._repair.keep(format_key(whole), MOVED_ON)
        return value
