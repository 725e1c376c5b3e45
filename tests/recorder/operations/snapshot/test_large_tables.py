"""An edit of a large summarized table moves no figure, and still gets a receipt."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from knowngood.model import store_layout as layout
from support import sql

MESSAGES = """CREATE TABLE messages (body); CREATE TABLE settings (name PRIMARY KEY, value);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
INSERT INTO messages SELECT 'message ' || i FROM n;"""
EDIT = "UPDATE messages SET body = '{}' WHERE rowid = 17"
READ = "SELECT count(*) FROM messages"
AGENT = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    for statement in line.split(";"):
        database.execute(statement).fetchall()
    print(flush=True)
database.close()
"""
EDITED = ("skipped", [("", "activity", "summary")])
UNCHANGED = ("unchanged", [])


@pytest.fixture
def path(home):
    return home.bot / "state.db"


@pytest.fixture
def look(record):
    def outcome():
        result = record()
        return result["outcome"], [(each["key"], each["class"], each["rule"]) for each in result["receipts"]]

    return outcome


@contextmanager
def agent(path):
    """Another process, which keeps the database open."""
    command = [sys.executable, "-c", AGENT, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(script):
            print(script, file=process.stdin, flush=True)
            assert process.stdout.readline() == "\n"

        yield run


@pytest.mark.parametrize("mode", ["DELETE", "PERSIST", "WAL"])
def test_each_edit_by_a_running_agent_gets_one_receipt(path, look, mode):
    sql(path, MESSAGES)
    with agent(path) as run:
        run(f"PRAGMA journal_mode = {mode}")
        look()
        for number, then in enumerate([READ, "PRAGMA wal_checkpoint"] * 2):
            run(EDIT.format(f"edited {number:03}"))
            assert look() == EDITED
            run(then)
            path.touch()
            assert look() == UNCHANGED
        run(EDIT.format("edited end"))
        assert look() == EDITED


def test_an_edit_whose_log_was_emptied_gets_a_receipt(path, look):
    sql(path, f"PRAGMA journal_mode = WAL; {MESSAGES}")
    with agent(path) as run:
        run(READ)
        look()
        for number in range(2):
            run(EDIT.format(f"edited {number:03}") + "; PRAGMA wal_checkpoint(TRUNCATE)")
            assert look() == EDITED
            assert look() == UNCHANGED


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_an_edit_by_an_agent_that_has_left_gets_a_receipt(path, look, mode):
    sql(path, f"PRAGMA journal_mode = {mode}; {MESSAGES}")
    look()
    sql(path, EDIT.format("edited one"))
    assert look() == EDITED


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_read_gets_none(path, look, mode):
    sql(path, f"PRAGMA journal_mode = {mode}; {MESSAGES}")
    look()
    with closing(sqlite3.connect(path)) as reader:
        reader.execute(READ).fetchall()
    assert look() == UNCHANGED
    with agent(path) as run:
        run(READ)
        assert look() == UNCHANGED


def test_a_transaction_that_spilled_into_the_log_counts_once_it_commits(path, look):
    sql(path, f"PRAGMA journal_mode = WAL; {MESSAGES}")
    spill = "PRAGMA cache_size = 2; BEGIN; UPDATE messages SET body = upper(body)"
    with agent(path) as run:
        run(EDIT.format("edited one"))
        look()
        logged = path.with_name("state.db-wal").stat().st_size
        run(spill)
        assert path.with_name("state.db-wal").stat().st_size > logged
        assert look() == UNCHANGED
        run("ROLLBACK")
        assert look() == UNCHANGED
        run(EDIT.format("edited two"))
        assert look() == EDITED
        run(f"{spill}; COMMIT")
        assert look() == EDITED


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("INSERT INTO messages VALUES ('new')", ("skipped", [("/messages", "activity", "summary")])),
        ("INSERT INTO settings VALUES ('model', 'large')", ("recorded", [])),
        ("VACUUM", ("skipped", [("", "noise", "format")])),
    ],
)
def test_a_write_that_is_explained_gets_no_second_receipt(path, look, script, expected):
    sql(path, MESSAGES)
    look()
    sql(path, script)
    assert look() == expected
    assert look() == UNCHANGED


def test_a_lost_cache_neither_hides_an_edit_nor_invents_one(home, path, look):
    sql(path, MESSAGES)
    look()
    for script, expected in [(READ, UNCHANGED), (EDIT.format("edited one"), EDITED), (READ, UNCHANGED)]:
        sql(path, script)
        (home.store / layout.FILE_CACHE).unlink()
        assert look() == expected
