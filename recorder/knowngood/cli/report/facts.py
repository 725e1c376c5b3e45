"""What a report says, and its timeline. Each list is bounded, and keeps what matters most."""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from knowngood.model.clock import epoch
from knowngood.model.records import Change, Receipt, Snapshot
from knowngood.queries.log import LogEntry, read_entry
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.groups import Group, grouped
from knowngood.queries.status import Status, read_status
from knowngood_filters.model import Risk

SLOTS = 72
_TICKS = 4
_DAY = 86400
# The newest so many snapshots are listed, and as many again of the older high-risk and known-good ones.
_LISTED = 100
_CARDS_IN_A_GROUP = 100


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


@dataclass(frozen=True)
class Report:
    status: Status
    is_live: bool
    # Where the changes and receipts start and end.
    since: Snapshot
    end: Revision
    changes: list[Change]
    # The most frequent first.
    receipts: list[Receipt]
    timeline: Timeline
    snapshot_count: int
    log: list[LogEntry]

    @property
    def is_cut_short(self) -> bool:
        return not self.end.live and (self.is_live or self.end.number < self.status.last.snapshot)

    @property
    def risks(self) -> Counter[str]:
        return Counter(change.risk for change in self.changes)

    def groups(self, most: int) -> Iterator[tuple[Group, list[Change]]]:
        """The groups, each with as many of its changes as there is room for, and at least one."""
        groups = grouped(self.changes)[:most]
        room = most - len(groups)
        for group in groups:
            shown = group.changes[: 1 + min(room, _CARDS_IN_A_GROUP)]
            room -= len(shown) - 1
            yield group, shown

    def skipped(self, skip_class: str) -> int:
        return sum(receipt.count for receipt in self.receipts if receipt.skip_class == skip_class)


def read_report(reader: Reader, since: Revision | None, end: Revision) -> Report:
    """The facts for a report.

    With no `since`, the changes start at the known-good point, and the timeline shows the whole record.
    """
    status, index = read_status(reader), reader.history.index
    marks = {mark.snapshot for mark in reader.marks if not mark.revoked and mark.snapshot <= end.number}
    start = since or Revision(
        status.since.snapshot if end == reader.live else max(marks, default=reader.first.snapshot)
    )
    is_as_status = since is None and end == reader.live
    changes, receipts = (
        (status.changes, status.receipts) if is_as_status else diff_between(reader, start, end)
    )
    first = since.number if since else reader.first.snapshot
    snapshots = index.snapshots(first - 1, end.number)
    lately = sum(each.count for each in reader.receipts(Revision(end.number), end))
    ended = time.time() if end.live else epoch(snapshots[0].time)
    return Report(
        status=status,
        is_live=reader.machine is not None,
        since=next(each for each in snapshots if each.snapshot == start.number),
        end=end,
        changes=changes,
        receipts=sorted(receipts, key=lambda receipt: -receipt.count),
        timeline=draw_timeline(snapshots, marks, index.skipped(first) | {0: lately}, ended),
        snapshot_count=len(snapshots),
        log=[read_entry(reader, each.snapshot) for each in _worth_listing(snapshots, marks)],
    )


def _worth_listing(snapshots: list[Snapshot], known_good: Collection[int]) -> list[Snapshot]:
    older = [each for each in snapshots[_LISTED:] if each.risk == "high" or each.snapshot in known_good]
    return [*snapshots[:_LISTED], *older[:_LISTED]]


def draw_timeline(
    snapshots: Sequence[Snapshot], known_good: Collection[int], skipped: Mapping[int, int], end: float
) -> Timeline:
    """Spreads snapshots and skips over equal slots of time.

    `skipped` counts by the snapshot that they led up to, and under 0 those since the last.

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
