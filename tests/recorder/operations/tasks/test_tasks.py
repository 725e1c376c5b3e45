import os

import pytest

from knowngood.capture.tasks.compact import program, recorded_checkpoints
from knowngood.config.load import load_config
from knowngood.model.checkpoint import Claims
from knowngood.model.errors import UsageError
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.operations.tasks import manual
from knowngood.queries.reader import open_reader
from knowngood.queries.tasks.catalog import Catalog
from knowngood.store.history import StoreHistory
from knowngood.store.index import Index
from knowngood_mirror.repository import PUBLIC, Repository
from sessions import checkpoints, commit_all, commit_count, make_repository, outcomes, replace_in
from support import git, write


@pytest.fixture
def shop(home, monkeypatch):
    home.write({"settings.json": {"model": "a"}})
    monkeypatch.chdir(make_repository(home.path / "shop"))
    return home.path / "shop"


@pytest.fixture
def config(home, shop):
    return load_config(home.config)


def run(config, script):
    return manual.run(lambda: config, ["sh", "-c", script], text="job", timeout=None, on_error=_raise)


def _raise(error):
    raise error


@pytest.mark.parametrize(
    ("steps", "flag"),
    [
        (["edit", "pass"], None),
        (["edit", "fail", "pass"], None),
        (["edit", "pass", "commit"], None),
        (["edit", "pass", "fail"], "the last check failed"),
        (["pass", "edit"], "before the last edit"),
        (["edit"], "no check ran"),
    ],
)
def test_claims_are_held_against_the_checks(config, shop, steps, flag):
    task = manual.begin(config, "round totals")
    for step in steps:
        if step == "edit":
            write(shop / "a.txt", "a\n")
        elif step == "commit":
            commit_all(shop, "Add a")
        else:
            os.environ["CODE"] = str(int(step == "fail"))
            manual.check(task, ["sh", "-c", "exit $CODE"])
    flags = manual.end(config, task, Claims(done=["rounded"])).flags
    assert [flag in each for each in flags] == ([True] if flag else [])


def test_a_job_that_ends_as_before_and_changes_nothing_is_activity(home, config):
    commits = []
    for code in (0, 0, 0, 1, 1, 0):
        write(home.path / "code", str(code))
        run(config, "exit $(cat ../code)")
        commits.append(commit_count(home))
    assert [count - commits[0] for count in commits] == [0, 0, 0, 1, 1, 2]
    assert [task.activity for task in checkpoints(home)] == [False] * 3


def test_an_empty_task_never_displaces_a_real_one(config):
    run(config, "echo a > a.txt")
    manual.end(config, manual.begin(config, "nothing"), Claims())
    with open_reader(config) as reader:
        assert [each.task for each in recorded_checkpoints(reader.history)][:1] == ["job"]
        assert Catalog(reader.history, config).latest(real=True).task == "job"


def test_a_task_that_was_never_ended_is_interrupted_by_the_next(home, config):
    manual.check(manual.begin(config, "first"), ["true"])
    manual.begin(config, "second")
    assert [(task.task, task.state) for task in checkpoints(home)] == [
        ("first", "interrupted"),
        ("second", "open"),
    ]


def test_a_commit_is_found_after_it_is_rewritten(home, config, shop):
    def found():
        with open_reader(config) as reader:
            return Catalog(reader.history, config).find("HEAD", shop).task

    git(shop, "switch", "-qc", "work")
    task = manual.begin(config, "round totals")
    replace_in(shop / "cart.py", "line 10\n", "rounded\n")
    commit_all(shop, "Round")
    manual.end(config, task, Claims())
    git(shop, "switch", "-q", "main")
    write(shop / "other.txt", "other\n")
    commit_all(shop, "Other work")
    with pytest.raises(UsageError):
        found()
    git(shop, "rebase", "-q", "main", "work")
    assert found() == "round totals"
    replace_in(shop / "cart.py", "rounded", "rounded to cents")
    commit_all(shop, "Reworded", "--amend")
    assert found() == "round totals"


def test_a_mirror_alone_gives_the_compact_records(home, config):
    run(config, "echo a > a.txt")
    with Repository(home.mirror / ".git") as repository:
        task = Catalog(StoreHistory(repository, Index.in_memory(), None, PUBLIC), None).latest()
    assert (task.task, outcomes(task)) == ("job", [("sh", "passed", 0)])


def test_details_expire_and_the_compact_record_stays(home, config):
    run(config, "echo private-word > a.txt")
    for path in (home.store / "tasks/details").iterdir():
        os.utime(path, (0, 0))
    take_snapshot(config, Cause())
    assert home.leaks("private-word") == []
    assert outcomes(checkpoints(home)[0]) == [("sh", "passed", 0)]
    [refusal] = home.json("checkpoint", "undo", "--yes", exit=3)["problems"]
    assert "expired" in refusal["error"] and "git -C" in refusal["hint"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/git push origin", "git"),
        ("A='x y' B=2 ./deploy.sh now", "deploy.sh"),
        ("cd /srv/private && make", "make"),
        ("cd private\nmake", "make"),
        ("# a private remark\nls", "ls"),
        ("X=`cat private` run", "shell"),
        ("'unclosed private", "shell"),
    ],
)
def test_a_programs_name_holds_no_argument(command, name):
    assert program(command) == name
