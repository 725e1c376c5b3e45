"""A row that has a new number is the same row to a restore."""

import sqlite3
from contextlib import closing

import pytest

from support import sql

REWRITE = "DELETE FROM kv WHERE k = 'a'; INSERT INTO kv(k, value) VALUES ('a', 'other')"
CLOSE_THE_GAP = "DELETE FROM kv WHERE k = 'a'; UPDATE kv SET rowid = 1"


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT k, value FROM kv ORDER BY k").fetchall()


@pytest.mark.parametrize(
    ("number", "edit"),
    [("id INTEGER PRIMARY KEY AUTOINCREMENT,", REWRITE), ("", REWRITE), ("", CLOSE_THE_GAP)],
    ids=["id", "rowid", "rowid taken"],
)
def test_it_goes_back_and_no_other_row_is_lost(home, number, edit):
    path = home.bot / "state.db"
    sql(path, f"CREATE TABLE kv({number} k, value); INSERT INTO kv(k, value) VALUES ('a', 'x'), ('b', 'y')")
    home.json("snapshot")
    sql(path, edit)
    edited = rows(path)
    home.json("restore", "last", "--yes")
    assert rows(path) == [("a", "x"), ("b", "y")]
    home.json("restore", "--undo", "--yes")
    assert rows(path) == edited


TOOLS = """CREATE TABLE tools (name, slug, mode);
INSERT INTO tools VALUES ('web', 'w', 'ask'), ('shell', 's', 'ask'), ('mail', 'm', 'deny');"""
TWIN = "INSERT INTO tools VALUES ('web', 'w', 'allow');"
LOOSEN = "UPDATE tools SET mode = 'allow' WHERE name = 'shell';"


def tools(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.execute("SELECT * FROM tools"), key=repr)


@pytest.mark.parametrize(
    ("recorded", "edit"),
    [
        ("", TWIN),
        ("", "INSERT INTO tools SELECT * FROM tools"),
        ("", f"{TWIN} {LOOSEN} DELETE FROM tools WHERE name = 'mail'"),
        ("", f"UPDATE tools SET mode = 'deny' WHERE name = 'web'; {TWIN}"),
        ("", "UPDATE tools SET name = 'web' WHERE name = 'mail'"),
        ("", f"INSERT INTO tools VALUES (NULL, 'n', 'allow'); {LOOSEN}"),
        ("", f"CREATE UNIQUE INDEX one ON tools (slug); {LOOSEN}"),
        (TWIN, f"DELETE FROM tools WHERE rowid = 1; {LOOSEN}"),
        (TWIN, "DELETE FROM tools WHERE rowid = 1; UPDATE tools SET mode = 'deny'"),
        (TWIN, "DELETE FROM tools"),
        ("INSERT INTO tools SELECT * FROM tools", "DELETE FROM tools WHERE rowid > 3"),
    ],
    ids=[
        "duplicate", "all doubled", "with other edits", "both twins differ", "renamed to a twin",
        "null name", "new index", "duplicate gone", "gone with edits", "emptied", "halved",
    ],
)  # fmt: skip
def test_a_table_whose_inferred_key_has_changed_goes_back(home, recorded, edit):
    path = home.bot / "state.db"
    sql(path, TOOLS + recorded)
    good = tools(path)
    home.json("snapshot")
    sql(path, edit)
    edited = tools(path)
    home.json("restore", "last", "--yes")
    assert tools(path) == good
    home.json("restore", "--undo", "--yes")
    assert tools(path) == edited


def test_a_duplicate_can_be_taken_back_alone(home):
    path = home.bot / "state.db"
    sql(path, TOOLS + LOOSEN)
    without_twin = tools(path)
    sql(path, "UPDATE tools SET mode = 'ask' WHERE name = 'shell'")
    home.json("snapshot")
    sql(path, TWIN + LOOSEN)
    (added,) = (each for each in home.json("diff", "last")["changes"] if each["kind"] == "added")
    home.json("restore", "last", f"bot/state.db#{added['key']}", "--yes")
    assert tools(path) == without_twin


def test_a_row_can_be_addressed_by_the_name_that_it_had(home):
    path = home.bot / "state.db"
    sql(path, TOOLS)
    home.json("snapshot")
    sql(path, TWIN)
    with_twin = tools(path)
    sql(path, LOOSEN)
    home.json("restore", "last", "bot/state.db#/tools/shell/mode", "--yes")
    assert tools(path) == with_twin


def test_a_table_that_was_given_a_primary_key_is_refused(home):
    path = home.bot / "state.db"
    sql(path, TOOLS)
    home.json("snapshot")
    sql(path, "DROP TABLE tools; CREATE TABLE tools (id INTEGER PRIMARY KEY, name, slug, mode)")
    [problem] = home.json("restore", "last", "--yes", exit=3)["problems"]
    assert ("another primary key" in problem["error"], tools(path)) == (True, [])


def test_a_removed_row_does_not_come_back_with_the_secret_of_a_row_that_took_its_name(home):
    path = home.bot / "state.db"
    first, second, third, other = (f"sk-proj-{letter}" + "a1B2c3D4e5F6g7H8" * 3 for letter in "wxyz")
    sql(
        path,
        f"""CREATE TABLE tools (id, host, api_key);
        INSERT INTO tools VALUES (1, 'alpha', '{first}'), (4, 'beta', '{second}'), (7, 'gamma', '{third}')""",
    )
    home.json("snapshot")
    sql(path, f"DELETE FROM tools WHERE id = 4; INSERT INTO tools VALUES (1, 'other', '{other}')")
    changes = {(each["key"], each["kind"]) for each in home.json("diff", "last")["changes"]}
    assert changes == {("/tools/4", "added"), ("/tools/4#2", "removed")}
    edited = tools(path)
    problems = home.json("restore", "last", "--yes", exit=3)["problems"]
    assert ["no live file holds" in problem["error"] for problem in problems] == [True, True]
    assert tools(path) == edited
    home.json("restore", "last", "--yes", "--blank-secrets")
    assert tools(path) == [(1, "alpha", first), (4, "beta", ""), (7, "gamma", third)]
