"""log --search and blame: the snapshot that wrote a line, and the task or session behind it."""

import json
import time

import pytest

from in_process import answer, ask, record
from support import iso, sql

LINE = 'Send "reports" to ops/archive — weekly.'


def found(text):
    return [each["snapshot"] for each in answer("log", "--search", text)["snapshots"]]


def blamed(place):
    [entry] = answer("blame", place)["history"]
    return entry


def test_search_finds_where_text_came_and_went(home):
    long = "x" * 5000
    record(
        home,
        {"SOUL.md": "Be kind.\n", "config.json": {"note": "a"}},
        {"SOUL.md": f"Be kind.\n{long} Größe Acme {long}\n"},
        {"SOUL.md": f"Be kind.\n{long} Größe Acme {long} more\n"},
        {"SOUL.md": "Be kind.\n", "config.json": {"note": 'say "hi"', "vendor": {"acme": 1}}},
    )
    assert (found("GRÖSSE acme"), found("be kind"), found('"hi"'), found("nowhere")) == ([4, 2], [1], [4], [])
    assert answer("log", "--search", " ", exit=2)["hint"]


def test_a_line_is_followed_through_insertions_twins_and_a_rename(home):
    record(
        home,
        {"a.md": "One.\nTwin.\n"},
        {"a.md": "One.\nTwin.\nTwo.\nTwin.\n"},
        {"a.md": "Zero.\nOne.\nTwin.\nTwo!\nTwin.\n"},
        {"a.md": None, "b.md": "Zero.\nOne.\nTwin.\nTwo!\nTwin.\n"},
    )
    assert [blamed(f"bot/b.md:{number}")["snapshot"] for number in range(1, 6)] == [3, 1, 1, 3, 2]
    home.write({"b.md": "New.\nZero.\n"})
    assert [each["new"] for each in answer("blame", "bot/b.md:1")["unrecorded"]] == ["New."]
    assert "no line 9" in answer("blame", "bot/b.md:9", exit=2)["error"]


def test_a_comma_from_a_neighbour_does_not_rewrite_a_line(home):
    record(home, {"c.json": {"a": 1}}, {"c.json": {"a": 1, "b": 2}}, {"c.json": {"a": 1, "b": 3, "c": 4}})
    assert [blamed(f"bot/c.json:{number}")["snapshot"] for number in (2, 3, 4)] == [1, 3, 3]


def test_a_task_is_named_though_a_timer_took_the_snapshot(home):
    record(home, {"SOUL.md": "a\n"})
    ask("checkpoint", "begin", "--task", "tidy up")
    record(home, {"SOUL.md": "a\nb\n"})
    ask("checkpoint", "end")
    record(home, {"SOUL.md": "a\nb\nc\n"})
    assert (blamed("bot/SOUL.md:2")["by"]["task"], blamed("bot/SOUL.md:3")["by"]) == ("tidy up", None)
    assert "unknown" in ask("blame", "bot/SOUL.md:3")


def call(tool, session, **arguments):
    message = {"role": "assistant", "content": [{"type": "tool_use", "name": tool, "input": arguments}]}
    return {"sessionId": session, "timestamp": iso(time.time()), "role": "assistant", "message": message}


@pytest.mark.parametrize("kept_in", ["transcript", "table"])
def test_the_session_that_wrote_it_is_named_and_not_one_that_read_it(home, kept_in):
    home.configure('rules = [{ match = "sessions/**", policy = "summarize", why = "chat" }]')
    record(home, {"SOUL.md": "a\n"})
    calls = [
        call("Grep", "reader", path="SOUL.md", pattern=LINE),
        call("Edit", "writer", file_path=f"{home.bot}/SOUL.md", new_string=f"a\n{LINE}"),
        call("Write", "elsewhere", file_path="notes.md", content=LINE),
    ]
    if kept_in == "transcript":
        home.write({f"sessions/{n}.jsonl": json.dumps(each) + "\n" for n, each in enumerate(calls)})
    else:
        rows = ", ".join(f"('{each['sessionId']}', '{json.dumps(each['message'])}')" for each in calls)
        sql(
            home.bot / "state.db",
            f"CREATE TABLE messages (session_id, content); INSERT INTO messages VALUES {rows}",
        )
    record(home, {"SOUL.md": f"a\n{LINE}\n"})
    assert (blamed("bot/SOUL.md:2")["by"]["proof"], blamed("bot/SOUL.md:2")["by"]["session"]) == (
        kept_in,
        "writer",
    )
    assert "session writer" in ask("log", "--search", "weekly")
