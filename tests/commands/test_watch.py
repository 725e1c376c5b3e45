import json
import signal
import subprocess

import pytest

from knowngood.config.validation import schema_errors
from support import COMMAND


@pytest.fixture
def watch(home):
    started = []

    def start(*options):
        home.write({"settings.json": {"model": "a"}})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([*COMMAND, "watch", *options], text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_line_for_each_snapshot_and_a_clean_stop(home, watch, stop):
    process = watch()
    assert "Snapshot 1" in process.stdout.readline()
    home.write({"settings.json": {"model": "b"}})
    assert "Snapshot 2: bot: model a → b" in process.stdout.readline()
    process.send_signal(stop)
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (0, "") and "It recorded 2 snapshots" in errors
    assert json.loads((home.mirror / "record/snapshot.json").read_text())["trigger"] == "watch"


def test_with_json_stdout_is_one_object(watch):
    process = watch("--json")
    assert "Watching bot" in process.stderr.readline()
    assert "Snapshot 1" in process.stderr.readline()
    process.terminate()
    totals = json.loads(process.communicate(timeout=30)[0])
    assert totals == {"runs": 1, "recorded": 1, "failed": 0, "snapshot": 1}
    assert schema_errors("output#/$defs/watch", totals) == []


def test_it_does_not_start_with_a_bad_config(home):
    home.config.write_text("broken [")
    assert "not valid TOML" in home.json("watch", exit=2)["error"]
