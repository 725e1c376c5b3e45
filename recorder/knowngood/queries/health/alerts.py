"""What should be happening and is not."""

import os

from knowngood.capture.pending import Pending
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.clock import age
from knowngood.model.records import Alert
from knowngood.queries.health.heartbeats import silences
from knowngood.queries.health.outcomes import CHECK_VARIABLE, failing_checks, flips_between
from knowngood.queries.health.timetable import RunCoverage, overdue_run
from knowngood.queries.reader import Reader
from knowngood.store.reports import REPORT_SECONDS
from knowngood.store.store import Store


def current_alerts(config: Config, store: Store, pending: Pending | None = None) -> list[Alert]:
    """Failing checks, stalled clocks and an overdue run. No alert quotes what is `local`.

    With `pending`, a clock that has resumed or gone since the last run raises none.
    """
    alerts = agent_alerts(config, store, RunCoverage(config, store), pending)
    if CHECK_VARIABLE in os.environ:
        # Or a check that calls `status --check` would go on failing because it once did.
        alerts = [alert for alert in alerts if alert.kind != "check"]
    return [*alerts, *filter(None, [overdue_run(config, store)])]


def agent_alerts(
    config: Config, store: Store, coverage: RunCoverage, pending: Pending | None = None
) -> list[Alert]:
    """The alerts about the agents, as opposed to the recorder: failing checks and stalled clocks."""
    stalled = [each.alert() for each in silences(store, coverage, pending) if each.time_left < 0]
    return [*failing_checks(config, store), *{alert.subject: alert for alert in stalled}.values()]


def mirror_alerts(reader: Reader) -> list[Alert]:
    """The alerts that a mirror can show. A check counts if it has failed since the known-good point."""
    flips = flips_between(reader.history, (reader.known_good or reader.first).snapshot, reader.last.snapshot)
    failing = [Alert("check", each.key[1:], each.why, "") for each in flips if each.new != "passed"]
    return [*failing, *silence(reader.history.last_success() or reader.last.time)]


def silence(last_heard: str) -> list[Alert]:
    # A day between reports, and a day in which the machine may be offline.
    if (seconds := age(last_heard)) <= 2 * REPORT_SECONDS:
        return []
    why = f"the recorder has not reported for {words.duration(seconds)}"
    return [Alert("overdue", "recorder", why, "Run `knowngood doctor` on its machine.")]
