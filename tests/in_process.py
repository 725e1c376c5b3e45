"""Runs the command inside the test's own process, for tests that ask many questions of one record."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from knowngood.cli.main import run


def ask(*arguments, exit=0):
    """What the command prints, once its exit code is as expected."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = run([*map(str, arguments)])
    assert code in (exit if isinstance(exit, tuple) else (exit,)), out.getvalue() + err.getvalue()
    return out.getvalue()


def answer(*arguments, exit=0):
    return json.loads(ask("--json", *arguments, exit=exit))


def record(home, *steps, mtime=None):
    """One snapshot after each set of files."""
    for files in steps or [{}]:
        home.write(files, mtime)
        ask("snapshot")
