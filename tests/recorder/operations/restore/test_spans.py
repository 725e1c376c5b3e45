"""Taking back what some snapshots changed, and no one else's work."""

import json
import sqlite3
from contextlib import closing

from in_process import record
from knowngood.config.load import load_config
from knowngood.operations.restore.model import Request
from knowngood.operations.restore.run import restore
from support import sql


def take_back(home, *spans):
    return restore(load_config(home.config), Request(str(spans[0][0]), memory=True, spans=spans))


def test_lines_and_keys_of_others_stay(home):
    record(
        home,
        {"MEMORY.md": "- old\n", "config.json": {"model": "a", "allow": ["ls"], "theme": "dark"}},
        {
            "MEMORY.md": "- old\n- own\n",
            "config.json": {"model": "b", "allow": ["ls", "rm"], "theme": "dark"},
        },
        {
            "MEMORY.md": "- old\n- own\n- later\n",
            "config.json": {"model": "b", "allow": ["cat", "ls", "rm", "cp"], "theme": "light"},
            "AGENTS.md": "Be brief.\n",
        },
    )
    assert take_back(home, (1, 2)).problems == []
    assert (home.bot / "MEMORY.md").read_text() == "- old\n- later\n"
    config = json.loads((home.bot / "config.json").read_text())
    assert config == {"model": "a", "allow": ["cat", "ls", "cp"], "theme": "light"}
    assert (home.bot / "AGENTS.md").exists()
    again = take_back(home, (1, 2))
    assert (again.has_work, again.problems) == (False, [])


def test_what_was_changed_again_stays_and_is_named(home):
    record(
        home,
        {"config.json": {"model": "a", "effort": "low"}},
        {"config.json": {"model": "b", "effort": "high"}, "notes.md": "own\n", "own.md": "own\n"},
        {"config.json": {"model": "c", "effort": "high"}, "notes.md": "own\nlater\n"},
    )
    result = take_back(home, (1, 2))
    assert sorted(each.path for each in result.problems) == ["bot/config.json", "bot/notes.md"]
    assert json.loads((home.bot / "config.json").read_text()) == {"model": "c", "effort": "low"}
    assert sorted(each.name for each in home.bot.glob("*.md")) == ["notes.md"]


def test_work_between_two_spans_stays(home):
    steps = ("a\n", "a\nown\n", "a\nown\nbetween\n", "a\nown\nbetween\nown too\n")
    record(home, *({"AGENTS.md": text} for text in steps))
    assert take_back(home, (1, 2), (3, 4)).problems == []
    assert (home.bot / "AGENTS.md").read_text() == "a\nbetween\n"


def test_rows_of_others_stay(home):
    for script in (
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value); INSERT INTO settings VALUES ('model', 'a')",
        "UPDATE settings SET value = 'b'; INSERT INTO settings VALUES ('own', 'x')",
        "INSERT INTO settings VALUES ('later', 'y')",
    ):
        sql(home.bot / "state.db", script)
        record(home)
    take_back(home, (1, 2))
    with closing(sqlite3.connect(home.bot / "state.db")) as database:
        assert dict(database.execute("SELECT * FROM settings")) == {"model": "a", "later": "y"}
