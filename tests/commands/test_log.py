import pytest

from in_process import answer, ask, record
from knowngood.cli import options
from knowngood.queries import log
from support import brief


def numbers(*arguments):
    return [each["snapshot"] for each in answer("log", *arguments)["snapshots"]]


def test_newest_first_with_trigger_task_mark_and_even_what_was_reverted(home):
    record(home, {"a.json": {"model": "a"}})
    ask("good", "--why", "fine")
    home.write({"a.json": {"model": "b"}})
    ask("snapshot", "--trigger", "schedule", "--reason", "nightly")
    record(home, {"a.json": {"model": "a"}})

    last, middle, first = answer("log")["snapshots"]
    assert (middle["trigger"], middle["reason"], middle["task"]) == ("schedule", "nightly", None)
    assert brief(middle["changes"]) == [("bot/a.json#/model", "a", "b")]
    assert (first["mark"]["why"], last["mark"]) == ("fine", None)
    assert all(
        part in ask("log") for part in ("model b → a", "model a → b", "known good", "schedule, nightly")
    )


@pytest.mark.parametrize("command", [["log"], ["receipts"], ["report", "--out", "page.html"]])
def test_a_period_that_runs_backwards_is_refused(home, monkeypatch, command):
    monkeypatch.chdir(home.path)
    record(home, {"a.json": {"model": "a"}}, {"a.json": {"model": "b"}})
    for since, until in ((2, 1), ("live", "last"), ("2999-01-02", "2999-01-01")):
        assert "ends before" in answer(*command, "--since", since, "--until", until, exit=2)["error"]


def test_narrowing_and_paging(home, monkeypatch):
    monkeypatch.setattr(log, "_PAGE", 2)
    monkeypatch.setattr(options, "NEWEST", 3)
    record(
        home,
        {"a.json": {"model": "a"}},
        {"gone.md": "Text\n"},
        {"a.json": {"model": "a", "permissions": {"allow": ["Bash(*)"]}}},
        {"gone.md": None},
        {"a.json": {"model": "b", "permissions": {"allow": ["Bash(*)"]}}},
    )
    assert numbers() == numbers("--since", "1d") == [5, 4, 3, 2, 1]
    assert numbers("--since", 2, "--until", 4) == [4, 3]
    assert numbers("bot/gone.md") == [4, 2]
    assert numbers("bot/a.json#/model") == [5, 1]
    assert numbers("--risk", "high") == [3]
    assert numbers("-n", 2) == [5, 4]
    assert "These are the newest 3" in ask("log")
    assert "newest" not in ask("log", "--all")
    assert ask("log", "--category", "hooks") == "No snapshot matches.\n"


def test_a_file_or_subtree_that_came_or_went_counts_only_for_the_keys_it_held(home):
    record(
        home,
        {"a.json": {"model": "a"}},
        {"a.json": {"model": "a", "ui": {"font": "mono"}}},
        {"a.json": {"model": "a", "ui": {"font": "mono", "theme": "dark"}}},
        {"a.json": {"model": "a", "ui": {"font": "mono"}}},
        {"a.json": None},
    )
    assert numbers("bot/a.json#/ui/theme") == [4, 3]
    assert numbers("bot/a.json#/ui/font") == [5, 2]
    assert numbers("bot/a.json#/model") == [5, 1]
    ask("diff", 1, 2, "bot/a.json#/ui/theme", "--check")
    ask("diff", 1, 2, "bot/a.json#/ui/font", "--check", exit=4)
    ask("diff", 2, 1, "bot/a.json#/ui/font", "--check", exit=4)
