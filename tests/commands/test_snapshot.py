"""The `snapshot` command: its output, its exit codes and its fast path."""

import json
import os
import shutil
import subprocess
import time

import pytest

from support import COMMAND, write

HEAVY = {"git", "deepdiff", "jsonschema"}


def imported_by(home, *arguments):
    done = home.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.fixture
def settled(home):
    """A home whose next run can take the fast path."""
    home.write({"settings.json": {"model": "small"}, "notes/a.md": "One.\n"})
    write(home.path / "dotfiles/linked.md", "Linked.\n")
    (home.bot / "linked.md").symlink_to(home.path / "dotfiles/linked.md")
    time.sleep(0.05)  # a stat is trusted only once the file system's clock has moved on
    home.snapshot()
    return home


def test_an_idle_run_loads_next_to_nothing_and_says_the_same(settled):
    assert not imported_by(settled, "snapshot") & {*HEAVY, "click", "pathlib"}
    fast = settled.run("snapshot").stdout, settled.snapshot()
    (settled.store / "cache/idle").unlink()
    full = settled.run("snapshot", "--reason", "x").stdout, settled.json("snapshot", "--reason", "x")
    for _, result in (fast, full):
        del result["mirrors"][0]["last_delivered"]
    assert fast == full


def test_a_touched_file_is_read_again_without_the_heavy_libraries(settled):
    os.utime(settled.bot / "settings.json")
    modules = imported_by(settled, "snapshot")
    assert "click" in modules
    assert not modules & HEAVY


def test_a_diff_leaves_an_installed_pandas_unloaded(settled):
    write(settled.path / "site/pandas.py", "raise SystemExit('pandas was loaded')\n")
    settled.write({"settings.json": {"model": "large"}})
    assert settled.json("snapshot", env={"PYTHONPATH": str(settled.path / "site")})["outcome"] == "recorded"


@pytest.mark.parametrize(
    "path", ["bot/settings.json", "bot/notes/new.md", "bot/new/deep/file.md", "dotfiles/linked.md"]
)
def test_the_fast_path_misses_no_write(settled, path):
    write(settled.path / path, '{"model": "large"}')
    assert settled.snapshot()["outcome"] == "recorded"


def test_the_fast_path_misses_neither_a_new_config_nor_a_dirty_mirror(settled):
    settled.configure('signal = [{ match = "settings.json", key = "/seen" }]')
    assert settled.snapshot()["outcome"] == "recorded"
    edited = settled.mirror / "state/bot/notes/a.md"
    edited.chmod(0o600)
    edited.write_text("Mine.\n")
    assert settled.snapshot(exit=3)["mirrors"][0]["state"] == "blocked"
    assert edited.read_text() == "Mine.\n"


def test_an_idle_run_counts_as_a_success(settled):
    before = settled.json("status")["last_success"]
    time.sleep(1)
    assert "click" not in imported_by(settled, "snapshot")
    assert settled.json("status")["last_success"] > before


def test_quiet_speaks_only_when_a_problem_starts_or_clears(settled):
    def run():
        done = settled.run("snapshot", "--quiet")
        return done.returncode, done.stdout + done.stderr

    settled.write({"notes/a.md": "Two.\n"})
    assert run() == (0, "")
    settled.bot.rename(settled.path / "away")
    code, said = run()
    assert (code, "~/bot is missing" in said) == (3, True)
    assert run() == (3, "")
    (settled.path / "away").rename(settled.bot)
    assert run() == (0, "bot: the problem has cleared\n")


def test_a_wrong_config_names_every_fault_and_exits_2(home):
    home.configure('profil = "hermes"\nrules = [{ match = "a", policy = "trak" }]')
    failure = home.json("snapshot", exit=2)
    assert set(failure) == {"error", "hint"}
    assert all(word in failure["error"] for word in ("bot.profil", "profile", "policy", "track"))


def test_an_unreadable_file_or_folder_keeps_its_state_and_stops_nothing(settled):
    # Root reads anything, so it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    settled.write({"settings.json": {"model": "large"}, "new.md": "New.\n"})
    for name in ("settings.json", "notes"):
        (settled.bot / name).chmod(0)
    done = subprocess.run([*as_user, *COMMAND, "snapshot", "--json"], capture_output=True)
    result = json.loads(done.stdout)
    assert done.returncode == 3
    assert sorted(problem["path"] for problem in result["problems"]) == ["bot/notes", "bot/settings.json"]
    assert [change["path"] for change in result["changes"]] == ["bot/new.md"]
    assert (settled.mirror / "state/bot/notes/a.md").exists()

    (settled.bot / "notes").chmod(0o755)
    (settled.bot / "settings.json").chmod(0o644)
    assert "large" in [change["new"] for change in settled.snapshot()["changes"]]


def test_runs_that_overlap_record_a_change_once(settled):
    settled.write({"settings.json": {"model": "large"}})
    runs = [subprocess.Popen([*COMMAND, "snapshot", "--json"], stdout=subprocess.PIPE) for _ in range(4)]
    outcomes = sorted(json.loads(run.communicate()[0])["outcome"] for run in runs)
    assert outcomes == ["recorded", "unchanged", "unchanged", "unchanged"]


def git_commands(home, *arguments):
    """The words of every git command that a run starts."""
    log, shim = home.path / "git.log", home.path / "shim/git"
    write(shim, f'#!/bin/sh\necho "$@" >> {log}\nexec {shutil.which("git")} "$@"\n')
    shim.chmod(0o700)
    log.write_text("")
    done = home.run(*arguments, env={"PATH": f"{shim.parent}:{os.environ['PATH']}"})
    assert done.returncode == 0
    return set(log.read_text().split())


def test_git_is_asked_about_an_untouched_mirror_only_hourly_on_request_or_before_a_write(settled):
    in_full = ("snapshot", "--reason", "in full")
    assert "status" not in git_commands(settled, *in_full)
    assert "status" in git_commands(settled, "mirror", "sync")

    [stamps] = (settled.store / "cache").glob("mirror-*")
    os.utime(stamps, (time.time() - 3601,) * 2)
    assert "status" in git_commands(settled, *in_full)
    assert "status" not in git_commands(settled, *in_full)

    settled.write({"notes/a.md": "Two.\n"})
    assert "status" in git_commands(settled, *in_full)


@pytest.mark.parametrize("how", ["edit", "add", "delete"])
@pytest.mark.parametrize("arguments", [(), ("--reason", "in full")])
def test_a_mirror_touched_just_after_its_delivery_is_blocked_for_as_long_as_it_is_dirty(
    settled, how, arguments
):
    file = settled.mirror / "state/bot/notes/a.md"
    if how == "edit":
        before = file.stat()
        file.chmod(0o600)
        file.write_text("Own.\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif how == "add":
        file.with_name("b.md").write_text("Mine.\n")
    else:
        file.unlink()
    for _ in range(2):
        assert settled.json("snapshot", *arguments, exit=3)["mirrors"][0]["state"] == "blocked"


@pytest.mark.parametrize("content", [b"", b"N", b"{0", b"not marshal"])
def test_damaged_mirror_stamps_vouch_for_nothing(settled, content):
    [stamps] = (settled.store / "cache").glob("mirror-*")
    stamps.write_bytes(content)
    (settled.mirror / "mine.md").write_text("Mine.\n")
    assert settled.snapshot(exit=3)["mirrors"][0]["state"] == "blocked"


def test_a_first_snapshot_reports_each_content_and_its_record_does_not_repeat_it(home):
    home.write({"notes/a.md": "One — two.\n"})
    [reported] = home.snapshot()["changes"]
    assert (reported["aspect"], reported["new"]) == ("first", "One — two.\n")
    del reported["id"]
    assert json.loads((home.mirror / "record/changes.jsonl").read_text()) == reported | {"new": None}


def test_a_mirror_whose_pack_was_cut_is_not_called_delivered(settled):
    [pack] = (settled.mirror / ".git/objects/pack").glob("*.pack")
    pack.chmod(0o600)
    os.truncate(pack, 20)
    assert settled.snapshot(exit=3)["mirrors"][0]["state"] == "blocked"
