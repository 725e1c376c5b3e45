"""Every command, on a store that is damaged, read-only or from a later release."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import pytest

from knowngood.cli import main as cli
from knowngood.config.load import load_config
from knowngood.operations.purge.before import HistoryRemoval
from knowngood.operations.purge.purge import apply_purge
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.reader import open_reader
from support import COMMAND, sql

PAGE = 4096
PROMPT = json.dumps({"session_id": "one", "hook_event_name": "UserPromptSubmit", "prompt": "hi", "cwd": "/"})


def record(home, model=None):
    home.write({"a.json": {"model": model}} if model else {})
    return take_snapshot(load_config(home.config), Cause())


@pytest.fixture
def recorded(home):
    record(home, "first")
    record(home, "second")
    return home


def answers(home):
    with open_reader(load_config(home.config)) as reader:
        index = reader.history.index
        blame = list(index.changes_of("bot/a.json", 9, lambda _: True))
        return blame, index.snapshots(), index.changes(), index.receipts(), index.touched(0, 9), index.paths()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_an_index_damaged_in_any_page_gives_the_same_answers(recorded):
    index = recorded.store / "cache/index.db"
    expected, whole = answers(recorded), index.read_bytes()
    for start in range(0, len(whole), PAGE):
        index.write_bytes(whole[:start] + b"\xa5" * PAGE + whole[start + PAGE :])
        assert answers(recorded) == expected


@pytest.mark.parametrize(
    "damage", ["UPDATE changes SET body = '{'", "DROP TABLE changes", "DELETE FROM snapshots"]
)
def test_a_run_outlives_a_damaged_index(recorded, damage):
    sql(recorded.store / "cache/index.db", damage)
    assert record(recorded, "third").snapshot == 3
    assert [change.new for _, change in answers(recorded)[2]] == [None, "second", "third"]


def test_an_index_from_before_a_rewrite_is_replaced_without_a_trace(recorded, tmp_path):
    record(recorded, "third")
    index = recorded.store / "cache/index.db"
    shutil.copy(index, tmp_path / "stale")
    apply_purge(load_config(recorded.config), lambda reader, _: HistoryRemoval(reader, 3))
    shutil.copy(tmp_path / "stale", index)
    assert [each.snapshot for each in answers(recorded)[1]] == [3]
    assert b"second" not in index.read_bytes()


@pytest.mark.parametrize("damage", [0, 50, PAGE + 7, "DROP TABLE seen", "DROP TABLE notes"])
def test_a_journal_that_is_cut_short_or_lacks_a_table_starts_again(recorded, damage):
    journal = recorded.store / "journal.db"
    if isinstance(damage, int):
        os.truncate(journal, damage)
    else:
        sql(journal, damage)
    assert cli.run(["status"]) == 0
    result = record(recorded, "third")
    assert (result.snapshot, ["journal was lost" in each for each in result.notices]) == (3, [True])
    assert record(recorded).notices == []


def test_a_read_only_store_refuses_writers_and_serves_readers(recorded):
    # Root writes anything, so it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    recorded.write({"a.json": {"model": "third"}})
    subprocess.run(["chmod", "-R", "a-w", recorded.store], check=True)
    try:
        before = contents(recorded.store)
        done = {
            name: subprocess.run([*as_user, *COMMAND, name, "--json"], capture_output=True)
            for name in ("snapshot", "status", "log", "verify")
        }
        assert contents(recorded.store) == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", recorded.store], check=True)
    assert [each.returncode for each in done.values()] == [1, 0, 0, 0]
    assert "read-only" in json.loads(done["snapshot"].stdout)["error"]
    assert "third" in [change["new"] for change in json.loads(done["status"].stdout)["changes"]]


def newer_identity(home):
    identity = home.store / "store.json"
    identity.write_text(json.dumps(json.loads(identity.read_text()) | {"format": 2}))


def newer_journal(home):
    with closing(sqlite3.connect(home.store / "journal.db")) as journal:
        journal.execute("PRAGMA user_version = 2")


COMMANDS = """
init; snapshot; good; status; diff; log; show 1; blame bot/a.json; receipts; handoff; verify; policy;
policy set bot/a.json ignore --why no; noise suggest; report --out report.html; restore 1 --yes;
restore --undo --yes; mirror sync; mirror reseed --yes; purge bot/a.json --yes; purge --before last --yes;
checkpoint begin --task any; checkpoint list; bisect -- true
"""


@pytest.mark.parametrize("upgrade", [newer_identity, newer_journal])
def test_a_newer_store_is_refused_and_left_untouched(recorded, upgrade, capsys, monkeypatch):
    monkeypatch.chdir(recorded.path)
    recorded.run("hook", "claude-code", stdin=PROMPT)
    shutil.rmtree(recorded.store / "cache")
    upgrade(recorded)
    before = contents(recorded.store)
    for command in COMMANDS.split(";"):
        code = cli.run(["--json", *command.split()])
        assert (code, "has format 2" in capsys.readouterr().out) == (1, True), command
        assert contents(recorded.store) == before, command
    cli.run(["doctor"])
    for arguments in (["hook", "claude-code"], ["run", "--", "true"], ["checkpoint", "end"]):
        recorded.run(*arguments, stdin=PROMPT)
        assert contents(recorded.store) == before, arguments


@pytest.mark.parametrize("upgrade", [newer_identity, newer_journal])
def test_the_idle_run_does_not_write_to_a_newer_store(recorded, upgrade):
    for _ in range(20):
        if (recorded.store / "cache/idle").exists():
            break
        time.sleep(0.2)
        recorded.snapshot()
    upgrade(recorded)
    before = contents(recorded.store)
    assert recorded.store / "cache/idle" in before
    assert "has format 2" in recorded.snapshot(exit=1)["error"]
    assert contents(recorded.store) == before


def test_store_files_are_private_whatever_the_umask(home):
    umask = os.umask(0)
    try:
        record(home, "plum-harbour-lantern")
        for arguments in (["good"], ["run", "--", "true"], ["hook", "claude-code"]):
            assert home.run(*arguments, stdin=PROMPT).returncode == 0
        home.json("purge", "--value", "--yes", stdin="plum-harbour-lantern")
    finally:
        os.umask(umask)
    paths = (home.store, *home.store.rglob("*"))
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_lost_history_is_said_once(recorded):
    shutil.rmtree(recorded.store / "history.git")
    result = record(recorded, "third")
    assert result.snapshot == 1
    assert any("history was lost" in each for each in result.notices)
    assert not any("history was lost" in each for each in record(recorded, "fourth").notices)
