"""Kills knowngood just before a write, its own or git's or SQLite's, and checks what the next run finds.

It counts each job's writes, then kills at every one or, with --kills, at a seeded sample. Linux only.
"""

import argparse
import importlib
import json
import os
import random
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

LEAKED = "orchard-lantern-4471"


class Stage:
    """A home in which commands run as forks of this process, which has everything imported already."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.bot = self.home / "bot"
        self.mirror = self.home / ".local/share/knowngood/mirror"
        self.counter = folder / "counter"

    def call(self, *arguments, stdin="", die_at=None, how="all"):
        """The exit code and JSON. With `die_at` the writes are counted, and 0 is no write."""
        from knowngood.cli.main import run

        (self.folder / "in").write_text(stdin)
        sys.stdout.flush()
        child = os.fork()
        if not child:
            for number, (name, flags) in enumerate([("in", os.O_RDONLY), ("out", _NEW), ("errors", _NEW)]):
                os.dup2(os.open(self.folder / name, flags), number)
            os.chdir(self.home)
            os.environ.update(HOME=str(self.home), TMPDIR=str(self.folder))
            if die_at is not None:
                self.counter.write_bytes(struct.pack("3l", 0, die_at, os.getpid()))
                os.environ.update(DIE_COUNTER=str(self.counter), DIE_HOW=how)
            os._exit(run(["--json", *arguments]))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code, json.loads((self.folder / "out").read_text() or "{}") if code >= 0 else {}

    def expect(self, *arguments, codes=(0,), **options):
        code, result = self.call(*arguments, **options)
        assert code in codes, f"`{' '.join(arguments)}` exited {code}: {json.dumps(result)[:600]}"
        return result

    def set_model(self, model, beat):
        (self.bot / "settings.json").write_text(json.dumps({"model": model}))
        (self.bot / "status.json").write_text(json.dumps({"updated_at": time.time(), "ticks": beat}))
        with closing(sqlite3.connect(self.bot / "state.db")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS kv (key TEXT PRIMARY KEY, value TEXT)")
            database.execute("REPLACE INTO kv VALUES ('model', ?)", (model,))

    def models_recorded(self):
        history = self.expect("blame", "bot/settings.json#/model")["history"]
        return [step["new"] for step in reversed(history)]


_NEW = os.O_WRONLY | os.O_CREAT | os.O_TRUNC

# A job is a generator: it sets the stage, yields the command to kill, then checks what follows.


def init(stage):
    yield ["init", "bot"], ""
    stage.expect("init", "bot")
    assert stage.models_recorded() == ["small"]


def snapshot(stage):
    stage.expect("init", "bot")
    stage.set_model("large", 2)
    (stage.bot / "notes.md").unlink()
    yield ["snapshot"], ""
    stage.expect("snapshot")
    assert stage.models_recorded() == ["small", "large"]
    assert "large" in (stage.mirror / "state/bot/settings.json").read_text()
    assert not (stage.mirror / "state/bot/notes.md").exists()


def receipt(stage):
    stage.expect("init", "bot")
    stage.set_model("small", 2)
    yield ["snapshot"], ""
    assert stage.expect("snapshot")["snapshot"] == 1
    assert {each["count"] for each in stage.expect("receipts")["receipts"]} == {1}


def tag(stage):
    stage.expect("init", "bot")
    yield ["good", "1"], ""
    stage.expect("snapshot")
    marked = stage.expect("status")["known_good"] == 1
    assert marked == bool(_git(stage.mirror, "tag"))
    assert stage.expect("good", "1")["tag"] == _git(stage.mirror, "tag")


def push(stage):
    remote = stage.home / "remote.git"
    _git(stage.home, "init", "-q", "--bare", remote)
    # A server's side of a push does not die with us.
    _git(stage.home, "config", "--global", "core.sshCommand", "sh -c 'unset DIE_COUNTER; eval \"$2\"' --")
    _git(stage.home, "config", "--global", "ssh.variant", "simple")
    stage.expect("init", "bot", "--mirror", f"localhost:{remote}")
    stage.set_model("large", 2)
    yield ["good"], ""
    marked = stage.expect("good")
    assert stage.models_recorded() == ["small", "large"]
    assert "large" in _git(remote, "show", f"{marked['tag']}:state/bot/settings.json")


def restore(stage):
    stage.expect("init", "bot")
    stage.set_model("large", 2)
    yield ["restore", "1", "--yes"], ""
    stage.expect("restore", "1", "--yes")
    assert stage.expect("diff", "1", "live")["changes"] == []


def undo(stage):
    stage.expect("init", "bot")
    stage.set_model("large", 2)
    yield ["restore", "1", "--yes"], ""
    stage.expect("restore", "--undo", "--yes", codes=(0, 1, 2))  # there may be nothing to undo
    assert {change["new"] for change in stage.expect("diff", "1", "live")["changes"]} == {"large"}
    assert len(stage.expect("diff", "1", "live")["changes"]) == 2


def checkpoint(stage):
    stage.expect("init", "bot")
    stage.expect("checkpoint", "begin", "--task", "change the model")
    stage.set_model("large", 2)
    yield ["checkpoint", "end", "--done", "changed it"], ""
    stage.expect("checkpoint", "end", "--done", "changed it", codes=(0, 1, 2))  # it may have ended
    stage.expect("snapshot")
    assert [each["task"] for each in stage.expect("checkpoint", "list")["checkpoints"]] == [
        "change the model"
    ]
    assert stage.models_recorded() == ["small", "large"]


def purge(stage):
    (stage.bot / "notes.md").write_text(f"The gate opens with {LEAKED}.\n")
    stage.expect("init", "bot")
    stage.expect("good")
    stage.set_model("large", 2)
    (stage.bot / "notes.md").write_text("The gate is shut.\n")
    stage.expect("snapshot")
    yield ["purge", "--value", "--yes"], LEAKED
    stage.expect("snapshot", codes=(0, 3))
    stage.expect("purge", "--value", "--yes", stdin=LEAKED, codes=(0, 3))
    stage.expect("mirror", "reseed", "--yes")
    assert stage.models_recorded() == ["small", "large"]
    for repository in (stage.home / ".local/state/knowngood/history.git", stage.mirror):
        assert LEAKED not in _git(repository, "cat-file", "--batch-all-objects", "--batch")


def accept(stage):
    stage.expect("init", "bot")
    stage.set_model("large", 2)
    yield ["accept", "bot/settings.json"], ""
    stage.expect("accept", "bot/settings.json")
    assert [each["path"] for each in stage.expect("status")["changes"]] == ["bot/state.db"]
    assert len((stage.mirror / "record/decisions.jsonl").read_text().splitlines()) == 1


def reject(stage):
    stage.expect("init", "bot")
    (stage.bot / "notes.md").write_text("Deploys go through staging.\nOne.\nTwo.\nThree.\n")
    yield ["reject", "bot/notes.md:3", "--why", "wrong", "--yes"], ""
    stage.expect("reject", "bot/notes.md:3", "--why", "wrong", "--yes")
    assert (stage.bot / "notes.md").read_text() == "Deploys go through staging.\nOne.\nThree.\n"
    assert "wrong" in (stage.mirror / "record/decisions.jsonl").read_text()


JOBS = {
    job.__name__: job
    for job in (init, snapshot, receipt, tag, push, restore, undo, checkpoint, purge, accept, reject)
}


def _git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def play(job, die_at, how="all"):
    """One round on a new stage. Gives the number of writes that the command got to."""
    stage = Stage(Path(tempfile.mkdtemp(prefix="knowngood-kills-")))
    try:
        stage.bot.mkdir(parents=True)
        os.environ["HOME"] = str(stage.home)
        (stage.bot / "notes.md").write_text("Deploys go through staging.\n")
        stage.set_model("small", 1)
        steps = job(stage)
        arguments, stdin = next(steps)
        _, result = stage.call(*arguments, stdin=stdin, die_at=die_at, how=how)
        assert "unexpected" not in result.get("error", ""), result["error"]
        writes = struct.unpack("3l", stage.counter.read_bytes())[0]
        if job is not init:
            # A mirror may be behind, and the value that a killed purge was to remove may still be there.
            findings = stage.expect("verify", codes=(0, 3, 4))["findings"]
            assert {each["check"] for each in findings} <= ({"secrets"} if job is purge else set()), findings
        next(steps, None)
        assert {mirror["state"] for mirror in stage.expect("snapshot")["mirrors"]} == {"delivered"}
        stage.expect("verify")
        return writes
    finally:
        shutil.rmtree(stage.folder, ignore_errors=True)


def rerun_preloaded():
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/die_at_write.so"
        source = Path(__file__).with_name("die_at_write.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        environment = {"PATH": os.environ["PATH"], "LD_PRELOAD": library, "HOME": folder, "TMPDIR": folder}
        return subprocess.run([sys.executable, *sys.argv], env=environment).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; all by default")
    parser.add_argument("--kills", type=int, help="at most this many for each job")
    parser.add_argument("--full-disks", type=int, default=0, help="also fill the disk at so many writes")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if "die_at_write" not in os.environ.get("LD_PRELOAD", ""):
        return rerun_preloaded()

    importlib.import_module("warm_up")
    chance, failures = random.Random(options.seed), 0
    print("| job | writes | kills | full disks | failures |\n| --- | --- | --- | --- | --- |")
    for name in options.jobs or JOBS:
        writes, failed = play(JOBS[name], die_at=0), 0
        kills, full_disks = (
            sorted(chance.sample(range(1, writes + 1), min(count, writes)))
            for count in (options.kills or writes, options.full_disks)
        )
        rounds = [(point, chance.choice(["all", "all", "all", "alone"])) for point in kills]
        for point, how in (*rounds, *((point, "full") for point in full_disks)):
            try:
                play(JOBS[name], point, how)
            except AssertionError as error:
                failed += 1
                print(f"{name}, write {point}, {how}: {error!r}", file=sys.stderr)
        print(f"| {name} | {writes} | {len(kills)} | {len(full_disks)} | {failed} |", flush=True)
        failures += failed
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
