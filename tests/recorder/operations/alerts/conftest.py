import json
import sys
import time

import pytest

from knowngood.capture.pending import find_pending
from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.due import next_due
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.health.alerts import current_alerts
from knowngood.store.journal import Run
from knowngood.store.store import reading, writing
from support import iso, write


class World:
    """A home with no mirror, whose clock the test turns, and a command that collects notifications."""

    def __init__(self, home):
        self.home = home
        self.now = int(time.time())  # whole, as the clocks in the files are
        self.inbox = home.path / "inbox"
        self.collector = json.dumps(["sh", "-c", f"test ! -e {home.path}/deaf && cat >> {self.inbox}"])
        self.configure()

    def configure(self, extra=""):
        write(self.home.config, f'name = "box"\n[sources.bot]\npath = "{self.home.bot}"\n{extra}\n')
        self.home.config.chmod(0o600)
        self.config = load_config(self.home.config)

    def run(self, files=None, *, after=1, trigger="schedule", **options):
        self.now += after
        self.home.write(files or {}, self.now)
        return take_snapshot(self.config, Cause(trigger), **options)

    def beat(self, times, every, *, age=0, **others):
        """Runs that each find a new heartbeat, `age` seconds old."""
        for _ in range(times):
            self.now += every
            self.home.write({"status.json": {"heartbeat": iso(self.now - age), **others}}, self.now - age)
            self.run(after=0)

    def idle(self, times, every):
        """Runs on the fast path, which only add their row."""
        with writing(self.config) as store, store.journal.transaction():
            for _ in range(times):
                self.now += every
                store.journal.add_run(Run(self.now, "schedule", "unchanged", True), 1e9)

    def alerts(self):
        with reading(self.config) as store:
            found = current_alerts(self.config, store, find_pending(self.config, store))
        return [(alert.kind, alert.subject) for alert in found]

    def due_in(self):
        with reading(self.config) as store:
            return next_due(self.config, store) - self.now

    def messages(self):
        return (
            [json.loads(line) for line in self.inbox.read_text().splitlines()] if self.inbox.exists() else []
        )

    def told(self):
        return [(message["event"], message["state"]) for message in self.messages()]

    def check(self, script, settings="", timeout="60s", more=""):
        """Configures one check, `smoke`, that runs a shell script in the home. `kg` is knowngood."""
        lead = f'cd {self.home.path}; echo >> ran; kg() {{ {sys.executable} -m knowngood "$@"; }}; '
        run = json.dumps(["sh", "-c", lead + script])
        checks = f'checks = [{{ name = "smoke", run = {run}, timeout = "{timeout}" }}]'
        self.configure(f"{more}\n[known_good]\n{settings}\n{checks}")

    @property
    def checks_run(self):
        return (self.home.path / "ran").read_text().count("\n")


@pytest.fixture
def world(home, monkeypatch):
    made = World(home)
    monkeypatch.setattr(time, "time", lambda: made.now)
    return made
