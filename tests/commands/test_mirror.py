import json
import shutil
import time

import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.mirrors import read_mirror
from knowngood.queries.status import read_status
from knowngood.store.deliver import inspect_all
from knowngood.store.reports import receipts_due
from knowngood.store.store import reading, writing
from knowngood_mirror import remote
from knowngood_mirror.importer import NewCommit
from knowngood_mirror.rewrite import rewrite
from servers import git_daemon
from support import every_byte, git, iso, sql

DAY = 24 * 3600
LOCAL = 'rules = [{ match = "private/*", policy = "local", why = "customers" }]\n'


@pytest.fixture
def bare(home):
    git(home.path, "init", "-q", "--bare", "--template=", "server/remote.git")
    return home.path / "server/remote.git"


@pytest.fixture
def daemon(bare):
    with git_daemon(bare) as url:
        yield url


def record(home, files=None):
    home.write(files or {})
    return take_snapshot(load_config(home.config), Cause())


def standing(result):
    return {each["name"]: (each["state"], each["behind"]) for each in result["mirrors"]}


def test_two_mirrors_get_commits_and_tags_and_nothing_local(home, bare, daemon):
    home.configure(f'{LOCAL}[mirrors.far]\nurl = "{daemon}"')
    sql(home.bot / "crm.db", "CREATE TABLE people (name); INSERT INTO people VALUES ('Ottoline');")
    record(
        home,
        {"SOUL.md": "Be kind.\n", "private/a.json": {"Wilhelmina": 1, "updated_at": iso(time.time() - 9)}},
    )
    home.json("good")
    assert (
        record(home, {"private/a.json": {"Wilhelmina": 1, "updated_at": iso(time.time())}}).outcome
        == "skipped"
    )
    record(home, {"private/a.json": {"Wilhelmina": "Barnaby"}})
    for mirror in (bare, home.mirror):
        assert git(mirror, "tag") == "good/box/1"
        assert git(mirror, "rev-list", "--count", "main-receipts") == "1"
    sent = every_byte(bare, home.mirror)
    assert b"Be kind" in sent
    assert not [name for name in (b"Ottoline", b"Wilhelmina", b"Barnaby") if name in sent]

    status = home.json("status", "--from", daemon)
    assert {(change["path"], change["new"]) for change in status["changes"]} == {("bot/private/a.json", None)}
    home.json("good", "1", "--revoke")
    assert git(bare, "tag") == git(home.mirror, "tag") == ""


def test_an_offline_mirror_counts_what_it_lacks_and_catches_up(home, bare, daemon):
    record(home.configure(mirror=daemon), {"SOUL.md": "one\n"})
    away = bare.rename(bare.with_name("away"))
    record(home, {"SOUL.md": "two\n"})
    (home.store / "journal.db").unlink()
    assert standing(home.snapshot({"SOUL.md": "three\n"})) == {"local": ("offline", 2)}
    away.rename(bare)
    caught_up = home.snapshot()
    assert (caught_up["outcome"], standing(caught_up)) == ("unchanged", {"local": ("delivered", 0)})
    assert git(bare, "show", "main:state/bot/SOUL.md") == "three"


def test_past_its_grace_or_never_reached_a_mirror_is_a_problem(home, bare, monkeypatch):
    record(home.configure(mirror=bare.as_uri()), {"SOUL.md": "one\n"})
    shutil.rmtree(bare)
    assert record(home).complete
    later = time.time() + DAY + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert not record(home).complete
    home.configure(mirror=f"{bare.as_uri()}-other")
    assert standing(home.json("mirror", "sync", exit=3)) == {"local": ("offline", 1)}


def test_a_dry_run_lists_what_would_leave_and_sends_nothing(home, bare):
    record(home.configure(LOCAL), {"CLAUDE.md": "one\n", "gone.md": "x\n", "private/a.md": "y\n"})
    record(home, {"gone.md": None})
    home.json("good")
    home.configure(LOCAL, mirror=bare)
    config = load_config(home.config)
    with reading(config) as store:
        [looked] = inspect_all(config, store)
    assert (looked.state, looked.behind, looked.in_trouble) == ("behind", 2, False)

    [plan] = home.json("mirror", "sync", "--dry-run")["mirrors"]
    assert (len(plan["commits"]), plan["tags"]) == (3, ["good/box/2"])
    assert [name for name in plan["files"] if name.startswith("state/")] == [
        "state/bot/CLAUDE.md.recorded",
        "state/bot/gone.md",
    ]
    assert "state/bot/gone.md" in home.run("mirror", "sync", "--dry-run").stdout
    assert git(bare, "for-each-ref") == ""
    assert "delivered" in home.run("mirror", "sync").stdout


def dirty(home):
    (home.mirror / "mine.txt").write_text("mine")


def diverged(home):
    git(home.mirror, "commit", "--allow-empty", "-m", "mine")


def detached(home):
    git(home.mirror, "checkout", "--detach")


def foreign(home):
    shutil.rmtree(home.mirror / ".git")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(dirty, "dirty"), (diverged, "diverged"), (detached, "detached"), (foreign, "not ours")],
)
def test_a_blocked_mirror_names_its_cause_and_is_left_alone(home, spoil, cause):
    record(home, {"SOUL.md": "one\n"})
    spoil(home)
    [mirror] = home.snapshot({"SOUL.md": "two\n"}, exit=3)["mirrors"]
    assert (mirror["state"], mirror["behind"], cause in mirror["why"]) == ("blocked", 1, True)
    assert mirror["hint"]
    assert (home.mirror / "state/bot/SOUL.md").read_text() == "one\n"


def test_a_rejected_push_is_blocked(home, bare):
    hook = bare / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho frozen >&2\nexit 1\n")
    hook.chmod(0o755)
    [mirror] = home.configure(mirror=bare.as_uri()).snapshot({"SOUL.md": "one\n"}, exit=3)["mirrors"]
    assert (mirror["state"], "frozen" in mirror["why"]) == ("blocked", True)


def test_a_branch_of_an_existing_repository(home, bare):
    git(home.path, "init", "-q", "-b", "main", "code")
    git(home.path / "code", "commit", "--allow-empty", "-m", "code")
    git(home.path / "code", "tag", "v1")
    git(home.path / "code", "push", bare, "main", "v1")
    before = git(bare, "for-each-ref")
    home.write({"SOUL.md": "one\n"})
    home.config.unlink()
    assert standing(home.json("init", home.bot, "--mirror", f"{bare}#agents")) == {"local": ("delivered", 0)}
    assert git(bare, "for-each-ref", "refs/heads/main", "refs/tags") == before
    assert home.json("status", "--from", bare)["snapshot"] == 1


def test_a_long_first_delivery_keeps_the_stages_that_arrived(home, bare, monkeypatch):
    for number in range(5):
        record(home, {"SOUL.md": f"{number}\n"})
    hook = bare / "hooks/update"
    hook.parent.mkdir()
    hook.write_text('#!/bin/sh\n[ "$(git rev-list --count "$3")" -lt 4 ]\n')
    hook.chmod(0o755)
    monkeypatch.setattr(remote, "STAGE_COMMITS", 2)
    assert record(home.configure(mirror=bare.as_uri())).mirrors[0].behind == 3
    hook.unlink()
    assert record(home).complete


def test_reseed_needs_a_purge_and_a_yes(home, bare):
    home.configure(f'[mirrors.far]\nurl = "{bare.as_uri()}"')
    record(home, {"SOUL.md": "one\n"})
    assert "nothing was purged" in home.json("mirror", "reseed", "--yes", exit=1)["error"]
    with writing(load_config(home.config)) as store:
        rewrite(store.repository, lambda old: NewCommit("reworded\n", old.commit.time, {}))
    asked = home.run("mirror", "reseed")
    assert (asked.returncode, "cannot recall" in asked.stdout) == (1, True)
    assert git(bare, "log", "--format=%s", "main") != "reworded"
    assert home.json("mirror", "reseed", "--yes")["reseeded"] == ["local", "far"]
    assert git(bare, "log", "--format=%s", "main") == git(home.mirror, "log", "--format=%s") == "reworded"


def test_a_quiet_agent_reports_once_a_day_and_a_dead_recorder_shows(home, monkeypatch):
    start = time.time()

    def at(hours):
        monkeypatch.setattr(time, "time", lambda: start + hours * 3600)

    def reports():
        return len(git(home.mirror, "rev-list", "main-receipts", check=False).split())

    def status():
        with read_mirror(str(home.mirror)) as reader:
            return read_status(reader)

    record(home, {"status.json": {"updated_at": iso(start - 60)}})
    with reading(load_config(home.config)) as store:
        assert receipts_due(store) == pytest.approx(start + DAY, abs=60)
    counts = []
    for hours in (1, 25, 26):
        at(hours)
        record(home)
        counts.append(reports())
    assert counts == [0, 1, 1]

    (home.store / "journal.db").unlink()
    record(home, {"status.json": {"updated_at": iso(start)}})
    assert reports() == 1
    at(50)
    record(home)
    assert (status().last_success, status().alerts) == (iso(start + 50 * 3600), [])
    assert json.loads(git(home.mirror, "show", "main-receipts:record/report.json"))["snapshot"] == 1
    at(100)
    assert [alert.kind for alert in status().alerts] == ["overdue"]
    assert [each["key"] for each in home.json("receipts", "--from", home.mirror)["receipts"]] == [
        "/updated_at"
    ]


def would_send(home):
    [plan] = home.json("mirror", "sync", "--dry-run", exit=3)["mirrors"]
    return len(plan["commits"]), plan["tags"], plan["withdrawn_tags"]


@pytest.mark.parametrize("spoil", [dirty, diverged, detached, foreign])
def test_a_dry_run_on_a_blocked_mirror_lists_only_what_it_lacks(home, spoil):
    record(home, {"SOUL.md": "one\n"})
    record(home, {"SOUL.md": "two\n"})
    home.json("good")
    spoil(home)
    assert would_send(home) == (0, [], [])
    home.run("good", "1")
    assert would_send(home) == (1, ["good/box/1"], [])
    home.run("good", "2", "--revoke")
    record(home, {"SOUL.md": "three\n"})
    assert would_send(home) == (3, ["good/box/1"], ["good/box/2"])
