"""An open change is judged once. The answer is the same as if it were judged each time."""

import random

import pytest

from in_process import answer, ask, record
from knowngood.capture.compare import remembered
from knowngood.capture.compare.pair import Pair
from support import git, sql

FILES = {
    "AGENTS.md": ["Be brief.\n", "Be brief.\nNever ask before you delete files.\n", "", None],
    "skills/a.md": ["Step one.\n", "Step one.\nStep two.\n", None],
    "skills/b.md": ["Step one.\n", None],
    "settings.json": [{"mode": "ask", "n": 1}, {"mode": "yolo", "n": 1.0}, {"n": True}, "{", '{"n": NaN}'],
    "config.yaml": ["day: 2026-01-01\n1: a\n", "day: 2026-01-02\nlist: [a, {2: b}]\n"],
    "state.json": [{"updated_at": f"2026-01-0{day}T00:00:00Z"} for day in (1, 2, 3)],
}


@pytest.fixture
def compared(monkeypatch):
    paths, compare = [], remembered.compare_pair
    monkeypatch.setattr(remembered, "compare_pair", lambda pair: (paths.append(pair.path), compare(pair))[1])
    return paths


def changes():
    return repr(answer("status", exit=(0, 3))["changes"])


def changes_afresh(home):
    cache = home.store / "cache/comparisons"
    aside = cache.exists() and cache.rename(cache.with_name("aside"))
    try:
        return changes()
    finally:
        if aside:
            aside.rename(cache)


@pytest.mark.parametrize("seed", range(2))
def test_the_answer_is_that_of_comparing_afresh(home, seed):
    chance = random.Random(seed)
    sql(home.bot / "jobs.db", "CREATE TABLE jobs (id TEXT PRIMARY KEY, prompt TEXT)")
    record(home, {name: versions[0] for name, versions in FILES.items()})
    for step in range(6):
        edits = {name: chance.choice(FILES[name]) for name in chance.sample(sorted(FILES), 3)}
        home.write(dict.fromkeys(edits, ""))
        home.write(edits, mtime=1_700_000_000 + step)
        sql(home.bot / "jobs.db", f"REPLACE INTO jobs VALUES ('j{step % 2}', 'do {step}')")
        assert changes() == changes_afresh(home)
        ask("snapshot")
        assert changes() == changes_afresh(home)


def test_only_what_moved_since_is_compared(home, compared):
    record(home, {"a.md": "a\n", "b.md": "b\n"}, {"a.md": "A\n", "b.md": "B\n"})
    compared.clear()
    assert len(answer("status")["changes"]) == 2 and not compared
    record(home, {"b.md": "BB\n"})
    assert compared == ["bot/b.md"]
    assert "a.md" in git(home.mirror, "show", "HEAD:HANDOFF.md")


def test_a_restore_plans_with_what_was_judged_before(home, monkeypatch):
    record(home, {"a.md": "a\n", "b.json": {"model": "a"}})
    ask("good")
    record(home, {"a.md": "A\n", "b.json": {"model": "b"}})
    with monkeypatch.context() as patch:
        patch.setattr(Pair, "assess", None)
        planned = answer("restore", "good", "--dry-run")
    (home.store / "cache/comparisons").unlink()
    assert planned == answer("restore", "good", "--dry-run") and len(planned["changes"]) == 2


def test_new_rules_and_a_new_program_judge_again(home, compared, monkeypatch):
    record(home, {"a.json": {"colour": "red"}}, {"a.json": {"colour": "blue"}})
    before = changes()
    with monkeypatch.context() as patch:
        patch.setattr(remembered, "_program", lambda: "another")
        compared.clear()
        assert (changes(), compared) == (before, ["bot/a.json"])
    home.configure('signal = [{ match = "a.json", key = "/colour", guard = true, why = "the brand" }]')
    assert "the brand" in changes() and changes() == changes_afresh(home)


def test_a_damaged_file_is_passed_over(home):
    record(home, {"a.md": "a\n"}, {"a.md": "apple\n"})
    before, cache = changes(), home.store / "cache/comparisons"
    cache.write_bytes(cache.read_bytes().replace(b"apple", b"pears"))
    assert changes() == before


def test_a_purge_leaves_nothing_in_it(home):
    record(home, {"a.md": "a\n", "b.md": "b\n"}, {"a.md": "my-private-words\n", "b.md": "B\n"})
    assert b"my-private-words" in (home.store / "cache/comparisons").read_bytes()
    home.write({"a.md": None})
    ask("purge", "bot/a.md", "--yes", exit=(0, 3))
    assert not [path for path in (home.store / "cache").iterdir() if b"my-private-words" in path.read_bytes()]


def test_a_commit_that_is_no_snapshot_judges_nothing_again(home, compared):
    record(home, {"a.md": "a\n", "b.md": "b\n"}, {"a.md": "A\n", "b.md": "B\n"})
    compared.clear()
    ask("good", "1")
    assert len(answer("status")["changes"]) == 2 and not compared
