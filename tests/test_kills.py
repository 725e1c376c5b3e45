"""A few seeded rounds of benchmarks/kills.py, which can also try every write."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "benchmarks/kills.py"
JOBS = [
    "init",
    "snapshot",
    "receipt",
    "tag",
    "push",
    "restore",
    "undo",
    "checkpoint",
    "purge",
    "accept",
    "reject",
]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler")
@pytest.mark.parametrize("jobs", [JOBS[:6], JOBS[6:]], ids=["recording", "changing"])
def test_the_next_run_needs_no_help(jobs):
    command = [sys.executable, SCRIPT, *jobs, "--kills", "2", "--full-disks", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines()[2:]]
    assert [(job, *counts) for job, _, *counts in rows] == [(job, "2", "2", "0") for job in jobs]
