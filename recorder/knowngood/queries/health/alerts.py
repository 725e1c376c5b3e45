"""What should be happening and is not."""

import os

from knowngood.capture.pending import Pending
from knowngood.config.model import Config
from knowngood.model.records import Alert
from knowngood.queries.health.heartbeats import silences
from knowngood.queries.health.outcomes import CHECK_VARIABLE, failing_checks
from knowngood.queries.health.timetable import Attendance, overdue_run
from knowngood.store.store import Store


def current_alerts(config: Config, store: Store, pending: Pending | None = None) -> list[Alert]:
    """Failing checks, stalled clocks and an overdue run. No alert quotes what is `local`.

    With `pending`, a clock that has resumed or gone since the last run raises none.
    """
    alerts = agent_alerts(config, store, Attendance(config, store), pending)
    if CHECK_VARIABLE in os.environ:
        # Or a check that calls `status --check` would go on failing because it once did.
        alerts = [alert for alert in alerts if alert.kind != "check"]
    return [*alerts, *filter(None, [overdue_run(config, store)])]


def agent_alerts(
    config: Config, store: Store, attendance: Attendance, pending: Pending | None = None
) -> list[Alert]:
    """Those that are about the agents, not the recorder."""
    stalled = [each.alert() for each in silences(store, attendance, pending) if each.time_left < 0]
    return [*failing_checks(config, store), *{alert.subject: alert for alert in stalled}.values()]
