"""The handoff for this moment: the live state, alerts, mirrors and tasks that have not ended."""

from collections.abc import Iterator

from knowngood.capture.tasks.assemble import is_empty
from knowngood.capture.tasks.compact import compact
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.task import open_tasks
from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.clock import timestamp
from knowngood.queries.handoff.facts import (
    HandoffFacts,
    candidates,
    choose_tasks,
    listed_changes,
    shown_decisions,
)
from knowngood.queries.handoff.summary import summarize
from knowngood.queries.public import public_status
from knowngood.queries.reader import Reader
from knowngood.queries.revisions import resolve_start
from knowngood.store import tree


def read_handoff_facts(reader: Reader) -> HandoffFacts:
    """The facts for this moment, with alerts, mirrors and tasks that have not ended."""
    status, store = public_status(reader), reader.machine.store if reader.machine else None
    return HandoffFacts(
        name=status.name,
        last=status.last,
        known_good=status.known_good,
        since=status.since.snapshot,
        changes=listed_changes(reader, resolve_start(reader, "good"), status.changes),
        summary=summarize(reader.state(reader.live), reader.policies(reader.live)),
        decisions=shown_decisions(reader),
        receipts=status.receipts,
        policies=jsontext.load_lines(reader.history.read(tree.POLICIES) or b""),
        problems=status.problems,
        tasks=choose_tasks([*candidates(reader.history, store), *_unfinished(reader)]),
        read_at=timestamp() if store else None,
        alerts=status.alerts,
        mirrors=status.mirrors,
    )


def _unfinished(reader: Reader) -> Iterator[Checkpoint]:
    for task in open_tasks(Tasks(reader.machine.store.folder)) if reader.machine else ():
        parts = (part.checkpoint for part in task.parts(live=True))
        yield from (compact(each) for each in parts if each.trigger == "manual" or not is_empty(each))
