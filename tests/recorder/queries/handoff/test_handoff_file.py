"""HANDOFF.md, as the mirror gets it."""

import sys

import pytest

import knowngood
from knowngood.config.load import load_config
from knowngood.operations.snapshot.marks import mark_good, revoke_good
from knowngood.queries.handoff.budget import count_tokens
from knowngood.store.store import writing
from support import git, sql

WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]


@pytest.fixture
def page(home):
    return lambda: git(home.store / "history.git", "show", "main:HANDOFF.md")


@pytest.fixture
def folder(home):
    (home.path / "work").mkdir()
    git(home.path / "work", "init")
    return home.path / "work"


def section(text, title):
    return text.partition(f"## {title}")[2].partition("\n\n")[0].splitlines()[1:]


def settings(model="a", allow=()):
    return {"settings.json": {"model": model, "permissions": {"allow": ["Read", *allow]}}}


def test_it_follows_the_known_good_point(home, record, page):
    record(settings())
    assert "Last known-good point: none yet" in page()
    record(settings("b"))
    record(settings("b", ["Bash(*)"]))
    assert [line.split(",")[0] for line in section(page(), "Changes since snapshot 1")] == [
        "- high",
        "- medium",
    ]
    assert (home.mirror / "HANDOFF.md").read_text().strip() == page()

    with writing(load_config(home.config)) as store:
        mark_good(store, 2, by="operator", why="smoke test")
        [change] = section(page(), "Changes since snapshot 2")
        assert "snapshot 3: `bot/settings.json#/permissions/allow/1` added `Bash(*)`" in change
        assert "`smoke test`" in page()
        assert "`knowngood diff 3 live --check`" in page()
        revoke_good(store, 2)
    assert len(section(page(), "Changes since snapshot 1")) == 2


def test_steps_are_shown_as_their_net_effect(record, page):
    record(settings() | {"AGENTS.md": "Be brief.\n"})
    record(settings("b", ["Bash(*)"]) | {"AGENTS.md": "Be brief.\nBe kind.\n"})
    record(settings("c") | {"AGENTS.md": "Be brief.\nBe blunt.\n"})
    *standing, undone = section(page(), "Changes")
    assert sorted(line.partition(": ")[2] for line in standing) == [
        "`bot/AGENTS.md` added `Be blunt.`",
        "`bot/settings.json#/model` `a` → `c`",
    ]
    assert undone.startswith("- Undone by snapshot 3") and "Bash(*)" in undone
    assert "review the high-risk" not in page()


def test_it_says_what_status_says(home, record, page):
    record(settings())
    record(settings(allow=["Bash(*)"]))
    record({"settings.json": {"model": "a", "permissions": {"allow": []}}})
    [change] = home.json("status")["changes"]
    [standing] = [line for line in section(page(), "Changes") if not line.startswith("- Undone")]
    assert standing.startswith(f"- {change['risk']}") and change["key"] in standing


def test_it_stays_within_its_budget(record, page):
    record(settings())
    notes = {f"{word}{n}/AGENTS.md": "規則を守る。" * 500 + word for word in WORDS for n in range(30)}
    record(notes | settings("a", ["Bash(*)"]))
    assert 1500 < count_tokens(page()) <= 2000
    shown = section(page(), "Changes")
    assert "Bash(*)" in shown[0]
    assert f"changes since snapshot 1 ({181 - len(shown)})" in page()


def test_nothing_local_reaches_it(home, record, page):
    home.configure('rules = [{ match = "crm/**", policy = "local", why = "customers" }]')
    sql(home.bot / "state.db", "CREATE TABLE people (name TEXT PRIMARY KEY)")
    record({"crm/list.json": {"Okafor": 1}})
    sql(home.bot / "state.db", "INSERT INTO people VALUES ('Lindqvist')")
    record({"crm/list.json": {"Okafor": "Tuesday", "Nakamura": 2}})
    for _ in range(2):
        assert len(section(page(), "Changes")) >= 2
        assert not [name for name in ("Okafor", "Tuesday", "Nakamura", "Lindqvist") if name in page()]
        assert "`crm/**` in `bot` is `local` by the config: `customers`" in page()
        record(settings())


def test_a_file_that_becomes_local_is_no_longer_quoted(home, record, page):
    record({"crm.json": {"lead": "nobody"}})
    record({"crm.json": {"lead": "Okafor"}})
    assert "Okafor" in page()
    home.configure('rules = [{ match = "crm.json", policy = "local", why = "customers" }]')
    record()
    assert "Okafor" not in page() and "`track` → `local`" in page()


def test_it_says_what_was_ignored(record, page):
    record({"node_modules/x/index.js": "1", "status.json": {"state": "up", "uptime_s": 1}})
    record({"status.json": {"state": "up", "uptime_s": 2}} | settings())
    ignored = "\n".join(section(page(), "Ignored on purpose"))
    assert "rule `counter`: `bot/status.json`" in ignored
    assert "`bot/node_modules`" in ignored


def test_a_task_is_in_the_commit_that_records_it(record, page, folder):
    record(settings())
    with knowngood.checkpoint("round totals", folder=folder) as task:
        (folder / "totals.py").write_text("x = 1\n")
        task.check([sys.executable, "-c", "exit(3)"])
        task.claim(done="rounded", open="refunds are untested", next="test refunds")
    assert "failed (exit 3)" in section(page(), "Checks")[0]
    assert any(line.startswith("- Flagged") for line in section(page(), "Last task"))
    assert section(page(), "Open issues") == ["- Open, says the last task: `refunds are untested`"]
    assert section(page(), "Next action") == ["- Next, says the last task: `test refunds`"]


def test_a_task_with_nothing_to_show_never_displaces_a_real_one(home, record, page, folder):
    record(settings())
    with knowngood.checkpoint("round totals", folder=folder) as task:
        task.claim(next="test refunds")
    with knowngood.checkpoint("nothing", folder=folder):
        pass
    home.run("run", "--", "echo", "private-argument", cwd=folder)
    assert "`round totals`" in section(page(), "Last task")[0]
    assert "`echo` passed" in page() and "private-argument" not in page()

    with knowngood.checkpoint("tidy", folder=folder):
        (folder / "notes.txt").write_text("x")
    assert "`tidy`" in section(page(), "Last task")[0]
    (home.store / "journal.db").unlink()
    record(settings("b"))
    [action] = section(page(), "Next action")
    assert "the earlier task" in action and "`test refunds`" in action


def test_a_failing_check_is_named_until_it_passes(home, record, page):
    check = f'{{ name = "smoke", run = ["test", "-e", "{home.path}/ok"] }}'
    home.configure(f'[known_good]\nmin_gap = "1s"\nchecks = [{check}]')
    record(settings())
    assert "`smoke` last did not pass" in page()
    (home.path / "ok").touch()
    record(settings("b"))
    assert "did not pass" not in page()
