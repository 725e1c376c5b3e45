"""Runs the configured checks, and knows when they are due."""

import math
import time
from typing import NamedTuple

from knowngood.capture.observe import general_redactor
from knowngood.capture.pending import Pending
from knowngood.config.model import Check, Config
from knowngood.model import words
from knowngood.model.system.files import write_atomically
from knowngood.queries.health.outcomes import CHECK_VARIABLE, CheckOutcome, output_file
from knowngood.queries.health.points import Points
from knowngood.store import journal_keys
from knowngood.store.store import Store

# Someone is waiting on these runs.
_HURRIED = ("hook", "restore")
# What a check tests can break with no file changing.
_REPEAT_SECONDS = 3600.0
_TAIL_LINES = 40


class CheckRun(NamedTuple):
    """One run of all the checks."""

    # The snapshot that they were run against, and whether its run read every path.
    snapshot: int
    whole: bool
    outcomes: list[CheckOutcome]
    # By check. Not redacted yet.
    tails: dict[str, str]

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)

    def was_disturbed(self, store: Store) -> bool:
        return any(change.aspect != "check" for _, change in store.history.index.changes(self.snapshot))


def checks_are_due(config: Config, store: Store, trigger: str) -> bool:
    """Whoever takes a snapshot by hand wants to know how things stand now."""
    due = next_trial(config, store)
    return due < math.inf if trigger == "manual" else trigger not in _HURRIED and due <= time.time()


def next_trial(config: Config, store: Store) -> float:
    """When the checks are next due.

    That is at once after a change or a failure. Otherwise it is hourly, and as soon as a tag can be earned.
    """
    if not config.known_good.checks or store.history.last() is None:
        return math.inf
    points, last = Points.read(config, store), store.journal.get(journal_keys.TRIAL)
    if last.get("passed_on") != points.basis or last["time"] > time.time():
        return 0.0
    opening = points.opening if points.opening > last["time"] and not points.is_marked else math.inf
    return float(min(opening, last["time"] + min(config.known_good.min_gap, _REPEAT_SECONDS)))


def run_checks(config: Config, snapshot: int, *, whole: bool) -> CheckRun:
    """The caller must not hold the store: a check may call knowngood."""
    ended = [_run(check, config) for check in config.known_good.checks]
    return CheckRun(snapshot, whole, [each for each, _ in ended], {each.name: tail for each, tail in ended})


def keep_trial(config: Config, store: Store, trial: CheckRun, pending: Pending) -> None:
    redactor = general_redactor(config, store.key)
    redactor.remember(secret for cached in pending.observation.cache.values() for secret in cached.secrets)
    lines = []
    for outcome in trial.outcomes:
        tail = redactor.redact_text(trial.tails[outcome.name]).splitlines()[-_TAIL_LINES:]
        lines += [f"== {outcome.name} {outcome.why}", *tail]
    write_atomically(output_file(store), "".join(words.visible(line) + "\n" for line in lines).encode())

    stands = trial.passed and trial.whole and not trial.was_disturbed(store)
    passed_on = Points.read(config, store).basis if stands else None
    with store.journal.transaction():
        store.journal.put(journal_keys.TRIAL, journal_keys.LastTrial(time=time.time(), passed_on=passed_on))


def _run(check: Check, config: Config) -> tuple[CheckOutcome, str]:
    from knowngood.model.system.process import run_process

    variables = {CHECK_VARIABLE: check.name, "KNOWNGOOD_CONFIG": str(config.path)}
    ending = run_process(
        check.run, timeout=check.timeout, streams="capture", cwd=config.path.parent, variables=variables
    )
    why = {
        "passed": f"passed in {ending.duration:.1f} s",
        "failed": f"failed with exit code {ending.exit_code}",
        "timed_out": f"timed out after {words.duration(check.timeout)}",
        "could_not_run": f"could not run ({ending.tail})",
    }[ending.status]
    outcome = CheckOutcome(check.name, ending.status, ending.exit_code, round(ending.duration, 2), why)
    return outcome, ending.tail
