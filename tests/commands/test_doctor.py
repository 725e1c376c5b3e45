import shutil
import time
from types import SimpleNamespace

import pytest

from in_process import answer
from knowngood.capture.sessions.hook_errors import log_hook_error
from knowngood.config.load import load_config
from knowngood.model.errors import KnowngoodError
from knowngood.operations.doctor.checkup import examine
from knowngood.operations.schedule.timer import install_timer
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from schedulers import Schedulers
from support import every_byte, git, sql, write


@pytest.fixture(autouse=True)
def schedulers(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))
    return Schedulers(tmp_path, monkeypatch)


@pytest.fixture
def healthy(home):
    home.write({"settings.json": {"model": "a"}})
    record(home)
    install_timer(load_config(home.config), "systemd-system", dry_run=False)
    return home


def record(home, trigger="manual"):
    take_snapshot(load_config(home.config), Cause(trigger))


def faults(home):
    """The level of each check that has something to mend."""
    checks = examine(home.config).to_json()["checks"]
    found = [check for check in checks if check["level"] in ("warning", "error")]
    assert all(check["hint"] for check in found) and "unexpected" not in str(found), found
    return {check["name"]: check["level"] for check in found}


def test_a_healthy_installation_has_no_finding_and_is_left_as_it_was(healthy):
    before = every_byte(healthy.bot, healthy.mirror)
    assert faults(healthy) == {}
    assert every_byte(healthy.bot, healthy.mirror) == before


def test_before_the_first_snapshot_it_only_warns_and_makes_no_store(home):
    home.write({"settings.json": {"model": "a"}})
    done = home.run("doctor")
    assert done.returncode == 0 and "hint: Run: knowngood schedule install" in done.stdout
    assert str(home.path) not in done.stdout and not home.store.exists()


@pytest.mark.parametrize("text", [None, "broken [", "[sources.bot]\npaht = 1"])
def test_a_broken_or_missing_config_fails_it_and_git_is_still_checked(home, text):
    home.config.unlink() if text is None else home.config.write_text(text)
    result = home.json("doctor", exit=1)
    levels = {check["name"]: check["level"] for check in result["checks"]}
    assert (levels["git"], levels["config"], levels["mirrors"]) == ("ok", "error", "skipped")
    assert "config.toml" in result["error"] and result["hint"]


def test_an_old_git(home, schedulers):
    write(schedulers.folder / "git", "#!/bin/sh\necho git version 2.20.1\n")
    (schedulers.folder / "git").chmod(0o755)
    assert faults(home)["git"] == "error"


def test_git_lfs_is_asked_for_only_by_a_rule(home, schedulers, monkeypatch):
    (schedulers.folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(schedulers.folder))
    assert "git-lfs" not in faults(home)
    home.configure('rules = [{ match = "*.bin", policy = "lfs" }]')
    assert faults(home)["git-lfs"] == "error"


def test_a_check_whose_program_is_missing(healthy):
    healthy.configure('[known_good]\nchecks = [{ name = "smoke", run = ["./absent.sh"] }]')
    assert faults(healthy) == {"commands": "error"}


def test_a_missing_source_and_the_incomplete_run_that_it_causes(healthy):
    shutil.rmtree(healthy.bot)
    assert faults(healthy) == {"sources": "error"}
    record(healthy)
    assert faults(healthy) == {"sources": "error", "last-success": "warning"}


def test_a_store_or_mirror_that_others_can_read(healthy):
    healthy.mirror.chmod(0o755)
    assert faults(healthy) == {"permissions": "warning"}
    healthy.mirror.chmod(0o700)
    healthy.store.chmod(0o755)
    assert faults(healthy) == {"permissions": "error"}


def test_a_damaged_store_does_not_stop_the_other_checks(healthy):
    (healthy.store / "store.json").write_text("{")
    found = faults(healthy)
    assert found["store"] == "error" and "sources" not in found


def test_a_store_folder_that_holds_other_files(home):
    write(home.store / "thesis.txt", "mine")
    assert faults(home)["store"] == "error"


def test_a_timer_that_is_stale_or_switched_off(healthy, schedulers):
    healthy.configure('[schedule]\nevery = "1h"')
    assert faults(healthy) == {"schedule": "warning"}
    schedulers.switch_off()
    assert faults(healthy) == {"schedule": "error"}


def test_watch_counts_as_a_schedule_until_its_runs_stop(home, monkeypatch):
    home.write({"settings.json": {"model": "a"}})
    record(home, "watch")
    assert faults(home) == {}
    later = time.time() + 3 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert faults(home) == {"schedule": "warning", "last-success": "error"}


def test_a_new_mirror_is_behind_and_is_not_written_to(healthy):
    git(healthy.path, "init", "--bare", "remote.git")
    healthy.configure(mirror=f"file://{healthy.path}/remote.git")
    assert faults(healthy)["mirrors"] == "warning"
    assert git(healthy.path / "remote.git", "for-each-ref") == ""


def test_a_diverged_mirror(healthy):
    git(healthy.mirror, "commit", "--allow-empty", "-m", "from outside")
    assert faults(healthy) == {"mirrors": "error"}


@pytest.mark.parametrize(("free", "level"), [(10**8, "warning"), (10**6, "error")])
def test_a_full_disk(healthy, monkeypatch, free, level):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert faults(healthy) == {"disk": level}


def test_a_failing_check_is_an_alert(healthy):
    healthy.configure('[known_good]\nchecks = [{ name = "smoke", run = ["git", "no-such-command"] }]')
    record(healthy, "schedule")
    assert faults(healthy) == {"alerts": "warning"}


def test_a_hooks_faults_are_counted(healthy):
    for _ in range(2):
        log_hook_error(healthy.store, "codex", KnowngoodError("no payload", "Install the hook again."))
    [finding] = examine(healthy.config).findings["hooks"]
    assert finding.level == "warning" and finding.message.startswith("codex: no payload (2 times")


def test_a_remote_that_answers_but_refuses_pushes(healthy):
    git(healthy.path, "init", "--bare", "remote.git")
    hook = healthy.path / "remote.git/hooks/pre-receive"
    write(hook, "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    record(healthy.configure(mirror=f"file://{healthy.path}/remote.git"))
    assert faults(healthy)["mirrors"] == "error"
    assert healthy.json("status", "--check", exit=4)["mirrors"][0]["state"] == "blocked"


@pytest.mark.parametrize("lost", ["history.git", "history.git/refs/private"])
def test_a_lost_history_is_not_taken_for_a_new_store(healthy, lost):
    shutil.rmtree(healthy.store / lost)
    assert faults(healthy)["store"] == "error"
    [finding] = healthy.json("verify", exit=4)["findings"]
    assert "init --from" in finding["hint"]


def test_a_notification_target_that_fails(healthy):
    healthy.configure('[notify]\nrisk = "low"\ncommand = ["false"]').write({"settings.json": {"model": "b"}})
    record(healthy)
    assert faults(healthy)["notify"] == "error"


def test_an_old_sqlite_is_named_and_keeps_only_databases_from_being_read(home, monkeypatch):
    sql(home.bot / "state.db", "CREATE TABLE jobs (name)")
    home.write({"a.md": "one\n"})
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    assert faults(home)["sqlite"] == "error"
    result = answer("snapshot", exit=3)
    assert [(each["path"], "too old" in each["error"]) for each in result["problems"]] == [
        ("bot/state.db", True)
    ]
    assert result["outcome"] == "recorded"
