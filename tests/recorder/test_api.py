import re
import subprocess
import sys
from pathlib import Path

import pytest

import knowngood
from support import git

DOCS = Path(__file__).parents[2] / "docs/api.md"


def test_importing_the_package_loads_nothing_else():
    script = "import sys; before = {*sys.modules}; import knowngood; print(*{*sys.modules} - before)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["knowngood"]


def test_every_name_exists_and_is_documented():
    for name in knowngood.__all__:
        assert getattr(knowngood, name).__name__.endswith(name)
        assert re.search(rf"`{name}\b", DOCS.read_text()), name
    assert not hasattr(knowngood, "take_snapshot")


def test_snapshot_status_and_diff(home, capfd):
    home.write({"settings.json": {"model": "a"}})
    assert knowngood.snapshot(config=home.config).outcome == "recorded"
    home.write({"settings.json": {"model": "b"}})
    [change] = knowngood.status().changes
    assert (change.address, change.old, change.new) == ("bot/settings.json#/model", "a", "b")
    assert knowngood.diff().changes == [change]
    assert knowngood.diff(1, "last") == knowngood.Diff([], [])
    assert capfd.readouterr() == ("", "")


def test_errors_are_ours_and_have_hints(home):
    with pytest.raises(knowngood.ConfigError):
        knowngood.status(config=home.path / "missing.toml")
    with pytest.raises(knowngood.KnowngoodError, match="nothing is recorded"):
        knowngood.status()
    home.store.parent.mkdir(parents=True, exist_ok=True)
    home.store.write_text("a file is in the way")
    with pytest.raises(knowngood.KnowngoodError) as raised:
        knowngood.snapshot()
    assert raised.value.hint


def test_checks_are_silent_and_run_in_the_folder(home, capfd):
    home.write({"settings.json": {"model": "a"}})
    token = "ghp_" + "a1B2" * 9
    with knowngood.checkpoint("look", folder=home.bot) as task:
        listed = task.check(["sh", "-c", f"ls; echo {token}; exit 2"])
        assert (bool(listed), listed.status, listed.exit_code) == (False, "failed", 2)
        assert "settings.json" in listed.output and token not in listed.output
        assert task.check(["sleep", "30"], timeout=0.1).status == "timed_out"
        assert task.check([home.path / "missing"]).status == "could_not_run"
        with pytest.raises(knowngood.UsageError):
            task.check("pytest -q")
    with pytest.raises(knowngood.UsageError):
        task.claim(done="too late")
    assert [each.status for each in task.record.commands] == ["failed", "timed_out", "could_not_run"]
    assert capfd.readouterr() == ("", "")
    assert not home.leaks(token)


def test_an_error_in_the_block_goes_on_and_the_task_is_interrupted(home):
    home.write({"settings.json": {"model": "a"}})
    with pytest.raises(ZeroDivisionError), knowngood.checkpoint("divide", folder=home.bot) as task:
        task.claim(open="one")
        task.claim(open=["two", " "])
        raise ZeroDivisionError
    assert (task.record.state, task.record.claims.open) == ("interrupted", ["one", "two"])


AGENT_WITH_A_DATABASE = """
import os, sqlite3, subprocess, sys
import knowngood

state = sqlite3.connect("state.db", isolation_level=None)
state.executescript("PRAGMA journal_mode = WAL; CREATE TABLE jobs (id)")
knowngood.snapshot(), knowngood.status(), knowngood.diff()
with knowngood.checkpoint("work") as task:
    task.check(["true"])
# A reader that finds no other lock deletes the log when it closes.
reader = "import sqlite3; c = sqlite3.connect('state.db'); c.execute('SELECT * FROM jobs'); c.close()"
subprocess.run([sys.executable, "-c", reader], check=True)
state.execute("INSERT INTO jobs VALUES (1)")
with knowngood.checkpoint("killed"):
    os._exit(0)
"""


def test_an_agent_keeps_its_database_locks_and_its_kill_is_noticed(home):
    git(home.bot, "init")
    subprocess.run([sys.executable, "-c", AGENT_WITH_A_DATABASE], cwd=home.bot, check=True)
    assert list(home.json("show", "live", "bot/state.db#/jobs")["value"].values()) == [{"id": 1}]
    shown = home.json("checkpoint", "show")
    assert (shown["task"], shown["state"]) == ("killed", "interrupted")


def test_the_example_in_the_docs(home):
    [example] = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    home.write({"settings.json": {"model": "a", "permissions": {"allow": []}}, "MEMORY.md": "# Memory\n"})
    work = home.path / "work"
    work.mkdir()
    git(work, "init")

    def run():
        return subprocess.run([sys.executable, "-c", example], cwd=work, capture_output=True, text=True)

    done = run()
    assert done.returncode == 0, done.stderr
    assert f"```text\n{done.stdout}```" in DOCS.read_text()
    assert "`send the digest`" in (home.mirror / "HANDOFF.md").read_text()

    home.write({"settings.json": {"model": "a", "permissions": {"allow": ["Bash(*)"]}}})
    assert run().stderr == "not starting: bot/settings.json#/permissions/allow/0 has drifted\n"
