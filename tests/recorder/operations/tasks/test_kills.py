"""A task's end is killed at each of its own writes. The engine's are tested with the engine."""

import itertools
import os
import sys

import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from sessions import Claude, checkpoints, make_repository, outcomes
from support import git

KILLED = 9


def killed_at(count, tasks_folder, action):
    """Whether `action` had that many writes to be killed before."""

    def watch(event, arguments):
        nonlocal count
        writes = event in ("os.rename", "os.remove", "os.rmdir") or (
            event == "open" and arguments[2] & os.O_WRONLY
        )
        if writes and str(arguments[0]).startswith(str(tasks_folder)) and not (count := count - 1):
            os._exit(KILLED)

    if not (child := os.fork()):
        try:
            sys.addaudithook(watch)
            action()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == KILLED


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_nothing_is_lost_or_recorded_twice(home):
    home.write({"settings.json": {"model": "a"}})
    shop = make_repository(home.path / "shop")
    for count in itertools.count(1):
        session = Claude(home, shop, f"s{count}").start()
        session.shell("make", 2, does=(shop / f"{count}.txt").touch)
        was_killed = killed_at(count, home.store / "tasks", session.end)
        # As the agent's own second call, or its death, would.
        session.end()
        take_snapshot(load_config(home.config), Cause())

        [task] = [each for each in checkpoints(home) if each.session == session.name]
        assert (task.state, outcomes(task), task.usage.output) == ("ended", [("make", "failed", 2)], 5)
        assert [each.path for each in task.files] == [f"{count}.txt"]
        assert len(git(home.mirror, "ls-files", "checkpoints").split()) == count
        assert len(checkpoints(home)) == count
        if not was_killed:
            break
    assert count > 8
