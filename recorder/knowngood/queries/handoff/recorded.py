"""HANDOFF.md as each commit holds it. It is written before that commit exists, and costs it little."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.records import Alert, Change, Mark, Problem, Receipt, Snapshot
from knowngood.queries.handoff.budget import DEFAULT_BUDGET
from knowngood.queries.handoff.net import Step, net_changes
from knowngood.queries.handoff.page import write_page
from knowngood.queries.handoff.standing import Standing
from knowngood.queries.handoff.tasks import candidates, choose, note_candidates
from knowngood.queries.health.outcomes import CHECKS
from knowngood.store import tree
from knowngood.store.history import known_good
from knowngood.store.index import Index
from knowngood.store.public import public_changes, public_receipts
from knowngood.store.store import Store

# A period with more changes than this is not read in full.
_WHOLE = 300
_KEYS_PER_RISK = 25


@dataclass(frozen=True)
class Newest:
    """The newest snapshot, which the history may not hold yet."""

    snapshot: Snapshot
    changes: Sequence[Change]
    receipts: Sequence[Receipt]
    # The content of record/policies.jsonl.
    policies: bytes


def newest_recorded(store: Store, last: Snapshot) -> Newest:
    index, number = store.history.index, last.snapshot
    return Newest(last, [], index.receipts(number - 1, number), store.history.read(tree.POLICIES) or b"")


def handoff_file(
    store: Store,
    newest: Newest,
    marks: list[Mark],
    problems: list[Problem],
    new_tasks: Sequence[Checkpoint] = (),
) -> bytes:
    index, good = store.history.index, known_good(marks)
    since = (good or index.first() or newest.snapshot).snapshot
    is_whole = index.count_changes(since, _WHOLE + 1) <= _WHOLE
    changes = index.changes(since) if is_whole else index.notable_changes(since, _KEYS_PER_RISK)
    if newest.snapshot.snapshot > since:
        changes += [(newest.snapshot.snapshot, change) for change in newest.changes]
    tasks = [*candidates(store.history, store), *new_tasks]
    note_candidates(store, tasks)
    standing = Standing(
        name=store.name,
        last=newest.snapshot,
        known_good=good,
        since=since,
        changes=net_changes(public_steps(changes)),
        receipts=public_receipts(newest.receipts),
        policies=jsontext.load_lines(newest.policies),
        problems=problems,
        tasks=choose(tasks),
        is_whole=is_whole,
        alerts=failed_checks(index, newest.changes),
    )
    return write_page(standing, DEFAULT_BUDGET).text.encode()


def failed_checks(index: Index, unrecorded: Sequence[Change] = ()) -> list[Alert]:
    """Those whose last flip was not to `passed`."""
    changes = [*(change for _, change in index.last_changes(CHECKS)), *unrecorded]
    flips = {change.key: change for change in changes if change.aspect == "check"}
    return [Alert("check", key[1:], flip.why, "") for key, flip in flips.items() if flip.new != "passed"]


def public_steps(changes: Sequence[tuple[int | None, Change]]) -> list[Step]:
    """Once a path is no longer tracked, the values that it had before are not repeated either."""
    withdrawn = {each.path for _, each in changes if each.aspect == "policy" and each.new != "track"}
    steps = []
    for number, change in changes:
        is_withdrawn = change.path in withdrawn and change.aspect != "policy"
        [shown] = public_changes([replace(change, local=True) if is_withdrawn else change])
        steps.append(Step(shown, number))
    return steps
