"""What the mirror tests share: plain git as a person runs it, and a death at any chosen write."""

import itertools
import os
import subprocess
import sys

from knowngood_mirror.delivery import MirrorTarget
from knowngood_mirror.repository import NewCommit

PREFIX = "good/box/"
WRITES = {"subprocess.Popen", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}


def git(folder, *arguments):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"]
    result = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def record(store, files, local=None, message="a change"):
    public = NewCommit(message, 1_700_000_000, files)
    return store.append(public, NewCommit(message, public.time, {**files, **(local or {})}))


def target(url, branch="main", **options):
    return MirrorTarget(str(url), branch, PREFIX, **{"timeout": 20, **options})


def all_objects(folder):
    command = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def contents(folder, skip=".git"):
    paths = (path for path in folder.rglob("*") if path.is_file() and skip not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def dies_at(step, action):
    """Run `action` in a child that dies just before its `step`th write or process. False if it finished."""
    if (child := os.fork()) == 0:
        steps = itertools.count(1)
        sys.addaudithook(lambda event, _: event in WRITES and next(steps) == step and os._exit(9))
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9
