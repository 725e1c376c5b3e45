import os
import plistlib
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from knowngood.config.load import load_config
from knowngood.config.model import Schedule
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.operations.schedule.crontab import crontab_line
from knowngood.operations.schedule.launchd import property_list
from knowngood.operations.schedule.scheduler import Job, job_for
from knowngood.operations.schedule.systemd import service_unit, timer_unit
from knowngood.operations.schedule.timer import SCHEDULERS, find_timer, install_timer, remove_timer
from knowngood.store.store import reading
from schedulers import Schedulers
from support import write

SAMPLES = Path(__file__).parents[4] / "config"
AWKWARD = 'it\'s 100% "odd" $HOME \\% \\\\ #é; `x` <&>'

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


@pytest.fixture(autouse=True)
def schedulers(tmp_path, monkeypatch):
    return Schedulers(tmp_path, monkeypatch)


def install(home, scheduler, extra="", dry_run=False):
    return install_timer(load_config(home.configure(extra).config), scheduler, dry_run=dry_run)


def awkward_config(home):
    path = home.path / AWKWARD / "config.toml"
    write(path, home.config.read_text())
    path.chmod(0o600)
    return load_config(path)


def run_as_cron(line):
    command = line.split(None, 5)[5]
    assert not re.search(r"(?<!\\)%|\\\\", command), "cron would cut the command, or drop a backslash"
    bare = ["env", "-i", "PATH=/usr/bin:/bin", "/bin/sh", "-c", command.replace("\\%", "%")]
    return subprocess.run(bare, capture_output=True, text=True, cwd="/")


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_install_repeat_update_and_remove(home, scheduler):
    first = install(home, scheduler)
    assert first.changed and first.timer.active and first.timer.current
    again = install(home, None)
    assert (again.changed, again.timer) == (False, first.timer)

    hourly = '[schedule]\nevery = "1h"'
    assert not find_timer(load_config(home.configure(hourly).config)).current
    updated = install(home, None, hourly)
    assert updated.changed and updated.timer.current and updated.timer.files != first.timer.files

    config = load_config(home.config)
    home.config.unlink()
    assert remove_timer(home.config, dry_run=True) == {scheduler: updated.timer.files}
    assert remove_timer(home.config, dry_run=False) == {scheduler: updated.timer.files}
    assert find_timer(config) is None and not SCHEDULERS[scheduler].is_active(first.timer.name)
    assert remove_timer(home.config, dry_run=False) == {}


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_dry_run_shows_what_install_writes_and_changes_nothing(home, scheduler):
    planned = install(home, scheduler, dry_run=True)
    assert planned.changed and find_timer(load_config(home.config)) is None
    assert planned.timer.files == install(home, scheduler).timer.files


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_configs_stand_side_by_side(home, scheduler):
    other = awkward_config(home)
    install(home, scheduler)
    install_timer(other, scheduler, dry_run=False)
    remove_timer(home.config, dry_run=False)
    assert find_timer(other).active and find_timer(other).current


def test_another_scheduler_takes_the_place_of_the_first(home, schedulers):
    install(home, "cron")
    assert install(home, "systemd").replaced == ["cron"]
    assert schedulers.table.read_text() == ""


@pytest.mark.parametrize(("scheduler", "program"), [("systemd", "systemctl"), ("launchd", "launchctl")])
def test_a_refused_install_leaves_the_old_timer_and_no_files(home, schedulers, scheduler, program):
    install(home, "cron")
    schedulers.put_out_of_order(program)
    with pytest.raises(KnowngoodError, match="out of order"):
        install(home, scheduler)
    assert find_timer(load_config(home.config)).scheduler == "cron"
    assert not [*home.path.rglob("knowngood-*")]


def test_the_default_is_systemd_where_it_runs_and_cron_elsewhere(home, schedulers, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("knowngood.operations.schedule.timer._BOOTED_WITH_SYSTEMD", home.path / "absent")
    assert install(home, None, dry_run=True).timer.scheduler == "systemd"
    schedulers.put_out_of_order("systemctl")
    assert install(home, None, dry_run=True).timer.scheduler == "cron"
    monkeypatch.setattr("sys.platform", "darwin")
    assert install(home, None, dry_run=True).timer.scheduler == "launchd"


def test_with_no_scheduler_a_dry_run_still_shows_a_timer(home, schedulers, monkeypatch):
    (schedulers.folder / "git").symlink_to(shutil.which("git"))
    (schedulers.folder / "crontab").unlink()
    (schedulers.folder / "systemctl").unlink()
    monkeypatch.setenv("PATH", str(schedulers.folder))
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("knowngood.operations.schedule.timer._BOOTED_WITH_SYSTEMD", home.path / "absent")
    timer = install(home, None, dry_run=True).timer
    assert [warning.message for warning in timer.warnings] == ["cron is not installed"]
    with pytest.raises(KnowngoodError, match="not installed"):
        install(home, None)


def test_a_user_timer_warns_unless_the_user_lingers(home, schedulers):
    assert "enable-linger" in install(home, "systemd").timer.warnings[0].hint
    (schedulers.folder / "linger").touch()
    assert install(home, "systemd").timer.warnings == []


def test_other_crontab_lines_keep_their_bytes_and_order(home, schedulers):
    before, after = b"MAILTO=me\n\n# caf\xe9 \x0c\r\n0 1 * * * knowngood verify\n", b"@reboot true"
    schedulers.table.write_bytes(before)
    install(home, "cron")
    schedulers.table.write_bytes(schedulers.table.read_bytes() + after)
    line = install(home, "cron", '[schedule]\ncron = "0 9 * * 1-5"').timer.files["crontab"]
    assert line.startswith("0 9 * * 1-5 ")
    assert schedulers.table.read_bytes() == before + line.encode() + after + b"\n"
    remove_timer(home.config, dry_run=False)
    assert schedulers.table.read_bytes() == before + after + b"\n"


def test_a_crontab_that_cannot_be_read_is_not_overwritten(home, schedulers):
    schedulers.put_out_of_order("crontab")
    with pytest.raises(KnowngoodError, match="out of order"):
        install(home, "cron")
    assert "crontab -" not in schedulers.calls()


def test_a_line_that_is_commented_out_is_switched_off(home, schedulers):
    install(home, "cron")
    schedulers.table.write_text("#" + schedulers.table.read_text())
    assert not find_timer(load_config(home.config)).active


@pytest.mark.parametrize(
    ("every", "fields", "warning"),
    [
        ("20m", "*/20 * * * *", None),
        ("45m", "*/30 * * * *", "even 45m, so it runs every 30m"),
        ("90m", "0 * * * *", "even 90m, so it runs every 1h"),
        ("10s", "* * * * *", "even 10s, so it runs every 1m"),
        ("2d", "0 0 * * *", "even 2d, so it runs every 1d"),
    ],
)
def test_cron_says_so_when_it_cannot_keep_an_interval(home, every, fields, warning):
    timer = install(home, "cron", f'[schedule]\nevery = "{every}"', dry_run=True).timer
    assert timer.files["crontab"].startswith(f"{fields} /")
    assert warning in timer.warnings[0].message if warning else timer.warnings == []


def test_the_line_records_in_crons_bare_environment(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home.path / "state 5%"))
    home.write({"settings.json": {"model": "a"}})
    config = awkward_config(home)
    done = run_as_cron(crontab_line(job_for(config)))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    with reading(config) as store:
        assert (store.folder.parent.name, store.history.last().trigger) == ("state 5%", "schedule")


def test_the_job_finds_the_same_git_and_agent_as_the_shell_and_no_other_variable(home, monkeypatch):
    (home.path / "tools").mkdir()
    (home.path / "tools/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{home.path}/tools:{os.environ['PATH']}")
    monkeypatch.setenv("CODEX_HOME", str(home.path / "elsewhere"))
    monkeypatch.setenv("SOME_API_KEY", "private")
    environment = job_for(
        load_config(home.configure('[sources.codex]\nprofile = "codex"').config)
    ).environment
    assert environment.pop("PATH").startswith(f"{home.path}/tools:")
    assert environment == {"HOME": str(home.path), "CODEX_HOME": str(home.path / "elsewhere")}


def test_a_path_with_a_line_break_is_refused(home):
    with pytest.raises(UsageError, match="control character"):
        job_for(replace(load_config(home.config), path=home.path / "a\n* * * * * b"))


def test_a_config_inside_a_source_is_warned_of(home):
    config = replace(load_config(home.config), path=home.bot / "config.toml")
    assert "lies in the source bot" in install_timer(config, "cron", dry_run=True).timer.warnings[0].message


def test_launchd_gets_each_word_as_it_is(home):
    job = job_for(awkward_config(home))
    agent = plistlib.loads(property_list(replace(job, schedule=Schedule(420))).encode())
    assert (tuple(agent["ProgramArguments"]), agent["StartInterval"]) == (job.command, 420)


@needs_systemd
@pytest.mark.parametrize("user", [None, "root"])
@pytest.mark.parametrize("folder", ["with space 100%", AWKWARD])
@pytest.mark.parametrize("schedule", [Schedule(), Schedule(420), Schedule(None, "0 9 1,15 * 1-5")])
def test_systemd_accepts_the_units(home, tmp_path, user, folder, schedule):
    program = tmp_path / folder / "knowngood"
    write(program, "#!/bin/sh\n")
    program.chmod(0o755)
    job = Job("knowngood", (str(program), "--config", AWKWARD), {"HOME": f"/{AWKWARD}"}, schedule)
    write(tmp_path / "knowngood.service", service_unit(job, user))
    write(tmp_path / "knowngood.timer", timer_unit(schedule))
    units = [tmp_path / "knowngood.service", tmp_path / "knowngood.timer"]
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)
    assert done.returncode == 0 and "knowngood" not in done.stderr, done.stderr


def test_systemd_expands_nothing_in_a_path():
    unit = service_unit(Job("k", ("/bin/k", '/a b/%h/$X/"\\'), {"HOME": "/%h/$X"}, Schedule()), None)
    assert 'ExecStart=/bin/k "/a b/%%h/$$X/\\"\\\\"\n' in unit
    assert 'Environment="HOME=/%%h/$X"\n' in unit


def sample_job(home):
    command = (f"{home}/.local/bin/knowngood", "--config", f"{home}/.config/knowngood/config.toml")
    command += ("snapshot", "--quiet", "--trigger", "schedule")
    return Job("knowngood", command, {"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}, Schedule())


GENERATED = {
    "knowngood.service": service_unit(sample_job("/home/you"), None),
    "knowngood.timer": timer_unit(Schedule()),
    "crontab": crontab_line(sample_job("/home/you")),
    "knowngood.plist": property_list(sample_job("/Users/you")),
}


@pytest.mark.parametrize("name", GENERATED)
def test_the_samples_are_what_install_writes(name):
    assert (SAMPLES / name).read_text() == GENERATED[name]
