"""Runs whole processes in a throwaway home, and measures them with their children."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KNOWNGOOD = str(Path(sys.executable).with_name("knowngood"))
RESTIC_TRIES = [Path(sys.prefix, "restic", str(number)) for number in range(5)]

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURER = """
import ctypes, os, resource, subprocess, sys, time
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER: what a hook leaves running counts too
began = time.perf_counter()
code = subprocess.call(sys.argv[1:])
waited = time.perf_counter() - began
try:
    while os.wait():
        pass
except ChildProcessError:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
kilobytes = usage.ru_maxrss // (1024 if sys.platform == "darwin" else 1)
print("\\n", usage.ru_utime + usage.ru_stime, kilobytes, waited, file=sys.stderr)
sys.exit(code)
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    megabytes: float
    # By the clock, until the process itself ended.
    waited: float = 0
    output: str = ""


def median(costs):
    costs = list(costs)
    cpu, waited = (statistics.median(getattr(cost, name) for cost in costs) for name in ("cpu", "waited"))
    return Cost(cpu, max(cost.megabytes for cost in costs), waited)


class Bench:
    def __init__(self, home: Path):
        self.home = home
        self.source = home / "bot"
        self.config = home / ".config/knowngood/config.toml"
        self.store = home / ".local/state/knowngood"
        self.environment = {"HOME": str(home), "PATH": os.environ["PATH"], "RESTIC_PASSWORD": "benchmark"}
        self.source.mkdir()
        self.configure()

    def configure(self, extra=""):
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.config.write_text(f'[mirrors.local]\nurl = "~/mirror"\n[sources.bot]\npath = "~/bot"\n{extra}\n')
        self.config.chmod(0o600)

    def forget(self, *others):
        """Removes the store, the mirror and these folders, so that the next run is a first one."""
        for folder in (self.store, "mirror", *others):
            shutil.rmtree(self.home / folder, ignore_errors=True)

    def new_restic(self):
        """An empty repository in `restic`, with the costliest of a few keys that are made once.

        restic fits its key's cost to the time that it gets, so a busy moment gives a cheap one.
        """
        if not shutil.which("restic"):
            raise SystemExit("This part needs restic on PATH.")
        for folder in (each for each in RESTIC_TRIES if not each.exists()):
            self.run("restic", "init", "-r", folder)
        for folder in ("restic", ".cache"):
            shutil.rmtree(self.home / folder, ignore_errors=True)
        shutil.copytree(max(RESTIC_TRIES, key=_key_passes), self.home / "restic")

    def about_restic(self):
        version = self.run("restic", "version").output.split(" compiled")[0]
        return f"{version}, with a key of {_key_passes(self.home / 'restic')} scrypt passes"

    def run(self, *command, stdin="") -> Cost:
        time.sleep(0.05)  # lets the last write leave the file system's current clock tick
        done = subprocess.run(
            [sys.executable, "-S", "-c", _MEASURER, *map(str, command)],
            env=self.environment,
            cwd=self.home,
            input=stdin,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout[-500:]}{done.stderr[-2000:]}")
        cpu, kilobytes, waited = done.stderr.split()[-3:]
        return Cost(float(cpu), int(kilobytes) / 1000, float(waited), done.stdout)

    def snapshot(self, expected: str) -> Cost:
        """A run that ends another way would be a figure for something else."""
        cost = self.run(KNOWNGOOD, "--json", "snapshot")
        if (outcome := json.loads(cost.output)["outcome"]) != expected:
            raise SystemExit(f"expected {expected}, got {outcome}: {cost.output[:1500]}")
        return cost


def _key_passes(repository: Path) -> int:
    [key] = (repository / "keys").iterdir()
    return json.loads(key.read_text())["p"]


@contextmanager
def bench():
    with tempfile.TemporaryDirectory(prefix="knowngood-bench-") as folder:
        yield Bench(Path(folder).resolve())


def table(heading, rows):
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
