"""HANDOFF.md as each commit holds it. It is written before that commit exists."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.records import Alert, Change, Problem, Receipt, Snapshot
from knowngood.queries.handoff.budget import DEFAULT_BUDGET
from knowngood.queries.handoff.facts import (
    HandoffFacts,
    cache_candidates,
    candidates,
    choose_tasks,
    listed_changes,
    shown_decisions,
)
from knowngood.queries.handoff.page import write_page
from knowngood.queries.handoff.summary import Summary, summarize
from knowngood.queries.health.outcomes import CHECKS
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import resolve_start
from knowngood.store import tree
from knowngood.store.index import Index
from knowngood.store.public import public_changes, public_receipts
from knowngood.store.store import Store


@dataclass(frozen=True)
class Newest:
    """The newest snapshot, which the history may not hold yet."""

    snapshot: Snapshot
    changes: Sequence[Change]
    receipts: Sequence[Receipt]
    # The content of record/policies.jsonl.
    policies: bytes
    summary: Summary


def newest_recorded(reader: Reader) -> Newest:
    history, last = reader.history, Revision(reader.last.snapshot)
    receipts, policies = history.index.receipts(last.number - 1, last.number), history.read(tree.POLICIES)
    return Newest(
        reader.last, [], receipts, policies or b"", summarize(reader.state(last), reader.policies(last))
    )


def handoff_file(
    store: Store,
    reader: Reader | None,
    newest: Newest,
    problems: list[Problem],
    new_tasks: Sequence[Checkpoint] = (),
) -> bytes:
    """The content of HANDOFF.md.

    `reader` sees the record as it will be after the commit. The first snapshot has none.
    """
    since, steps = newest.snapshot.snapshot, []
    if reader:
        start = resolve_start(reader, "good")
        changes = changes_between(reader, start, reader.live)
        shown = public_changes(changes, reader.state(start), reader.state(reader.live))
        since, steps = start.number, listed_changes(reader, start, shown, newest.snapshot.snapshot)
    tasks = [*candidates(store.history, store), *new_tasks]
    cache_candidates(store, tasks)
    facts = HandoffFacts(
        name=store.name,
        last=newest.snapshot,
        known_good=reader.known_good if reader else None,
        since=since,
        changes=steps,
        summary=newest.summary,
        decisions=shown_decisions(reader) if reader else [],
        receipts=public_receipts(newest.receipts),
        policies=jsontext.load_lines(newest.policies),
        problems=problems,
        tasks=choose_tasks(tasks),
        alerts=_failed_checks(store.history.index, newest.changes),
    )
    return write_page(facts, DEFAULT_BUDGET).text.encode()


def _failed_checks(index: Index, unrecorded: Sequence[Change]) -> list[Alert]:
    """An alert for each check whose last outcome was not `passed`."""
    changes = [*(change for _, change in index.changes(path=CHECKS)), *unrecorded]
    flips = {change.key: change for change in changes if change.aspect == "check"}
    return [Alert("check", key[1:], flip.why, "") for key, flip in flips.items() if flip.new != "passed"]
