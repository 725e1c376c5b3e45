"""The tag step of a run: checks that pass, or time that goes by, earn a known-good point."""

import math
import time
from dataclasses import dataclass, field

from knowngood.capture.pending import Pending
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.clock import epoch
from knowngood.model.jsontext import Json
from knowngood.operations.snapshot.checks import CheckRun, keep_trial
from knowngood.operations.snapshot.marks import mark_good
from knowngood.queries.health.alerts import agent_alerts
from knowngood.queries.health.outcomes import CheckOutcome
from knowngood.queries.health.points import Points
from knowngood.queries.health.timetable import RunCoverage
from knowngood.store import journal_keys
from knowngood.store.store import Store


@dataclass(frozen=True)
class Earning:
    """The checks that a run ran, and the tag that it earned or why it earned none."""

    checks: list[CheckOutcome] = field(default_factory=list)
    earned: str | None = None
    not_earned: str | None = None

    def to_json(self) -> Json:
        return vars(self) | {"checks": [outcome.to_json() for outcome in self.checks]}


def earn_tag(config: Config, store: Store, pending: Pending, trial: CheckRun | None) -> Earning:
    if trial:
        verdict = _by_checks(config, store, pending, trial)
        keep_trial(config, store, trial, pending)
        return verdict
    return _by_standing(config, store, pending) if _may_settle(config, store) else Earning()


def next_settling(config: Config, store: Store) -> float:
    """When the newest snapshot will have stood long enough, if nothing happens."""
    if not _may_settle(config, store):
        return math.inf
    points, calm_since = Points.read(config, store), store.journal.get(journal_keys.CALM_SINCE)
    if points.is_marked or calm_since is None or store.journal.get(journal_keys.REFUSED) == points.basis:
        return math.inf
    since = max(epoch(points.last.time), calm_since)
    return float(max(since + (config.known_good.settled or 0), points.opening))


def _may_settle(config: Config, store: Store) -> bool:
    return bool(config.known_good.settled and not config.known_good.checks and store.history.last())


def _by_checks(config: Config, store: Store, pending: Pending, trial: CheckRun) -> Earning:
    points = Points.read(config, store)
    if not trial.passed:
        refusal: str | None = "a check did not pass"
    elif trial.was_disturbed(store):
        refusal = "something meaningful changed while the checks ran"
    else:
        refusal = _refusal(config, store, points, whole=trial.whole and _is_whole(pending))
    if refusal:
        return Earning(trial.outcomes, not_earned=refusal)
    evidence = [f"{outcome.name} {outcome.why}" for outcome in trial.outcomes]
    why = "; ".join([*evidence, "every path was read, and nothing meaningful changed meanwhile"])
    return Earning(
        trial.outcomes, mark_good(store, points.last.snapshot, by="checks", why=why, earned=True).tag
    )


def _by_standing(config: Config, store: Store, pending: Pending) -> Earning:
    journal = store.journal
    is_calm = not agent_alerts(config, store, RunCoverage(config, store, running=True))
    if is_calm != (journal.get(journal_keys.CALM_SINCE) is not None):
        with journal.transaction():
            journal.put(journal_keys.CALM_SINCE, time.time() if is_calm else None)
    if next_settling(config, store) > time.time():
        return Earning()
    points = Points.read(config, store)
    if refusal := _refusal(config, store, points, whole=_is_whole(pending)):
        with journal.transaction():
            journal.put(journal_keys.REFUSED, points.basis)
        return Earning(not_earned=refusal)
    stood = words.duration(config.known_good.settled or 0)
    why = f"it stood for {stood} with no alert. That is all this proves: no check was run"
    return Earning(
        earned=mark_good(store, points.last.snapshot, by="time (settled)", why=why, earned=True).tag
    )


def _refusal(config: Config, store: Store, points: Points, *, whole: bool) -> str | None:
    if not whole:
        return "a path could not be read"
    if points.is_marked:
        return f"snapshot {points.last.snapshot} has been marked before"
    if (wait := points.opening - time.time()) > 0:
        return f"min_gap allows the next in {words.duration(wait)}"
    from knowngood.queries.health.points import first_obstacle
    from knowngood.queries.reader import Reader

    accept_high_risk = config.known_good.accept_high_risk
    return first_obstacle(Reader.of_store(store), points.accepted, accept_high_risk=accept_high_risk)


def _is_whole(pending: Pending) -> bool:
    return not pending.observation.problems and not pending.observation.unread
