"""When monitoring next needs a full run, even if no file has moved."""

import time

from knowngood.config.model import Config
from knowngood.operations.snapshot.checks import next_trial
from knowngood.operations.snapshot.earning import next_settling
from knowngood.queries.health.heartbeats import silences
from knowngood.queries.health.timetable import RunCoverage
from knowngood.store.store import Store


def next_due(config: Config, store: Store) -> float:
    """Infinite if nothing waits. A run before then need only add its row to the journal's runs."""
    notify, now = config.notify, time.time()
    if notify.ping or ((notify.command or notify.urls) and store.journal.outbox()):
        return now
    coverage = RunCoverage(config, store)
    # A silence grows no faster than time does, and the run that takes it past its limit must be a full one.
    stalls = [coverage.last_run + each.time_left for each in silences(store, coverage) if each.time_left >= 0]
    return max(now, min(next_trial(config, store), next_settling(config, store), *stalls))
