import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from in_process import answer, ask, record
from knowngood.cli.main import COMMANDS_BY_JOB
from support import COMMAND


@pytest.fixture
def drifted(home):
    lines = [f"Règle {n} of many.\n" for n in range(4000)]
    record(home, {"AGENTS.md": "Ask.\n", "a.json": {"model": "a"}})
    record(home, {"AGENTS.md": "".join(lines), "a.json": {"model": "é\x1b[31m"}})
    return home


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "LINES": "24", "COLUMNS": "80"} | env
    with subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, env=env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    return shown.decode()


def test_colour_is_for_terminals_that_want_it(drifted):
    assert "\x1b[1m" in on_a_terminal("status")
    assert "\x1b" not in on_a_terminal("status", NO_COLOR="1")
    assert "\x1b" not in ask("status")


def test_only_long_output_is_paged(drifted):
    pager = "sed s/^/paged:/"
    assert on_a_terminal("diff", PAGER=pager).count("paged:") > 4000
    assert "paged:" not in on_a_terminal("log", PAGER=pager)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly_and_keeps_the_exit_code(drifted, options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "diff", "--check", *options], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 4)


def test_an_ascii_locale(drifted):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = drifted.run("status", env=plain)
    assert (done.returncode, done.stdout.isascii()) == (0, True)
    assert "model a > \\xe9" in done.stdout
    assert (
        json.loads(drifted.run("show", "2", "bot/a.json#/model", "--json", env=plain).stdout)["value"][0]
        == "é"
    )


def test_completion_offers_revs_and_addresses(drifted):
    def offered(typed):
        env = {
            "_KNOWNGOOD_COMPLETE": "bash_complete",
            "COMP_WORDS": typed,
            "COMP_CWORD": str(typed.count(" ")),
        }
        done = drifted.run(env=env)
        return [row.partition(",")[2] for row in done.stdout.split()] + done.stderr.split()

    assert offered("knowngood bla") == ["blame"]
    assert offered("knowngood show l") == ["last", "live"]
    assert offered("knowngood blame bot/a") == ["bot/a.json"]
    assert offered("knowngood --config /no/such/file blame bot") == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("stauts", "status"), ("revert", "restore"), ("xyzzy", "--help")]
)
def test_the_nearest_command_is_suggested(typed, meant):
    assert answer(typed, exit=2)["hint"].endswith(f"knowngood {meant}")


def test_help_is_grouped_by_job():
    overview = ask("--help")
    for job, names in COMMANDS_BY_JOB.items():
        assert f"\n{job}:\n  {names[0]} " in overview
