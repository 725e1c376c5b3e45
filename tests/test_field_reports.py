"""Bugs that were reported in public against tools that do part of this job. Each test names its report."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

from knowngood.capture import scan
from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from support import brief, every_byte, git, iso, sql, write

KEY = "sk-" + "proj-" + "Zq81mTx4" * 5
NOW = int(time.time()) - 3600
TRACK_ALL = 'rules = [{ match = "*.db", policy = "track", tables = { "*" = "track" } }]'
JOBS = "CREATE TABLE jobs (id TEXT PRIMARY KEY, prompt TEXT); INSERT INTO jobs VALUES ('digest', 'Send it');"
CHECKED = '[known_good]\nmin_gap = "0s"\nchecks = [{ name = "smoke", run = ["true"] }]'


def test_a_placeholder_never_reaches_a_live_file(home):
    """openclaw/openclaw#11268"""
    home.snapshot({"config.json": {"apiKey": KEY, "maxTokens": 8192}})
    assert "8192" in (home.mirror / "state/bot/config.json").read_text()
    home.write({"config.json": {"apiKey": KEY, "maxTokens": 1}})
    home.json("restore", "1", "--yes")
    assert json.loads((home.bot / "config.json").read_text()) == {"apiKey": KEY, "maxTokens": 8192}

    home.write({"config.json": {"maxTokens": 1}})
    [problem] = home.json("restore", "1", "--yes", exit=3)["problems"]
    assert "apiKey" in problem["error"]
    assert json.loads((home.bot / "config.json").read_text()) == {"maxTokens": 8192}


def test_new_key_files_and_unknown_files_are_never_copied(home):
    """yarikleto/claude-profile#16"""
    home.snapshot({"a.md": "One.\n"})
    home.snapshot(
        {"runtime/123.key": "words that open a door\n", "runtime/blob": bytes(range(32)) + b"unknown bytes"}
    )
    decided = {each["path"]: each["policy"] for each in home.json("policy")["policies"]}
    assert (decided["bot/runtime/123.key"], decided["bot/runtime/blob"]) == ("fingerprint", "unclassified")
    assert home.leaks("open a door", "unknown bytes") == []


def test_a_long_transcript_is_read_on_from_its_last_offset(home):
    """entireio/cli#2107"""
    line = json.dumps({"role": "user", "content": "word " * 200}) + "\n"
    home.snapshot({"chat.jsonl": line * 2000, "a.md": "One.\n"})
    with open(home.bot / "chat.jsonl", "r+") as transcript:
        # Only a run that read the middle again would count these.
        transcript.seek(len(line) * 1000 + 40)
        transcript.write("\n\n\n")
        transcript.seek(0, os.SEEK_END)
        transcript.write(line)
    [receipt] = home.snapshot()["receipts"]
    assert (receipt["class"], receipt["new"]["lines"]) == ("activity", 2001)


def test_a_timestamp_alone_makes_no_commit(home):
    """ytti/oxidized#456"""
    home.snapshot({"a.json": {"updatedAt": iso(NOW), "model": "small"}}, mtime=NOW)
    skipped = home.snapshot({"a.json": {"updatedAt": iso(NOW + 60), "model": "small"}}, mtime=NOW + 60)
    assert [(each["path"], each["rule"]) for each in skipped["receipts"]] == [("bot/a.json", "clock")]
    home.snapshot({"a.json": {"updatedAt": iso(NOW + 120), "model": "large"}}, mtime=NOW + 120)
    assert git(home.mirror, "log", "--format=%s").splitlines()[:-1] == ["bot: model small → large"]


def test_a_token_that_is_new_on_every_run_is_never_shown_and_gets_a_suggestion(home):
    """ytti/oxidized#3501"""
    tokens = [f"{KEY}{number}x" for number in range(5)]
    for token in tokens:
        home.snapshot({"device.json": {"token": token}})
    assert "bot/device.json#/token" in home.run("noise", "suggest").stdout
    assert home.leaks(*tokens) == []


def test_key_order_is_churn_and_list_order_is_a_change(home):
    """anthropics/claude-code#61465"""
    home.snapshot({"a.json": '{"a":1,"b":["x","y"]}'})
    assert home.snapshot({"a.json": '{"b":["x","y"],"a":1}'})["outcome"] == "skipped"
    assert home.snapshot({"a.json": '{"b":["y","x"],"a":1}'})["outcome"] == "recorded"
    assert (home.mirror / "state/bot/a.json").read_text() == '{"b":["y","x"],"a":1}'


def test_a_cut_off_config_is_flagged_redacted_and_its_losses_named(home):
    """anthropics/claude-code#73590"""
    whole = json.dumps({"apiKey": KEY, "mcpServers": {"orders": {"command": "orders-server"}}})
    home.snapshot({"config.json": whole})
    assert [change["risk"] for change in home.snapshot({"config.json": whole[:-20]})["changes"]] == ["high"]
    changes = home.snapshot({"config.json": {"apiKey": KEY, "mcpServers": {}}})["changes"]
    assert "/mcpServers/orders" in [change["key"] for change in changes]
    assert home.leaks(KEY) == []


def test_a_collapse_earns_no_tag_and_pruning_keeps_the_good_point(home):
    """anthropics/claude-code#78437"""
    home.configure(CHECKED)
    home.snapshot({"config.json": {f"colour{number}": "blue" * 10 for number in range(1000)}})
    for number in range(3):
        home.snapshot({"config.json": {"colour0": f"shade {number}"}})
    assert git(home.mirror, "tag") == "good/box/1"
    assert home.run("purge", "--before", "last", "--yes").returncode in (0, 3)
    assert "colour999" in home.run("show", "good", "bot/config.json").stdout


def test_a_deleted_folder_is_made_again_and_its_secrets_are_listed(home):
    """anthropics/claude-code#48673"""
    home.snapshot({"AGENTS.md": "Be brief.\n", ".env": f"SEARCH_API_KEY={KEY}\n"})
    shutil.rmtree(home.bot)
    assert home.snapshot(exit=3)["changes"] == []
    result = home.json("restore", "1", "--yes", exit=3)
    assert (home.bot / "AGENTS.md").read_text() == "Be brief.\n"
    assert "SEARCH_API_KEY" in json.dumps(result["problems"])


def test_a_file_that_vanishes_after_it_was_listed_stops_nothing(home, monkeypatch):
    """openclaw/openclaw#141042"""
    home.write({"a.md": "One.\n", "state.db-shm": "side file", "state.db-wal": "side file"})
    listed = os.listdir
    monkeypatch.setattr(
        scan.os, "listdir", lambda path: [*listed(path), *["gone.md"] * (path == str(home.bot))]
    )
    result = take_snapshot(load_config(home.config), Cause())
    assert ([change.path for change in result.changes], result.problems) == (["bot/a.md"], [])


def test_a_restore_leaves_the_writers_locks_alone(home):
    """NousResearch/hermes-agent#71724"""
    home.configure(TRACK_ALL)
    sql(home.bot / "state.db", "PRAGMA journal_mode = WAL;" + JOBS)
    home.snapshot()
    with closing(sqlite3.connect(home.bot / "state.db", isolation_level=None)) as agent:
        agent.execute("UPDATE jobs SET prompt = 'Other'")
        home.json("restore", "1", "--yes")
        # Had we closed last, believing ourselves alone, the WAL would be gone from under the agent.
        assert (home.bot / "state.db-wal").exists()
        assert agent.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_locked_database_is_a_problem_and_is_read_on_the_next_run(home):
    """NousResearch/hermes-agent#84790"""
    home.configure(TRACK_ALL)
    sql(home.bot / "state.db", JOBS)
    home.snapshot()
    sql(home.bot / "state.db", "UPDATE jobs SET prompt = 'Other'")
    with closing(sqlite3.connect(home.bot / "state.db", isolation_level=None)) as agent:
        agent.execute("BEGIN EXCLUSIVE")
        assert [problem["path"] for problem in home.snapshot(exit=3)["problems"]] == ["bot/state.db"]
        assert "Send it" in (home.mirror / "state/bot/state.db/jobs.jsonl").read_text()
    assert brief(home.snapshot()["changes"]) == [("bot/state.db#/jobs/digest/prompt", "Send it", "Other")]


def test_a_row_that_is_only_in_the_wal_survives_a_restore(home):
    """openclaw/openclaw#148796"""
    home.configure(TRACK_ALL)
    with closing(sqlite3.connect(home.bot / "cron.db", isolation_level=None)) as agent:
        agent.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;" + JOBS)
        home.snapshot()
    home.json("restore", "1", "--to", home.path / "copy", "--yes")
    with closing(sqlite3.connect(home.path / "copy/bot/cron.db")) as copy:
        assert copy.execute("SELECT * FROM jobs").fetchall() == [("digest", "Send it")]


def test_a_damaged_page_keeps_the_earlier_rows_and_earns_no_tag(home):
    """benbjohnson/litestream#582"""
    home.configure(f"{TRACK_ALL}\n{CHECKED}")
    sql(home.bot / "state.db", JOBS)
    home.snapshot()
    with open(home.bot / "state.db", "r+b") as database:
        database.seek(4096)
        database.write(b"\xff" * 4096)
    assert [problem["path"] for problem in home.snapshot({"a.md": "One.\n"}, exit=3)["problems"]] == [
        "bot/state.db"
    ]
    assert "Send it" in (home.mirror / "state/bot/state.db/jobs.jsonl").read_text()
    assert git(home.mirror, "tag") == "good/box/1"


def test_an_open_connection_sees_the_restored_rows_and_its_writes_last(home):
    """NousResearch/hermes-agent#101734"""
    home.configure(TRACK_ALL)
    sql(home.bot / "state.db", "PRAGMA journal_mode = WAL;" + JOBS)
    home.snapshot()
    with closing(sqlite3.connect(home.bot / "state.db", isolation_level=None)) as agent:
        agent.execute("DELETE FROM jobs")
        home.json("restore", "1", "--yes")
        agent.execute("INSERT INTO jobs SELECT 'again', prompt FROM jobs")
    with closing(sqlite3.connect(home.bot / "state.db")) as later:
        assert later.execute("SELECT id FROM jobs ORDER BY id").fetchall() == [("again",), ("digest",)]


def test_stale_git_locks_stop_nothing(home):
    """NousResearch/hermes-agent#107216"""
    home.snapshot({"a.md": "One.\n"})
    for name in ("index", "HEAD", "packed-refs", "refs/heads/main", "refs/private/main"):
        (home.store / f"history.git/{name}.lock").touch()
    assert home.snapshot({"a.md": "Two.\n"})["outcome"] == "recorded"
    assert home.json("status")["last_success"] >= iso(NOW)


def test_another_repository_in_the_environment_is_left_alone(home):
    """anomalyco/opencode#22477"""
    git(home.path, "init", "-q", "mine")
    control = home.path / "mine/.git"
    before = every_byte(control)
    home.write({"a.md": "One.\n"})
    home.json("snapshot", env={"GIT_DIR": str(control), "GIT_INDEX_FILE": str(control / "index")})
    assert every_byte(control) == before


def test_the_users_git_settings_do_not_matter(home):
    """google-gemini/gemini-cli#14646"""
    for hook in ("pre-commit", "reference-transaction", "post-checkout"):
        write(home.path / f"hooks/{hook}", "#!/bin/sh\nexit 1\n")
        (home.path / f"hooks/{hook}").chmod(0o700)
    signing = "[commit]\ngpgsign = true\n[tag]\ngpgsign = true\n"
    write(home.path / ".gitconfig", f"{signing}[core]\nautocrlf = true\nhooksPath = {home.path}/hooks\n")
    write(home.path / ".config/git/ignore", "*.md\n")
    home.write({"a.md": "One.\n"})
    assert home.json("good")["mirrors"][0]["state"] == "delivered"
    assert (home.mirror / "state/bot/a.md").read_bytes() == b"One.\n"


def test_a_huge_file_is_refused_and_a_dead_repacks_leftovers_go(home):
    """anomalyco/opencode#15977"""
    home.configure('rules = [{ match = "big.txt", policy = "track" }]')
    home.snapshot({"a.md": "One.\n"})
    leftover = home.store / "history.git/objects/pack/tmp_pack_dead"
    write(leftover, b"x" * 100_000)
    result = home.snapshot({"a.md": "Two.\n", "big.txt": "a line\n" * 6_000_000}, exit=3)
    assert [problem["path"] for problem in result["problems"]] == ["bot/big.txt"]
    assert not leftover.exists()
    assert "store" in home.run("status").stdout


def test_a_diverged_mirror_is_told_from_an_unreachable_one(home):
    """Digital-Process-Tools/claude-remember#253"""
    remote = home.path / "remote.git"
    git(home.path, "init", "-q", "--bare", "-b", "main", remote)
    home.configure(mirror=f"file://{remote}")
    home.snapshot({"a.md": "One.\n"})
    remote.rename(home.path / "away.git")
    [mirror] = home.snapshot({"a.md": "Two.\n"})["mirrors"]
    assert (mirror["state"], mirror["behind"]) == ("offline", 1)

    (home.path / "away.git").rename(remote)
    outside = git(remote, "commit-tree", "-p", "main", "-m", "by hand", "main^{tree}")
    git(remote, "update-ref", "refs/heads/main", outside)
    assert home.snapshot(exit=3)["mirrors"][0]["state"] == "blocked"
    assert git(remote, "rev-parse", "main") == outside


def test_nothing_is_restored_unasked_and_one_path_can_be(home):
    """openclaw/openclaw#90551"""
    home.write({"a.json": {"model": "small"}, "b.json": {"theme": "dark"}})
    home.json("good")
    home.write({"a.json": {"model": "wrong"}, "b.json": {"theme": "light"}})
    assert home.run("restore", "good").returncode != 0
    assert "wrong" in (home.bot / "a.json").read_text()
    home.json("restore", "good", "bot/a.json", "--yes")
    assert brief(home.json("diff")["changes"]) == [("bot/b.json#/theme", "dark", "light")]
    home.json("restore", "--undo", "--yes")
    assert "wrong" in (home.bot / "a.json").read_text()


def test_an_idle_agent_neither_uses_up_nor_replaces_the_handoff(home):
    """akitaonrails/ai-memory#386"""
    home.snapshot({"a.md": "One.\n"})
    home.json("checkpoint", "begin", "--task", "Move the queue")
    home.json("checkpoint", "end", "--next", "Drain the old one")
    assert "Drain the old one" in home.run("handoff").stdout
    assert home.run("run", "--", "true").returncode == 0
    assert "Drain the old one" in home.run("handoff").stdout
    assert "Drain the old one" in (home.mirror / "HANDOFF.md").read_text()
