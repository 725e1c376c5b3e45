"""What a report says. Each list is bounded, and keeps what matters most."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knowngood.cli.report.timeline import Timeline, draw_timeline
from knowngood.model.clock import epoch
from knowngood.model.records import Change, Receipt, Snapshot
from knowngood.queries.log import LogEntry, read_entry
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.groups import Group, grouped
from knowngood.queries.status import Status, read_status

# The newest so many snapshots are listed, and as many again of the older high-risk and known-good ones.
_LISTED = 100
_CARDS_IN_A_GROUP = 100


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
        """Each with those of its changes that there is room for. Every group has at least one."""
        groups = grouped(self.changes)[:most]
        room = most - len(groups)
        for group in groups:
            shown = group.changes[: 1 + min(room, _CARDS_IN_A_GROUP)]
            room -= len(shown) - 1
            yield group, shown

    def skipped(self, skip_class: str) -> int:
        return sum(receipt.count for receipt in self.receipts if receipt.skip_class == skip_class)


def read_report(reader: Reader, since: Revision | None, end: Revision) -> Report:
    """With no `since`, the changes start at the known-good point, and the timeline shows the whole record."""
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
