"""Importing is most of what a short run costs, so the frequent ones must not load what they do not use."""

import subprocess
import sys

import pytest

NEVER = {"git", "jsonschema", "apprise", "tomlkit", "jinja2", "watchdog", "apscheduler"}
ENGINE = {"click", "msgspec", "knowngood.capture.observe", "knowngood_mirror.git"}
COMPARING = {"deepdiff", "markdown_it", "knowngood_filters.risk.assess"}


@pytest.fixture
def recorded(home):
    home.configure('[known_good]\nchecks = [{ name = "up", run = ["true"] }]\n[notify]\ncommand = ["true"]')
    home.snapshot({"SOUL.md": "Be kind.\n", "a.json": {"model": "small"}}, mtime=1e9)
    return home


def imported(home, *arguments):
    done = home.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_an_idle_run_loads_no_engine(recorded):
    recorded.run("snapshot", "--trigger", "schedule")
    loaded = imported(recorded, "snapshot", "--trigger", "schedule")
    assert "knowngood.store.run_log" in loaded
    assert not loaded & {*NEVER, *ENGINE, "pathlib", "dataclasses"}


def test_a_full_run_that_finds_nothing_loads_no_judge(recorded):
    loaded = imported(recorded, "snapshot", "--json", "--reason", "in full")
    assert "knowngood.operations.snapshot.checks" in loaded
    assert not loaded & {*NEVER, *COMPARING, "rich", "knowngood.queries.handoff.page"}


def test_a_recorded_change_is_not_judged_again_by_status(recorded):
    recorded.write({"SOUL.md": "Be kind.\nBe brief.\n"})
    loaded = imported(recorded, "snapshot", "--json")
    assert "markdown_it" in loaded
    assert not loaded & {*NEVER, "deepdiff", "rich"}
    assert not imported(recorded, "status") & {*NEVER, *COMPARING}


def test_dataclasses_behave_as_usual_when_their_methods_are_deferred():
    script = """
from knowngood.cli.fast_path import defer_dataclass_methods
defer_dataclass_methods()
from knowngood.model.records import Problem
from knowngood.queries.reader import Revision
one = Problem("a", "b", hint="c")
print(one, len({one, Problem("a", "b", "c"), Problem("a", "b", "d")}), Revision(1) < Revision(2))
one.path = "z"
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "Problem(path='a', error='b', hint='c') 2 True\n"
    assert "FrozenInstanceError" in done.stderr
