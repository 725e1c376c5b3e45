"""Keeps a job from starting while a risky change is open."""

from dataclasses import dataclass

from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.records import Change, Problem
from knowngood.operations.alerts.messages import queue_refusal
from knowngood.operations.alerts.outbox import send_notifications
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.reader import Reader
from knowngood.queries.review.choosing import OpenChanges
from knowngood.queries.selection import select
from knowngood.store.store import writing
from knowngood_filters.model import Risk


@dataclass(frozen=True)
class Refusal:
    changes: list[Change]
    # What could not be read may have changed, so it closes the gate too.
    problems: list[Problem]

    @property
    def why(self) -> str:
        if self.changes:
            first = self.changes[0]
            return (
                f"{words.plural(len(self.changes), 'change')} to review, such as {first.address}: {first.why}"
            )
        return f"{self.problems[0].path} could not be read: {self.problems[0].error}"


def check_gate(config: Config, job: str, risk: Risk, sources: tuple[str, ...] = ()) -> Refusal | None:
    """Records the live state, and returns why the job may not start, if so. A refusal is also notified."""
    with writing(config) as store:
        run = run_snapshot(config, store, Cause("gate", "before a task"), recheck_mirrors=False)
        found = OpenChanges(Reader.of_store(store))
        selection = select(found.reader, sources, risk=risk)
        refusal = Refusal(
            selection.changes(found.changes), [each for each in run.problems if selection.holds(each.path)]
        )
        if is_closed := bool(refusal.changes or refusal.problems):
            queue_refusal(config, store, job, refusal.changes, refusal.problems)
    send_notifications(config, complete=False)
    return refusal if is_closed else None
