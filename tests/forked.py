"""Runs the command in a real process of its own, forked from one that has already run the program.

Starting up is most of what a short command costs, so the tests share it.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

# Fixed before a test points TMPDIR at a folder that it searches for leaks.
_SCRATCH = tempfile.gettempdir()
_TESTS = Path(__file__).parent


@cache
def _forks():
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["pytest", "warm_up", "forked"])
    # The server takes no search path from us, and passes over a module that it can't find.
    folders = (_TESTS, _TESTS.with_name("benchmarks"))
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(map(str, folders)), TMPDIR=_SCRATCH):
        forkserver.ensure_running()
    return forks


def run_forked(arguments, *, cwd, env, stdin, timeout):
    with tempfile.TemporaryDirectory(dir=_SCRATCH) as folder:
        streams = [os.path.join(folder, name) for name in ("in", "out", "err")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            with open(path, "w") as file:
                file.write(text)
        process = _forks().Process(target=_main, args=(arguments, str(cwd), env, streams))
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *map(_text, streams[1:]))


def _text(path):
    with open(path, errors="replace") as file:
        return file.read()


def _main(arguments, cwd, env, streams):
    from knowngood.__main__ import main

    for descriptor, (name, path) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY), descriptor)
        setattr(sys, name, open(descriptor, "w" if descriptor else "r", closefd=False))  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    tempfile.tempdir = None
    sys.argv = ["knowngood", *arguments]
    main()
