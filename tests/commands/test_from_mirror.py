import json
import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest

import support
from agent_homes import start
from in_process import answer, ask
from knowngood.cli.main import run
from knowngood.config.load import load_config
from knowngood.model.errors import KnowngoodError
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.mirrors import read_mirror
from knowngood.queries.status import read_status
from knowngood.store.checked import CheckedRepository
from knowngood.store.store import reading, writing
from servers import git_daemon
from support import Home, brief, git, iso, sql, write

TOKEN = "gh" + "p_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1fL5"
RULES = """
rules = [{ match = "private/*", policy = "local", why = "customers" }]
noise = [{ match = "settings.json", key = "/queue", why = "queue depth" }]
[known_good]
min_gap = "1h"
"""


@pytest.fixture
def home(home):
    """Two snapshots, the first known good, and a receipt since."""

    def record(files):
        home.write(files)
        take_snapshot(load_config(home.config), Cause())

    home.configure(RULES)
    sql(home.bot / "crm.db", "CREATE TABLE people (id, name); INSERT INTO people VALUES (1, 'Ottoline');")
    beat = {"status.json": {"updated_at": iso(time.time() - 60)}}
    record(
        {"settings.json": {"model": "a", "token": TOKEN}, "private/a.md": "x\n", "private/b.md": "y\n"} | beat
    )
    with writing(load_config(home.config)) as store:
        mark_good(store, 1, by="test", why="")
    record({"settings.json": {"model": "b", "token": TOKEN}})
    record({"status.json": {"updated_at": iso(time.time())}})
    return home


def lose_machine(home):
    shutil.rmtree(home.store)
    home.config.unlink()


def spoiled(home, path, edit):
    """A clone with one more commit, in which `edit` has changed the first record of a file."""
    clone = home.path / "clone"
    git(home.path, "clone", "-q", home.mirror, clone)
    text = (clone / path).read_text()
    lines = text.splitlines() if path.endswith("l") else [text]
    result = edit(json.loads(lines[0]) if lines else {})
    write(clone / path, "\n".join([result if isinstance(result, str) else json.dumps(result), *lines[1:]]))
    heading = clone / "record/snapshot.json"
    heading.write_text(heading.read_text().replace('"snapshot": 2', '"snapshot": 3'))
    git(clone, "commit", "-qam", "edited")
    return str(clone)


@pytest.mark.parametrize(
    "arguments",
    [
        *("status", "diff", "log", "receipts", "handoff", "policy", "checkpoint list"),
        *("show 2", "show last bot/settings.json", "blame bot/settings.json"),
    ],
)
def test_reading_commands_need_no_config_or_store(home, arguments, capsys):
    lose_machine(home)
    for flags in ([], ["--json"]):
        assert run([*arguments.split(), "--from", str(home.mirror), *flags]) == 0, capsys.readouterr()
        assert capsys.readouterr().out
    assert not home.store.exists()


def test_a_clone_a_bare_repository_and_a_url_read_alike(home):
    git(home.path, "clone", "-q", home.mirror, "a#clone")
    git(home.path, "clone", "-q", "--bare", home.mirror, "bare.git")
    for place in (home.path / "a#clone", home.path / "bare.git", f"{home.mirror.as_uri()}#main"):
        with read_mirror(str(place)) as reader:
            status = read_status(reader).to_json()
        assert brief(status["changes"]) == [("bot/settings.json#/model", "a", "b")]
        assert [receipt["key"] for receipt in status["receipts"]] == ["/updated_at"]


def test_a_shallow_clone_is_read_but_not_taken_for_a_damaged_record(home):
    git(home.path, "clone", "-q", "--depth=2", home.mirror.as_uri(), "shallow")
    assert home.json("show", "last", "--from", "shallow")["snapshot"] == 2
    assert "--unshallow" in home.json("verify", "--from", "shallow", exit=1)["hint"]


def test_a_clone_that_stops_short_of_the_known_good_point_says_so(home):
    git(home.path, "clone", "-q", "--depth=1", home.mirror.as_uri(), "shallow")
    assert "--unshallow" in home.json("status", "--from", "shallow", exit=1)["hint"]


def test_of_several_branches_one_must_be_named(home):
    git(home.path, "init", "-q", "--bare", "all.git")
    shared = home.path / "all.git"
    assert "no knowngood record" in home.json("log", "--from", shared, exit=1)["error"]
    git(home.mirror, "push", shared, "main:refs/heads/hosts/a", "main~2:refs/heads/hosts/b")
    assert "hosts/a, hosts/b" in home.json("log", "--from", shared, exit=2)["hint"]
    assert home.json("status", "--from", f"{shared}#hosts/b")["snapshot"] == 1


@pytest.mark.parametrize(
    ("path", "edit", "error"),
    [
        ("format.json", lambda record: {"format": 2}, "has format 2"),
        ("snapshot.json", lambda record: "{", "not JSON"),
        ("snapshot.json", lambda record: record | {"time": "2026-02-30T00:00:00Z"}, "time"),
        ("changes.jsonl", lambda record: record | {"risk": ["high"]}, "line 1: risk"),
        ("changes.jsonl", lambda record: record | {"aspect": "name", "old": 7}, "old"),
        ("changes.jsonl", lambda record: "[" * 5000, "not JSON"),
        ("receipts.jsonl", lambda record: record | {"count": 0}, "line 1: count"),
        ("receipts.jsonl", lambda record: [], "not an object"),
        ("known-good.jsonl", lambda record: record | {"snapshot": 9}, "lacks"),
        ("manifest.jsonl", lambda record: record | {"path": "bot/../../x"}, "path"),
        ("manifest.jsonl", lambda record: record | {"path": "/etc/x"}, "path"),
        ("manifest.jsonl", lambda record: record | {"parts": {"content": "HANDOFF.md"}}, "not where"),
        ("manifest.jsonl", lambda record: '{"path": "../x", ' + json.dumps(record)[1:], "not JSON"),
        ("sources.json", lambda record: {"bot": record["bot"] | {"rules": [{}]}}, "match"),
        ("sources.json", lambda record: {"..": record["bot"]}, "sources.json"),
        ("problems.jsonl", lambda record: [], "not an object"),
    ],
)
def test_a_bad_record_is_a_clear_error(home, path, edit, error):
    with (
        pytest.raises(KnowngoodError, match=error),
        read_mirror(spoiled(home, f"record/{path}", edit)) as reader,
    ):
        read_status(reader)


def test_init_carries_on_the_same_history(home):
    tag = git(home.mirror, "rev-parse", "good/box/1")
    lose_machine(home)
    home.write({"private/b.md": None})
    rebuilt = home.json("init", "--from", home.mirror)
    assert (rebuilt["snapshot"], [change["aspect"] for change in rebuilt["changes"]]) == (3, ["key"])
    assert f"now recording bot: {home.bot}" in rebuilt["notices"]
    assert [mirror["state"] for mirror in rebuilt["mirrors"]] == ["delivered"]
    assert git(home.store / "history.git", "rev-parse", "good/box/1") == tag
    assert {change["path"] for change in home.json("status")["changes"]} == {
        "fingerprint.key",
        "bot/settings.json",
    }

    sql(home.bot / "crm.db", "UPDATE people SET name = 'Barnaby'")
    assert len(home.snapshot({"private/a.md": "z\n"})["changes"]) == 2
    assert {"z", "Barnaby"} <= {change["new"] for change in home.json("status")["changes"]}
    assert home.json("good")["tag"] == "good/box/4"
    assert "already holds a history" in home.json("init", "--from", home.mirror, exit=1)["error"]


def test_a_missing_source_is_a_problem_and_a_clone_is_not_delivered_to(home):
    git(home.path, "clone", "-q", home.mirror, "clone")
    lose_machine(home)
    shutil.rmtree(home.bot)
    shutil.rmtree(home.mirror)
    rebuilt = home.json("init", "--from", "clone", exit=3)
    assert [problem["path"] for problem in rebuilt["problems"]] == ["bot"]
    assert [mirror["url"] for mirror in rebuilt["mirrors"]] == ["~/.local/share/knowngood/mirror"]
    assert (home.mirror / "state/bot/settings.json").exists()


def test_sources_follow_the_home_to_a_new_machine(home, tmp_path, monkeypatch):
    write(home.path / "beside.json", {"model": "c"})
    write(tmp_path / "srv/notes.md", "outside every home\n")
    home.configure(f'places = {{ "beside.json" = "~/beside.json" }}\n[sources.srv]\npath = "{tmp_path}/srv"')
    home.json("good")
    git(tmp_path, "clone", "-q", "--bare", home.mirror, "saved.git")
    shutil.rmtree(home.bot)
    (home.path / "beside.json").unlink()

    new = Home(tmp_path / "another")
    new.path.mkdir()
    monkeypatch.setenv("HOME", str(new.path))
    new.json("init", "--from", tmp_path / "saved.git", exit=3)
    bot, srv = load_config(new.config).sources
    assert (bot.path, bot.places, srv.path) == (
        new.bot,
        {"beside.json": new.path / "beside.json"},
        tmp_path / "srv",
    )
    new.run("restore", "good", "--blank-secrets", "--yes")
    assert json.loads((new.bot / "settings.json").read_text())["model"] == "b"
    assert not home.bot.exists()


@pytest.mark.parametrize("answer", ["y", "n", None])
def test_a_remote_is_delivered_to_once_the_user_agrees(home, answer):
    bare = home.path / "saved.git"
    git(home.path, "clone", "-q", "--bare", home.mirror, bare)
    lose_machine(home)
    keyboard, terminal = os.openpty()
    with git_daemon(bare) as url, open(keyboard, "w") as keys, open(terminal) as stdin:
        print(answer, file=keys, flush=True)
        command = [*support.COMMAND, "init", "--from", url]
        done = subprocess.run(
            command, stdin=stdin if answer else subprocess.DEVNULL, capture_output=True, text=True
        )
        assert ("Go on delivering" in done.stderr) == bool(answer)
        assert home.json("status", "--from", url)["snapshot"] == (3 if answer == "y" else 2)
        if answer != "y":
            home.json(*shlex.split(done.stderr.partition("run: knowngood ")[2].splitlines()[0]))
            assert home.json("status", "--from", url)["snapshot"] == 3


def test_a_mirror_answers_each_question_as_the_store_does(home):
    config = load_config(home.config)
    for number in range(3, 9):
        home.write(
            {"settings.json": {"model": number}, "status.json": {"updated_at": iso(time.time() + number)}}
        )
        take_snapshot(config, Cause())
        with writing(config) as store:
            mark_good(store, number, by="test", why="")
    take_snapshot(config, Cause())
    questions = [
        *(("changes", 6), ("changes", 4, 5), ("count", 7), ("touched", 5, 7)),
        *(("snapshots", 2, 7, 3), ("receipts", 1), ("skipped", 2), ("numbered", 4), ("numbered", 9)),
        *(("first",), ("last",), ("at", "2001"), ("paths",)),
    ]
    with reading(config) as store, read_mirror(str(home.mirror)) as mirror:
        assert store.history.index.receipts(1)
        for name, *arguments in questions:
            assert getattr(mirror.history.index, name)(*arguments) == getattr(store.history.index, name)(
                *arguments
            )


def test_status_reads_no_changes_from_before_the_known_good_point(home, monkeypatch):
    home.json("good")
    home.snapshot({"settings.json": {"model": "c"}})
    read, seen = CheckedRepository.read, set()
    monkeypatch.setattr(CheckedRepository, "read", lambda self, *where: seen.add(where) or read(self, *where))
    with read_mirror(str(home.mirror)) as reader:
        assert read_status(reader).since.snapshot == 2
    assert {commit for commit, path in seen if path.endswith("changes.jsonl")} == {
        git(home.mirror, "rev-parse", "main")
    }


def test_a_bad_mirror_leaves_no_store_or_config(home):
    clone = spoiled(home, "record/manifest.jsonl", lambda record: record | {"mode": "rwx"})
    lose_machine(home)
    error = home.json("init", "--from", clone, exit=1)["error"]
    assert ("mode" in error, error.count("not a valid record")) == (True, 1)
    assert not home.store.exists()
    assert not home.config.exists()


def test_a_stray_file_is_a_finding_but_no_reason_to_give_up_a_mirror(home):
    clone = home.path / "clone"
    git(home.path, "clone", "-q", home.mirror, clone)
    write(clone / "state/bot/stray.md", "x")
    git(clone, "add", ".")
    git(clone, "commit", "-qm", "stray")
    lose_machine(home)
    [finding] = home.json("verify", "--from", clone, exit=4)["findings"]
    assert finding.keys() == {"check", "why", "hint", "snapshot", "path"}
    assert home.json("init", "--from", clone)["snapshot"] >= 2


def test_a_profile_of_the_users_own_comes_back(home):
    write(
        home.config.with_name("mine.toml"), 'rules = [{ match = "*.md", policy = "ignore", why = "drafts" }]'
    )
    home.config.with_name("mine.toml").chmod(0o600)
    home.configure('profile = "mine.toml"').snapshot()
    lose_machine(home)
    home.config.with_name("mine.toml").unlink()
    assert [change["aspect"] for change in home.json("init", "--from", home.mirror)["changes"]] == ["key"]


@pytest.mark.parametrize(
    "step",
    [
        "knowngood.operations.adopt.adopt",
        "knowngood_mirror.fetch.Importer",
        "knowngood_mirror.repository.move_refs",
        "knowngood.operations.adopt.run_snapshot",
        "knowngood.operations.snapshot.run.deliver_after_run",
    ],
)
def test_killed_half_way_it_can_be_run_again(home, step, monkeypatch):
    lose_machine(home)
    script = (
        "import os, sys; from unittest.mock import patch; from knowngood.cli.main import run; "
        f"patch({step!r}, lambda *_, **__: os._exit(9)).start(); run(sys.argv[1:])"
    )
    with monkeypatch.context() as patched:
        patched.setattr(support, "COMMAND", [sys.executable, "-c", script])
        assert home.run("init", "--from", home.mirror, env={}).returncode == 9
    again = home.json("init", "--from", home.mirror)
    assert (again["snapshot"], again["mirrors"][0]["state"]) == (3, "delivered")
    assert json.loads((home.store / "store.json").read_text())["name"] == "box"


def test_an_empty_address_does_not_fall_back_on_the_store(home):
    home.snapshot({"notes.md": "One.\n"})
    assert home.json("status", "--from", "", exit=2)["error"] == "--from is empty"


def test_under_another_home_a_source_that_stayed_keeps_its_files(throwaway_home, monkeypatch):
    notes = throwaway_home / "shop/CLAUDE.md"
    opened = {"projects": {"{home}/shop": {}}}
    start({".claude/settings.json": {}, ".claude.json": opened, "shop/CLAUDE.md": "Use tabs.\n"})
    (other := throwaway_home.with_suffix(".other")).mkdir()
    monkeypatch.setenv("HOME", str(other))
    ask("init", "--from", throwaway_home / ".local/share/knowngood/mirror")
    assert answer("status", "--check")["changes"]
    notes.write_text("Use spaces.\n")
    assert answer("restore", "good", "--yes")["problems"] == []
    assert notes.read_text() == "Use tabs.\n"
    assert not (other / "shop").exists()
