"""Naming a host, comparing two, rehearsing a move, finishing one, and uninstalling."""

import json
import shutil
import time

import pytest

from in_process import answer, ask, record
from knowngood.operations.alerts import messages
from schedulers import Schedulers
from support import Home, git, write

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3


def other_home(tmp_path, name):
    (tmp_path / name).mkdir()
    return Home(tmp_path / name)


@pytest.mark.parametrize("default", ["main", "master"])
def test_two_named_hosts_are_compared_and_a_clone_says_where_to_look(tmp_path, default):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", "-b", default, remote)
    for name, model in (("web-1", "a"), ("web-2", "b"), ("web-3", "c")):
        host = other_home(tmp_path, name)
        host.write({"config.json": {"model": model}, "AGENTS.md": f"Be {model}.\n"})
        host.json("init", host.bot, "--name", name, "--mirror", remote, "--shared")
    assert "already named web-3" in host.json("init", "--name", "other", exit=2)["error"]

    compared = answer("fleet", remote, "web-1", "web-2")
    assert [each["name"] for each in compared["hosts"]] == ["web-1", "web-2"]
    assert [each["key"] for each in compared["differences"]] == ["/model", ""]
    assert all(text in ask("fleet", remote, "web-1", "web-2") for text in ("web-1: a", "web-2: b"))
    assert "web-3" in answer("fleet", remote, "web-9", exit=2)["hint"]
    git(tmp_path, "clone", remote, "clone")
    assert "hosts/NAME" in (tmp_path / "clone/README.md").read_text()


def test_a_rehearsal_does_not_block_the_living_host(home, tmp_path):
    record(home, {"AGENTS.md": "a\n"})
    notices = other_home(tmp_path, "spare").json("init", "--from", home.mirror)["notices"]
    assert any("nothing is delivered" in each for each in notices)
    assert home.snapshot({"AGENTS.md": "b\n"})["mirrors"][0]["state"] == "delivered"


def test_doctor_names_what_a_move_leaves_undone(home, tmp_path):
    record(home, {"config.json": {"api_key": KEY, "script": f"{home.path}/bin/sync", "model": "a"}})
    shutil.rmtree(home.bot)
    new = other_home(tmp_path, "new")
    new.json("init", "--from", home.mirror, exit=3)
    new.json("restore", "1", "--yes", "--blank-secrets")
    checks = new.json("doctor", exit=(0, 1))["checks"]
    blank, paths, notify = (each["message"] for each in checks if each["name"] == "move")
    assert "config.json#/api_key" in blank and str(home.path) in paths and "notify" in notify


def test_a_flapping_setting_notifies_once_and_again_if_it_stays(home, monkeypatch):
    inbox = home.path / "inbox"
    home.configure(f'[notify]\ncommand = ["sh", "-c", "cat >> {inbox}; echo >> {inbox}"]')

    def started():
        return sum(json.loads(line)["state"] == "started" for line in inbox.read_text().split("\n") if line)

    record(home, *({"config.json": {"approvals": {"mode": mode}}} for mode in ["manual", "off"] * 4))
    assert started() == 1
    monkeypatch.setattr(messages, "_REST_SECONDS", 0)
    record(home, {"notes.md": f"{time.time()}\n"})
    assert started() == 2


def test_uninstall_removes_what_runs_and_keeps_the_record(home, tmp_path, monkeypatch):
    Schedulers(tmp_path, monkeypatch)
    write(home.path / ".claude/settings.json", {"model": "a"})
    record(home, {"AGENTS.md": "a\n"}, {"AGENTS.md": "b\n"})
    for words in (
        ["restore", "1", "--yes"],
        ["schedule", "install", "--with", "cron"],
        ["hook", "install", "claude-code"],
    ):
        ask(*words)
    assert [each["kind"] for each in answer("uninstall", exit=1)["removed"]] == [
        "timer",
        "hooks",
        "undo copies",
    ]
    assert (home.bot / ".knowngood-undo").exists()

    answer("uninstall", "--yes")
    assert json.loads((home.path / ".claude/settings.json").read_text()) == {"model": "a"}
    assert not (home.bot / ".knowngood-undo").exists() and not answer("schedule", "show")["installed"]
    assert (answer("uninstall")["removed"], answer("status")["snapshot"]) == ([], 3)
    answer("uninstall", "--yes", "--delete-record")
    assert not home.store.exists() and not home.mirror.exists() and (home.bot / "AGENTS.md").exists()


def test_the_handoff_leads_with_the_state(home):
    config = {"model": "large", "approvals": {"mode": "manual"}, "mcp_servers": {"search": {"command": "s"}}}
    record(home, {"config.json": config, "cron/jobs.json": {"jobs": [{"name": "digest", "enabled": False}]}})
    for page in (ask("handoff"), (home.mirror / "HANDOFF.md").read_text()):
        first = page.split("## ")[1]
        assert all(
            word in first for word in ("State", "large", "approvals.mode=manual", "search", "digest (off)")
        )
