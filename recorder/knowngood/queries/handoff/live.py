"""The handoff for this moment: the live state, alerts, mirrors and tasks that have not ended."""

from collections.abc import Iterator

from knowngood.capture.tasks.assemble import is_empty
from knowngood.capture.tasks.compact import compact
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.task import open_tasks
from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.clock import timestamp
from knowngood.queries.handoff.net import Step, importance, net_changes
from knowngood.queries.handoff.recorded import public_steps
from knowngood.queries.handoff.standing import Standing
from knowngood.queries.handoff.tasks import candidates, choose
from knowngood.queries.public import public_status
from knowngood.queries.reader import Reader
from knowngood.queries.status import Status
from knowngood.store import tree


def read_standing(reader: Reader) -> Standing:
    """Of a mirror, `live` is its last snapshot."""
    status = public_status(reader)
    return Standing(
        name=status.name,
        last=status.last,
        known_good=status.known_good,
        since=status.since.snapshot,
        changes=_steps(reader, status),
        receipts=status.receipts,
        policies=jsontext.load_lines(reader.history.read(tree.POLICIES) or b""),
        problems=status.problems,
        tasks=choose([*candidates(reader.history, reader.store), *_unfinished(reader)]),
        read_at=timestamp() if reader.store else None,
        alerts=status.alerts,
        mirrors=status.mirrors,
    )


def _steps(reader: Reader, status: Status) -> list[Step]:
    """The two states say what differs, and the steps between them say since when."""
    way = public_steps(reader.history.index.changes(status.since.snapshot))
    way += public_steps(
        [(None, change) for change in reader.pending.findings.changes] if reader.pending else []
    )
    by_path = {step.change.path: step.snapshot for step in way}
    by_key = {(step.change.path, step.change.key): step.snapshot for step in way}
    standing = [
        Step(change, by_key.get((change.path, change.key), by_path.get(change.path, status.last.snapshot)))
        for change in status.changes
    ]
    return sorted([*standing, *(step for step in net_changes(way) if step.undone)], key=importance)


def _unfinished(reader: Reader) -> Iterator[Checkpoint]:
    for task in open_tasks(Tasks(reader.store.folder)) if reader.store else ():
        parts = (part.checkpoint for part in task.parts(live=True))
        yield from (compact(each) for each in parts if each.trigger == "manual" or not is_empty(each))
