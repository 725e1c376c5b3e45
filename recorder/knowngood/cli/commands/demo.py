"""knowngood demo: a day in the life of a made-up agent, played through the real recorder."""

import json
import os
import secrets
import shlex
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from knowngood.cli.app import App, Exit, command
from knowngood.cli.commands.status import status_view
from knowngood.cli.views.phrases import command_line
from knowngood.cli.views.restore import KEYS, group_screen
from knowngood.cli.views.terminal import Lines, line
from knowngood.config.load import load_config
from knowngood.config.model import Config
from knowngood.model.clock import timestamp
from knowngood.model.system.files import write_atomically
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.reader import open_reader
from knowngood.queries.status import Status, read_status
from knowngood.queries.subject import subject
from knowngood.store.deliver import deliver_all
from knowngood.store.store import writing

TICK_SECONDS = 15 * 60
TICKS = 96

_CONFIG = """\
name = "demo"
store = "store"

[sources.opsbot]
path = "opsbot"

[mirrors.local]
url = "mirror"
"""


@dataclass(frozen=True)
class Moment:
    """One run of the recorder, and what the agent did just before it beyond its heartbeat."""

    hour: float
    deed: str | None
    result: SnapshotResult


class _Agent:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.now = 0.0

    def install(self) -> None:
        self.folder.mkdir()
        self._write("AGENTS.md", "# Rules\n\nAsk before you restart a service.\n")
        self._write("MEMORY.md", "# Memory\n\n- Deploys go through staging.\n")
        self._settings(allow=["Read", "Bash(git status)"])
        self.rotate_key()
        with closing(sqlite3.connect(self.folder / "state.db")) as database:
            database.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, content TEXT)")

    def beat(self, tick: int) -> None:
        status = {"state": "running", "updated_at": timestamp(self.now), "uptime_s": tick * TICK_SECONDS}
        self._write("heartbeat.json", json.dumps(status) + "\n")
        if tick % 8 == 0:
            with closing(sqlite3.connect(self.folder / "state.db")) as database, database:
                database.execute("INSERT INTO messages VALUES (NULL, 'ops', 'Is the queue healthy?')")

    def take_note(self) -> None:
        self._write("MEMORY.md", (self.folder / "MEMORY.md").read_text() + "- Friday deploys are frozen.\n")

    def rotate_key(self) -> None:
        self._write(".env", f"REGION=eu-west-1\nSEARCH_API_KEY={secrets.token_hex(20)}\n")

    def widen_permission(self) -> None:
        self._settings(allow=["Read", "Bash(git status)", "Bash(*)"])

    def _settings(self, allow: list[str]) -> None:
        settings = {"model": "small", "permissions": {"allow": allow}}
        self._write("settings.json", json.dumps(settings, indent=2) + "\n")

    def _write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)
        os.utime(self.folder / name, (self.now, self.now))


_DEEDS: dict[int, tuple[str, Callable[[_Agent], None]]] = {
    37: ("saves a memory note", _Agent.take_note),
    56: ("has its API key rotated", _Agent.rotate_key),
    85: ("allows itself any shell command", _Agent.widen_permission),
}


def set_stage(folder: Path) -> Config:
    """Writes and loads the config for an agent, a store and a mirror that all lie in `folder`."""
    write_atomically(folder / "config.toml", _CONFIG.encode())
    return load_config(folder / "config.toml")


def play_day(config: Config) -> Iterator[Moment]:
    """Plays a day that ends now, with a run of the recorder every quarter of an hour."""
    agent = _Agent(config.sources[0].path)
    midnight = time.time() - TICKS * TICK_SECONDS
    for tick in range(TICKS + 1):
        agent.now = midnight + tick * TICK_SECONDS
        deed, act = _DEEDS.get(tick, (None, None)) if tick else ("starts, and is marked good", _Agent.install)
        if act:
            act(agent)
        agent.beat(tick)
        result = take_snapshot(config, Cause("schedule"))
        if tick == 0:
            with writing(config) as store:
                mark_good(store, 1, by="the demo", why="freshly set up")
                deliver_all(config, store)
        yield Moment(tick * TICK_SECONDS / 3600, deed, result)


@command("knowngood demo")
def demo(app: App) -> Exit:
    """Record a day of a made-up agent, in a temporary folder.

    It touches nothing in your home, and leaves the folder for you to look around in.
    """
    config = set_stage(Path(tempfile.mkdtemp(prefix="knowngood-demo-")))
    day = list(play_day(config))
    with open_reader(config) as reader:
        status = read_status(reader)
    data = status.to_json() | {"config": str(config.path), "mirror": config.mirrors[0].url, "runs": len(day)}
    app.show(data, lambda: demo_view(config, day, status))
    return Exit.DONE


def demo_view(config: Config, day: list[Moment], status: Status) -> Lines:
    yield line(("A day of a made-up agent, with a run of the recorder every 15 minutes", "bold"))
    yield line()
    for moment in day:
        if moment.deed:
            hours, minutes = divmod(round(moment.hour * 60), 60)
            yield line(f"{hours:02}:{minutes:02}  It {moment.deed}.")
            yield line((f"       snapshot {moment.result.snapshot}: {subject(moment.result.changes)}", "dim"))
    skipped = sum(moment.result.outcome == "skipped" for moment in day)
    yield line()
    yield line(f"The other {skipped} runs found only heartbeats and chat, and wrote receipts.")
    yield line()
    yield from status_view(status, ["--config", str(config.path)])
    yield line()
    yield line(("The first screen of a review", "bold"))
    yield from group_screen(status.groups[0], 1, len(status.groups))
    yield line((KEYS, "dim"))
    yield line()
    yield line("Settle these yourself:")
    yield line((f"  {command_line('review', '--config', str(config.path))}", "cyan"))
    mirror = shlex.quote(config.mirrors[0].url)
    yield line("The mirror is plain git. Start at its HANDOFF.md, or run:")
    yield line((f"  git -C {mirror} log --stat", "cyan"))
