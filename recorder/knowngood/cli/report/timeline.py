"""A period cut into equal slots, so that the picture is as large for 10,000 snapshots as for ten."""

import math
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from knowngood.model.clock import epoch
from knowngood.model.records import Snapshot
from knowngood_filters.model import Risk

SLOTS = 72
_TICKS = 4
_DAY = 86400


@dataclass
class Slot:
    start: float
    risks: Counter[Risk] = field(default_factory=Counter)
    snapshots: list[int] = field(default_factory=list)
    known_good: list[int] = field(default_factory=list)
    skipped: float = 0.0


@dataclass(frozen=True)
class Timeline:
    slots: list[Slot]
    # Labels, by how far along they stand, in per cent.
    ticks: dict[float, str]

    @property
    def most_snapshots(self) -> int:
        return max(count for slot in self.slots for count in (1, *slot.risks.values()))

    @property
    def most_skipped(self) -> float:
        return max(slot.skipped for slot in self.slots) or 1.0


def draw_timeline(
    snapshots: Sequence[Snapshot], known_good: Collection[int], skipped: Mapping[int, int], end: float
) -> Timeline:
    """`skipped` counts by the snapshot that they led up to, and under 0 those since the last.

    The record does not keep the time of each, so a count is spread evenly back to the snapshot before.
    """
    times = {each.snapshot: epoch(each.time) for each in reversed(snapshots)}
    start = min(times.values())
    span = max(end, *times.values(), start + 1) - start
    slots = [Slot(start + span * index / SLOTS) for index in range(SLOTS)]
    places = {number: (moment - start) / span * SLOTS for number, moment in times.items()}
    for each in reversed(snapshots):
        slot = slots[min(int(places[each.snapshot]), SLOTS - 1)]
        slot.risks[each.risk] += 1
        slot.snapshots.append(each.snapshot)
        if each.snapshot in known_good:
            slot.known_good.append(each.snapshot)
    before = 0.0
    for number, place in [*places.items(), (0, SLOTS)]:
        _spread(slots, skipped.get(number, 0), *sorted((before, place)))
        before = place
    return Timeline(slots, _ticks(start, span))


def _spread(slots: list[Slot], count: int, start: float, end: float) -> None:
    if start == end:
        slots[min(int(start), SLOTS - 1)].skipped += count
        return
    for index in range(int(start), math.ceil(end)):
        slots[index].skipped += count * (min(end, index + 1) - max(start, index)) / (end - start)


def _ticks(start: float, span: float) -> dict[float, str]:
    form = "%Y-%m-%d" if span > 8 * _DAY else "%d %b %H:%M" if span > 600 else "%H:%M:%S"
    shares = (index / _TICKS for index in range(_TICKS + 1))
    return {100 * share: time.strftime(form, time.localtime(start + span * share)) for share in shares}
