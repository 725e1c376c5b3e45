import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import answer, ask, record
from knowngood.cli.views.changes import arrow, word_diff
from support import brief, iso, sql, write

BUSY_PROFILE = """
[[rules]]
match = "/state.db"
policy = "summarize"
why = "sessions"
tables = [{ match = "threads", policy = "summarize", watch = ["mode"] }]

[[files]]
match = "/a.json"
keys = [{ key = "/projects/*", class = "activity", kinds = ["added"], why = "a folder was opened" }]
"""


def changes(*arguments):
    return brief(answer("diff", *arguments)["changes"])


def test_keys_words_rows_secrets_and_invisible_characters(home):
    home.configure('rules = [{ match = "state.db", policy = "track", tables = { jobs = "track" } }]')
    sql(
        home.bot / "state.db",
        "CREATE TABLE jobs (id TEXT PRIMARY KEY, cron); INSERT INTO jobs VALUES ('j', 5)",
    )
    keys = [f"{letter}8Zq{'x7Kp2' * 5}" for letter in "ab"]
    record(home, {"a.json": {"port": 1, "api_key": keys[0]}, "AGENTS.md": "Always ask before a deploy.\n"})
    sql(home.bot / "state.db", "UPDATE jobs SET cron = 6")
    home.write(
        {"a.json": {"port": "1", "api_key": keys[1]}, "AGENTS.md": "Never ask before a dep\u200bloy.\n"}
    )

    shown = ask("diff")
    for part in ('1 → "1"', "secret changed", "[-Always-]{+Never+} ask before a", "<U+200B>", "jobs/j/cron"):
        assert part in shown
    assert not any(text in shown for text in (*keys, "<secret.", "\u200b"))


def test_narrowing(home):
    record(
        home,
        {"a.json": {"model": "a", "permissions": {"allow": []}}, "notes/n.md": "one\n"},
        {"a.json": {"model": "b", "permissions": {"allow": ["Bash(*)"]}}, "notes/n.md": "two\n"},
    )
    model = [("bot/a.json#/model", "a", "b")]
    assert changes("bot/a.json#/model") == changes("1", "2", f"{home.bot}/a.json#/model") == model
    assert changes("--category", "model") == model
    assert changes("1", "bot/notes") == [("bot/notes/n.md", "one", "two")]
    assert changes("--risk", "high") == [("bot/a.json#/permissions/allow/0", None, "Bash(*)")]
    assert changes("1000d") == changes()
    ask("diff", "--check", "--category", "hooks")
    ask("diff", "--check", "2")
    assert "bot/a.json" in answer("diff", "bot/a.jsn", exit=2)["hint"]
    assert answer("diff", "9", exit=2)["error"] == "there is no snapshot 9"


def test_backwards_has_the_same_changes_and_none_of_the_noise(home):
    for ago, rule, allow in ((600, "Ask.", []), (0, "Act.", ["Bash(*)"])):
        now = time.time() - ago
        settings = {"updated_at": iso(now), "uptime_s": 900 - ago, "permissions": {"allow": allow}}
        record(home, {"a.json": settings, "a.md": f"Last updated: {iso(now)}\n\n{rule}\n"}, mtime=now)
    forwards, backwards = answer("diff", 1, 2)["changes"], answer("diff", 2, 1)["changes"]
    assert len(forwards) == 2
    assert sorted(brief(backwards)) == sorted((where, new, old) for where, old, new in brief(forwards))
    assert forwards[0]["risk"] == "high"
    assert "high" not in [each["risk"] for each in backwards]


def test_backwards_keeps_a_change_that_would_pass_for_noise_that_way(home):
    now = time.time()
    record(home, {"a.md": f"Last updated: {iso(now)}\n"}, mtime=now)
    record(home, {"a.md": f"Last updated: {iso(now - 600)}\n"}, mtime=now - 600)
    [(where, old, new)] = changes(1, 2)
    assert changes(2, 1) == [(where, new, old)]


def test_a_rename_is_one_change_either_way(home):
    record(home, {"a.md": "Text\n"}, {"a.md": None, "b.md": "Text\n"})
    assert changes(1, 2, "bot/a.md") == [("bot/b.md", "bot/a.md", "bot/b.md")]
    assert changes(2, 1) == [("bot/a.md", "bot/b.md", "bot/a.md")]


def test_a_source_that_joins_drifts_and_leaves(home):
    other = home.path / "other"
    record(home, {"a.md": "Text\n"})
    write(other / "settings.json", {"permissions": {"allow": []}})
    write(other / "b.md", "Text\n")
    home.configure(f'[sources.other]\npath = "{other}"')
    record(home)
    write(other / "settings.json", {"permissions": {"allow": ["Bash(*)"]}})
    assert changes("--risk", "high") == [("other/settings.json#/permissions/allow/0", None, "Bash(*)")]
    ask("status", "--check", exit=4)

    record(home)
    home.configure()
    record(home)
    assert [(each["path"], each["kind"]) for each in answer("diff", 3, 4)["changes"]] == [
        ("other", "removed")
    ]
    assert [where for where, _, _ in changes(4, 3)] == ["other/b.md", "other/settings.json"]
    assert changes(1, 4) == []

    (other / "b.md").unlink()
    home.configure(f'[sources.other]\npath = "{other}"')
    record(home)
    assert changes(3, 5) == [("other/b.md", "Text\n", None)]


TEXTS = st.text("ab c\n.", max_size=30)


@given(TEXTS, TEXTS)
def test_a_word_diff_holds_both_texts_whole(old, new):
    rows = list(word_diff(old, new))

    def side(without, marks):
        # A line break inside a marked run belongs to that run's side alone.
        marked = "\n".join("".join(text for text, _ in row) for row in rows)
        opening, closing = without
        while opening in marked:
            marked = marked[: marked.index(opening)] + marked[marked.index(closing) + 2 :]
        return marked.replace(marks[0], "").replace(marks[1], "")

    assert side(("{+", "+}"), ("[-", "-]")) == old
    assert side(("[-", "-]"), ("{+", "+}")) == new


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, "1"), (True, "true"), ("a", "a "), (None, "null"), ("x" * 90 + "a", "x" * 90 + "b"), ("", None)],
)
def test_two_values_that_differ_never_look_the_same(old, new):
    (was, _), _, (now, _) = arrow(old, new, 30)
    assert was != now


def test_a_change_is_not_hidden_by_the_activity_that_came_before_it(home):
    profile = home.path / "bot.toml"
    write(profile, BUSY_PROFILE)
    profile.chmod(0o600)
    home.configure(f'profile = "{profile}"')
    sql(home.bot / "state.db", "CREATE TABLE threads (mode)")
    record(home, {"a.json": {"projects": {}}})
    for mode, trusted in (("ask", False), ("never", True)):
        sql(home.bot / "state.db", f"INSERT INTO threads VALUES ('{mode}')")
        record(home, {"a.json": {"projects": {"shop": {"trusted": trusted}}}, f"{mode}.md": "Text\n"})

    assert len(changes(1, 2)) == 1
    assert changes(1, 3, "bot/a.json") == [("bot/a.json#/projects/shop", None, {"trusted": True})]
    assert ("bot/state.db#/threads/*/mode", None, "never") in changes(1, 3)
    assert answer("status")["reverted"] == []


def test_an_index_stands_for_the_item_that_is_there_now(home):
    digest = {"id": "digest", "enabled": True}
    record(home, {"jobs.json": [digest]}, {"jobs.json": [{"id": "new"}, digest | {"enabled": False}]})
    [change] = answer("diff", "bot/jobs.json#/1/enabled", "--check", exit=4)["changes"]
    assert change["key"] == "/id=digest/enabled"
    assert answer("log", "bot/jobs.json#/1/enabled")["snapshots"][0]["changes"] == [change]
