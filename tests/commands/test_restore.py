import json
import os
import pty
import subprocess

import pytest

from in_process import answer, ask, record
from knowngood.model.policy import Policy
from knowngood.model.state import CONTENT, BareEntry, FileEntry, State
from knowngood.operations.restore.layout import lay_out
from support import COMMAND

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3


@pytest.fixture
def drifted(home):
    record(home, {"config.json": {"apiKey": KEY, "model": "a"}, "AGENTS.md": "good\n"})
    home.write({"config.json": {"apiKey": KEY, "model": "b"}, "AGENTS.md": "bad\n"})
    return home


def test_with_no_terminal_and_no_yes_nothing_changes(drifted):
    plan = drifted.json("restore", "1", stdin="y\n", exit=1)
    assert (len(plan["changes"]), plan["applied"], "--yes" in plan["hint"]) == (2, False, True)
    assert (drifted.bot / "AGENTS.md").read_text() == "bad\n"
    assert len(answer("log")["snapshots"]) == 1


@pytest.mark.parametrize(("reply", "code", "model"), [(b"y\n", 3, "a"), (b"n\n", 1, "b")])
def test_it_asks_without_the_lock_and_refuses_what_changed_meanwhile(drifted, reply, code, model):
    ours, theirs = pty.openpty()
    pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "restore", "1"], **pipes) as child:
        assert child.stderr.read(8) == b"Restore?"
        record(drifted, {"AGENTS.md": "newer\n"})
        os.write(ours, reply)
        output = child.communicate(timeout=60)[0].decode()
    os.close(ours)
    os.close(theirs)
    assert (child.returncode, "model b → a" in output) == (code, True)
    assert ("changed since the plan" in output) == (code == 3)
    assert (drifted.bot / "AGENTS.md").read_text() == "newer\n"
    assert json.loads((drifted.bot / "config.json").read_text())["model"] == model


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["live"],
        ["9"],
        ["1", "bot/nothing"],
        ["1", "--undo"],
        ["1", "--to", "~/bot/out"],
        ["1", "--to", "~"],
    ],
)
def test_wrong_usage_changes_nothing(drifted, arguments):
    assert answer("restore", *arguments, "--yes", exit=2)["hint"]
    assert (drifted.bot / "AGENTS.md").read_text() == "bad\n"


def test_to_writes_a_private_folder_and_replaces_nothing(drifted):
    out = drifted.path / "out"
    assert "2 files" in ask("restore", "1", "--to", out)
    assert json.loads((out / "bot/config.json").read_text()) == {"apiKey": KEY, "model": "a"}
    assert (out.stat().st_mode & 0o777, (drifted.bot / "AGENTS.md").read_text()) == (0o700, "bad\n")
    (out / "bot/AGENTS.md").write_text("mine")
    assert "already there" in answer("restore", "1", "--to", out, exit=3)["problems"][0]["error"]


def test_a_mirror_is_restored_only_to_a_folder(drifted):
    drifted.config.unlink()
    out, from_mirror = drifted.path / "out", ("restore", "1", "--from", drifted.mirror)
    answer(*from_mirror, "--yes", exit=2)
    assert "/apiKey" in answer(*from_mirror, "--to", out, exit=3)["problems"][0]["error"]
    answer(*from_mirror, "--to", out, "--blank-secrets")
    assert json.loads((out / "bot/config.json").read_text()) == {"apiKey": "", "model": "a"}


def test_no_recorded_path_or_link_leaves_the_folder(tmp_path):
    file = FileEntry(Policy.TRACK, "", "", mode="6777", format="text", parts={CONTENT: "blob"})
    bad = ["bot/../../up", f"{tmp_path}/absolute", "../up", "bot/.git/config", "bot/planted/x"]
    entries = dict.fromkeys([*bad, "bot/link/x"], file) | {
        "bot/link": BareEntry(Policy.TRACK, "", "", "../..", kind="link")
    }
    (tmp_path / "out/bot").mkdir(parents=True)
    (tmp_path / "out/bot/planted").symlink_to(tmp_path)
    layout = lay_out(State(entries, blob=lambda _: b"text"), None, tmp_path / "out")
    assert sorted(problem.path for problem in layout.problems) == sorted(bad)
    assert (os.listdir(tmp_path), (tmp_path / "out/bot/link/x").stat().st_mode & 0o7777) == (["out"], 0o775)
