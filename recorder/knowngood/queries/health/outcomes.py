"""How the checks last ended. The history holds each flip, so this outlives the journal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from knowngood.config.model import Config
from knowngood.model.records import Alert, Change, CheckFlip, Record
from knowngood.model.system.files import with_tilde
from knowngood.store.history import History
from knowngood.store.store import Store
from knowngood_filters.pointer import format_key, parse_key

# The path of a change to a check's outcome. Its key is the check's name.
CHECKS = "checks"
# Set for a check's command, to its name.
CHECK_VARIABLE = "KNOWNGOOD_CHECK"


@dataclass(frozen=True)
class CheckOutcome(Record):
    name: str
    # passed, failed, timed_out or could_not_run
    status: str
    exit_code: int
    duration: float
    # How it ended, in words. Never its output.
    why: str

    @property
    def passed(self) -> bool:
        return self.status == "passed"


def output_file(store: Store) -> Path:
    """The end of what the checks last printed, redacted. It never leaves the store."""
    return store.cache / "checks.log"


def flips(config: Config, history: History, outcomes: Iterable[CheckOutcome]) -> list[Change]:
    """A change for each check whose outcome differs from its last.

    One that passes from the start has none.
    """
    recorded = {name: change.new for name, change in _last_flips(history).items()}
    return [
        CheckFlip(
            CHECKS,
            with_tilde(config.path),
            format_key((outcome.name,)),
            "changed",
            recorded.get(outcome.name, "unknown"),
            outcome.status,
            "health",
            "low" if outcome.passed else "medium",
            f"the check {outcome.why}",
            aspect="check",
        )
        for outcome in outcomes
        if outcome.status != recorded.get(outcome.name, "passed")
    ]


def flips_between(history: History, start: int, end: int) -> list[Change]:
    """The checks whose outcome at the two snapshots differs, though no file shows it."""
    if not history.index.changes(min(start, end), max(start, end), CHECKS):
        return []
    before, after = _last_flips(history, start), _last_flips(history, end)
    return [
        replace(change, old=before[name].new if name in before else "unknown")
        for name, change in after.items()
        if change.new != (before[name].new if name in before else "passed")
    ]


def failing_checks(config: Config, store: Store) -> list[Alert]:
    names = {check.name for check in config.known_good.checks}
    hint = f"Its last output is in {with_tilde(output_file(store))}. The next run tries it again."
    return [
        Alert("check", name, change.why, hint)
        for name, change in (_last_flips(store.history) if names else {}).items()
        if name in names and change.new != "passed"
    ]


def _last_flips(history: History, until: int | None = None) -> dict[str, Change]:
    changes = history.index.changes(path=CHECKS)
    changes = [each for each in changes if until is None or each[0] <= until]
    return {parse_key(change.key)[0]: change for _, change in changes if change.aspect == "check"}
