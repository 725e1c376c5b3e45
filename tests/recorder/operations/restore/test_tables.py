"""Rows go back through SQLite, under the agent's open connection."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from in_process import answer, record
from support import iso, sql

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3
ROTATED = "sk-proj-" + "z9Y8x7W6v5U4t3S2" * 3
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE jobs (id TEXT PRIMARY KEY, spec, updated_at);
CREATE TABLE messages (session_id, body);
CREATE TABLE memories (fact);
INSERT INTO jobs VALUES ('a', '{{"to": "me", "api_key": "{KEY}"}}', '{iso(time.time() - 60)}');
INSERT INTO jobs VALUES ('b', x'00ff', NULL), ('c', 1.0, NULL);
INSERT INTO memories VALUES ('old');
"""


@pytest.fixture
def agent(home):
    with closing(sqlite3.connect(home.bot / "state.db", isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        home.json("snapshot")
        yield connection


def rows(connection, table="jobs"):
    return [repr(row) for row in connection.execute(f"SELECT * FROM {table} ORDER BY 1")]


def restore(home, *arguments, exit=0):
    """In a process of its own, since closing a database's file drops that process's locks on it."""
    return home.json("restore", *arguments, "--yes", exit=exit)


def test_tables_come_back_exactly_and_are_undone(home, agent):
    home.configure()
    good = rows(agent)
    agent.executescript(f"""
        UPDATE jobs SET spec = replace(replace(spec, 'me', 'you'), '{KEY}', '{ROTATED}') WHERE id = 'a';
        UPDATE jobs SET updated_at = '{(now := iso(time.time()))}' WHERE id = 'a';
        DELETE FROM jobs WHERE id = 'b'; UPDATE jobs SET spec = 1 WHERE id = 'c';
        INSERT INTO jobs VALUES ('d', 'new', NULL);
        INSERT INTO messages VALUES (1, 'hi'); INSERT INTO memories VALUES ('learnt');
    """)
    bad, inode = rows(agent), (home.bot / "state.db").stat().st_ino
    result = restore(home, "1")
    assert rows(agent) == [repr(("a", f'{{"to": "me", "api_key": "{ROTATED}"}}', now)), *good[1:]]
    assert (len(rows(agent, "messages")), len(rows(agent, "memories"))) == (1, 2)
    assert sorted(each["key"] for each in result["kept"]) == ["/jobs/a/spec/api_key", "/memories/2"]
    assert (home.bot / "state.db").stat().st_ino == inode

    agent.execute("INSERT INTO messages VALUES (2, 'still working')")
    restore(home, "--undo")
    assert (rows(agent), len(rows(agent, "messages"))) == (bad, 2)
    assert not home.leaks(KEY, ROTATED)


def test_one_row_or_table_and_an_undo_that_is_too_late(home, agent):
    agent.executescript("UPDATE jobs SET spec = 'x' WHERE id > 'a'; DELETE FROM memories;")
    restore(home, "1", "bot/state.db#/jobs/c", "bot/state.db#/memories")
    assert (rows(agent)[1:], rows(agent, "memories")) == (
        ["('b', 'x', None)", "('c', 1.0, None)"],
        ["('old',)"],
    )
    agent.execute("UPDATE jobs SET spec = 'later' WHERE id = 'c'")
    assert "changed since" in restore(home, "--undo", exit=3)["problems"][0]["error"]
    assert rows(agent, "memories") == ["('old',)"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("ALTER TABLE jobs RENAME COLUMN spec TO plan", "no column spec"),
        ("ALTER TABLE jobs RENAME TO jobs_v2", "jobs is gone"),
        (
            "DROP TABLE jobs; CREATE TABLE jobs (id PRIMARY KEY, spec, updated_at, owner NOT NULL)",
            "constraint",
        ),
    ],
)
def test_a_schema_that_no_longer_fits_is_refused(home, script, reason):
    sql(home.bot / "state.db", SCHEMA.replace(KEY, ""))
    record(home)
    sql(home.bot / "state.db", script)
    [problem] = answer("restore", "1", "--yes", exit=3)["problems"]
    assert "no longer fits" in problem["error"]
    assert reason in problem["error"]


def test_a_dropped_table_is_made_again_and_undone(home):
    path = home.bot / "state.db"
    extras = """
        CREATE TABLE tasks (id PRIMARY KEY); CREATE INDEX by_spec ON jobs (spec);
        CREATE TRIGGER told AFTER INSERT ON jobs BEGIN INSERT INTO messages VALUES (1, 'new job'); END;
    """
    sql(path, SCHEMA.replace(KEY, "") + extras)
    record(home)

    def contents(*tables):
        with closing(sqlite3.connect(path)) as connection:
            schema = sorted(connection.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"))
            return [schema, *(rows(connection, table) for table in tables)]

    good = contents("jobs", "messages")
    sql(path, "DROP TABLE jobs; DROP TABLE tasks")
    bad = contents()
    assert answer("restore", "1", "--yes")["kept"] == []
    assert contents("jobs", "messages") == good
    answer("restore", "--undo", "--yes")
    assert contents() == bad

    answer("restore", "1", "bot/state.db#/jobs/c", "--yes")
    sql(path, "INSERT INTO jobs VALUES ('later', 1, NULL)")
    assert "gained rows" in answer("restore", "--undo", "--yes")["notices"][0]
    assert contents("jobs")[1] == ["('later', 1, None)"]


def test_a_file_comes_back_over_a_database_that_the_record_holds(home):
    record(home, {"config.json": {"model": "a"}}, {"config.json": None})
    sql(home.bot / "config.json", "CREATE TABLE settings (name); INSERT INTO settings VALUES ('x')")
    database = (home.bot / "config.json").read_bytes()
    answer("restore", "1", "--yes")
    assert answer("diff", "1", "live")["changes"] == []
    answer("restore", "--undo", "--yes")
    assert (home.bot / "config.json").read_bytes() == database


def test_a_job_row_that_ran_unseen_and_was_removed_is_not_due_again(home):
    path, then = home.bot / "state.db", int(time.time()) // 3600 * 3600 - 7200
    sql(path, "CREATE TABLE jobs (id PRIMARY KEY, schedule, next_run_at_ms)")
    sql(path, f"INSERT INTO jobs VALUES ('a', '0 * * * *', {(then + 3600) * 1000})")
    os.utime(path, (then, then))
    record(home)
    sql(path, "DELETE FROM jobs")
    before = time.time()
    answer("restore", "1", "--yes")
    with closing(sqlite3.connect(path)) as connection:
        [(coming,)] = connection.execute("SELECT next_run_at_ms FROM jobs")
    assert before < coming / 1000 <= time.time() + 3600
    assert coming % 3_600_000 == 0


def test_a_new_column_keeps_its_values(home):
    sql(home.bot / "state.db", "CREATE TABLE jobs (id PRIMARY KEY, spec); INSERT INTO jobs VALUES (1, 'a')")
    record(home)
    sql(home.bot / "state.db", "ALTER TABLE jobs ADD COLUMN note; UPDATE jobs SET spec = 'b', note = 'n'")
    answer("restore", "1", "--yes")
    with closing(sqlite3.connect(home.bot / "state.db")) as database:
        assert rows(database) == ["(1, 'a', 'n')"]


@pytest.mark.parametrize("remains", [None, b"", b"not a database"])
def test_a_lost_database_is_made_again_without_its_old_log(home, remains):
    sql(home.bot / "state.db", SCHEMA)
    record(home, {".env": f"API_KEY={KEY}\n"})
    with closing(sqlite3.connect(home.bot / "state.db")) as database:
        good = rows(database)
    home.write({"state.db": remains, "state.db-wal": b"stale"})
    answer("restore", "1", "--yes")
    assert not (home.bot / "state.db-wal").exists()
    with closing(sqlite3.connect(home.bot / "state.db")) as database:
        assert rows(database) == good
        assert database.execute("PRAGMA journal_mode").fetchall() == [("wal",)]


DIES_BEFORE_COMMIT = """
import os, sys
from knowngood.cli.main import run
from knowngood.formats.sqlite import write

def spill_and_die(connection, tables):
    connection.execute("PRAGMA cache_size = 1")
    connection.execute("CREATE TABLE spill AS SELECT zeroblob(1000000)")
    os._exit(9)

write._drop_empty = spill_and_die
run(["restore", "1", "--yes"])
"""


@pytest.mark.parametrize(("way_out", "model"), [("1", "small"), ("--undo", "large")])
def test_a_restore_killed_inside_its_transaction_is_finished_or_undone(home, way_out, model):
    sql(
        home.bot / "kv.db",
        "CREATE TABLE kv (key PRIMARY KEY, value); INSERT INTO kv VALUES ('model', 'small')",
    )
    home.json("snapshot")
    sql(home.bot / "kv.db", "UPDATE kv SET value = 'large'")
    assert subprocess.run([sys.executable, "-c", DIES_BEFORE_COMMIT]).returncode == 9
    assert "hot journal" in home.json("status", exit=3)["problems"][0]["error"]

    restore(home, way_out)
    assert not (home.bot / "kv.db-journal").exists()
    assert home.json("blame", "bot/kv.db#/kv/model/value")["history"][0]["new"] == model


def test_an_address_in_a_summarized_table_is_named_as_such(home):
    sql(home.bot / "state.db", SCHEMA + "INSERT INTO messages VALUES (1, 'hi')")
    record(home)
    sql(home.bot / "state.db", "DELETE FROM messages")
    result = answer("restore", "1", "bot/state.db#/messages/*/body", "--yes")
    assert (result["changes"], [each["key"] for each in result["kept"]]) == ([], ["/messages"])
