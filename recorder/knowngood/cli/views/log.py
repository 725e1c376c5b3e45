"""Snapshots as a list or in full, and the differences between two revisions."""

from collections.abc import Sequence

from knowngood.capture.compare.pair import Findings
from knowngood.cli.views.changes import RISK_STYLES, changes_in_full, group_table, is_baseline, tally
from knowngood.cli.views.phrases import ago, local_time
from knowngood.cli.views.receipts import skipped
from knowngood.cli.views.terminal import Lines, Piece, fitted, line, screen_width
from knowngood.model.records import Receipt, Snapshot
from knowngood.model.words import masked
from knowngood.queries.blame.writers import Writer
from knowngood.queries.log import LogEntry
from knowngood.queries.review.groups import grouped

_GROUPS_SHOWN = 5
# A group of more changes than this is one line, unless all is asked for. A high one may be longer.
_IN_FULL = {"high": 12, "medium": 4, "low": 4}
# A diff of so few changes is never folded.
_SHORT = 12


def log_view(entries: Sequence[LogEntry], *, has_more: bool, with_writers: bool) -> Lines:
    width = screen_width()
    digits = len(str(entries[0].snapshot.snapshot)) if entries else 0
    indent = " " * (digits + 2)
    for entry in entries:
        mark: Piece = ("  known good", "bold green") if entry.mark else ""
        yield fitted(line(*heading(entry.snapshot, digits, mark)), width)
        yield from [line(indent, written_by(entry.by))] if with_writers else []
        groups = grouped(change for change in entry.changes if with_writers or not is_baseline(change))
        shown = groups if len(groups) <= _GROUPS_SHOWN + 1 else groups[:_GROUPS_SHOWN]
        yield from group_table(shown, width, indent=indent, ids=False)
        if not groups:
            yield fitted(line(indent, (entry.snapshot.subject, "dim")), width)
        elif more := len(entry.changes) - sum(len(group.changes) for group in shown):
            yield line(indent, (f"and {more:,} more: knowngood show {entry.snapshot.snapshot}", "dim"))
    if not entries:
        yield line("No snapshot matches.")
    if has_more:
        yield from only_the_newest(len(entries))


def written_by(writer: Writer | None) -> Piece:
    if writer is None:
        return "who wrote it is unknown", "dim"
    if writer.person:
        return f"taken back by {writer.person}, with knowngood reject", "cyan"
    task = writer.task_id and f"task {writer.task_id.rpartition('-')[2]}, {masked(writer.task or '')}"
    session = writer.session and f"{writer.agent} session {writer.session}"
    return f"written by {', in '.join(filter(None, [task, session]))}", "cyan"


def only_the_newest(count: int) -> Lines:
    yield line()
    yield line((f"These are the newest {count:,}. For the rest, add --all.", "dim"))


def heading(snapshot: Snapshot, digits: int, mark: Piece = "") -> list[Piece]:
    """A snapshot's number, when it was taken, and what triggered it."""
    task = f"task {snapshot.task}" if snapshot.task else None
    cause = ", ".join(filter(None, [snapshot.trigger, snapshot.reason, task]))
    number = f"{snapshot.snapshot:>{digits}}"
    return [(number, "bold"), f"  {local_time(snapshot.time)}", mark, (f"  {masked(cause)}", "dim")]


def snapshot_view(entry: LogEntry, receipts: list[Receipt]) -> Lines:
    snapshot, mark = entry.snapshot, entry.mark
    yield line((f"Snapshot {snapshot.snapshot}", "bold"), f": {snapshot.subject}")
    yield line()
    facts = {
        "Taken": f"{local_time(snapshot.time)}, {ago(snapshot.time)}",
        "Trigger": snapshot.trigger,
        "Reason": snapshot.reason,
        "Task": snapshot.task,
        "Known good": mark and ": ".join(filter(None, [f"{mark.tag}, by {mark.by}", mark.why])),
    }
    yield from (line((f"{name:12}", "dim"), masked(fact)) for name, fact in facts.items() if fact)
    yield line((f"{'Holds':12}", "dim"), (tally(entry.changes), RISK_STYLES[snapshot.risk]))
    yield from findings_in_full(Findings(entry.changes, receipts))


def diff_view(start: str, end: str, findings: Findings, *, everything: bool) -> Lines:
    yield line((f"From {start} to {end}", "bold"), f", {tally(findings.changes)}")
    yield from findings_in_full(findings, everything=everything)


def findings_in_full(findings: Findings, *, everything: bool = True) -> Lines:
    groups = [] if everything or len(findings.changes) <= _SHORT else grouped(findings.changes)
    folded = [group for group in groups if len(group.changes) > _IN_FULL[group.risk]]
    hidden = {id(change) for group in folded for change in group.changes}
    yield from changes_in_full(change for change in findings.changes if id(change) not in hidden)
    if folded:
        yield line()
        yield from group_table(folded, screen_width())
        yield line(("These are folded. To see one: knowngood diff ID. For all, add --all.", "dim"))
    if findings.receipts:
        yield line()
        for name in ("noise", "activity"):
            summary = f"{name.capitalize():10}{skipped(findings.receipts, name)}"
            yield fitted(line((summary, "dim")), screen_width())
