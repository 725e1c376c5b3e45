"""A corrupt database is displaced like any file, and what can still be read of it is kept."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from in_process import answer, ask, record
from support import sql

PAGE = 4096
SCHEMA = """
CREATE TABLE jobs (id TEXT PRIMARY KEY, spec);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, body);
CREATE TABLE memories (fact);
INSERT INTO jobs VALUES ('a', 'good'), ('b', x'00ff');
INSERT INTO memories VALUES ('old');
"""
LATER = """
UPDATE jobs SET spec = 'bad' WHERE id = 'a';
INSERT INTO messages VALUES (7, 1, 'hi');
INSERT INTO memories VALUES ('learnt');
"""


def query(path, text):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(text).fetchall()


def damage(path, part):
    """`part` is a table, the schema, or the file's end."""
    roots = dict(query(path, "SELECT name, rootpage FROM sqlite_master"))
    with path.open("r+b") as file:
        if part == "end":
            file.truncate(PAGE + 100)
        else:
            file.seek(100 if part == "schema" else (roots[part] - 1) * PAGE)
            file.write(b"\xff" * 200)


@pytest.fixture
def path(home):
    return home.bot / "state.db"


@pytest.mark.parametrize("mode", ["wal", "delete"])
@pytest.mark.parametrize(
    ("part", "messages"), [("jobs", [(7, 1, "hi")]), ("messages", []), ("schema", []), ("end", [])]
)
def test_it_is_made_again_and_undone(home, path, mode, part, messages):
    sql(path, f"PRAGMA journal_mode = {mode}; {SCHEMA}")
    record(home)
    sql(path, LATER)
    record(home)
    damage(path, part)
    damaged = path.read_bytes()

    result = answer("restore", "1", "--yes")
    assert [each["category"] for each in result["changes"] if not each["key"]] == ["health"]
    assert any("rows of messages" in each["why"] for each in result["kept"]) == (not messages)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert query(path, "PRAGMA journal_mode") == [(mode,)]
    assert query(path, "SELECT * FROM jobs") == [("a", "good"), ("b", b"\0\xff")]
    assert query(path, "SELECT * FROM memories") == [("old",), ("learnt",)]
    assert query(path, "SELECT * FROM messages") == messages

    answer("restore", "--undo", "--yes", exit=3)
    assert path.read_bytes() == damaged


def test_not_for_one_row_nor_while_it_is_open_but_after_a_crash(home, path):
    sql(path, f"PRAGMA journal_mode = wal; {SCHEMA}")
    record(home)
    damage(path, "jobs")
    [problem] = answer("restore", "1", "bot/state.db#/jobs/a", "--yes", exit=3)["problems"]
    assert "whole file" in problem["hint"]

    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute("INSERT INTO messages VALUES (1, 1, 'only in the log')")
        assert "in use" in home.json("restore", "1", "--yes", exit=3)["problems"][0]["error"]
        crashed = {each.name: each.read_bytes() for each in home.bot.glob("state.db*")}
    home.write(crashed)
    answer("restore", "1", "--yes")
    assert query(path, "SELECT body FROM messages") == [("only in the log",)]
    answer("restore", "--undo", "--yes", exit=3)
    assert {each.name: each.read_bytes() for each in home.bot.glob("state.db*")} == crashed


def test_one_that_is_gone_comes_back_in_wal_mode(home, path):
    sql(path, f"PRAGMA journal_mode = wal; {SCHEMA}")
    home.snapshot({"notes.md": "Be brief.\n"})
    path.unlink()
    answer("restore", "1", "--yes")
    assert query(path, "PRAGMA journal_mode") == [("wal",)]


def test_status_offers_the_restore_of_what_is_lost(home, path):
    sql(path, SCHEMA)
    record(home)
    damage(path, "jobs")
    assert "knowngood restore last bot/state.db\n" in ask("status", exit=3)
    shutil.rmtree(home.bot)
    assert "knowngood restore last bot\n" in ask("status", exit=3)


def test_a_database_that_is_only_counted_is_named_and_left(home, path):
    home.configure('rules = [{ match = "state.db", policy = "summarize", tables = { "*" = "summarize" } }]')
    sql(path, SCHEMA)
    record(home)
    damage(path, "jobs")
    damaged = path.read_bytes()
    assert "figures" in answer("restore", "1", "--yes", exit=3)["kept"][0]["why"]
    assert path.read_bytes() == damaged
