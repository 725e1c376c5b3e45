"""How long `fleet` takes over many hosts, and `--from` over a long history. Usage: fleet.py [HOSTS]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from knowngood.config.load import load_config
from knowngood.config.model import Config
from knowngood.model import jsontext
from knowngood.model.clock import timestamp
from knowngood.model.records import Receipt
from knowngood.operations.record import take_snapshot
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good
from knowngood.store import tree
from knowngood.store.store import writing
from knowngood_mirror.importer import Importer, NewCommit
from knowngood_mirror.repository import PUBLIC, Repository

COMMAND = str(Path(sys.executable).with_name("knowngood"))
SKILLS = 20
# One host in so many has its approvals turned off.
RISKY_EVERY = 50
SNAPSHOTS = 10_000
RECEIPTS_EACH = 10


def record(config: Config, number: int, mode: str, memory: str) -> None:
    folder = config.sources[0].path
    settings = {"approvals": {"mode": mode}, "api_key": os.urandom(16).hex(), "updated_at": timestamp()}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "MEMORY.md").write_text(f"Host {number}: {memory}\n")
    take_snapshot(config, Cause())


def add_host(home: Path, remote: Path, number: int) -> None:
    """Two snapshots, the first known good."""
    folder, name = home / f"host-{number}", f"host-{number:03}"
    (folder / "bot/skills").mkdir(parents=True)
    for skill in range(SKILLS):
        (folder / f"bot/skills/{skill}.md").write_text(f"How to do job {skill}.\n" * 50)
    (folder / "config.toml").write_text(
        f'name = "{name}"\nstore = "store"\n[sources.bot]\npath = "bot"\n'
        f'[mirrors.all]\nurl = "{remote}"\nbranch = "hosts/{name}"\n'
    )
    config = load_config(folder / "config.toml")
    record(config, number, "manual", "nothing yet")
    with writing(config) as store:
        mark_good(store, 1, by="benchmark", why="")
    record(config, number, "manual" if number % RISKY_EVERY else "off", "learned something")


def lengthen(repository: Repository) -> None:
    """Copies of the last snapshot, each with a time and receipts of its own."""
    parent = repository.head(PUBLIC) or ""
    heading = json.loads(repository.read(parent, tree.SNAPSHOT) or b"")
    importer = Importer()
    for number in range(heading["snapshot"] + 1, SNAPSHOTS + 1):
        seconds = int(time.time()) - 600 * (SNAPSHOTS - number)
        first, last = timestamp(seconds - 500), timestamp(seconds)
        receipts = (
            Receipt("bot/a.json", "a.json", f"/at{each}", "noise", "clock", "moved", first, last, first, last)
            for each in range(RECEIPTS_EACH)
        )
        files = {
            tree.SNAPSHOT: jsontext.dump_document(heading | {"snapshot": number, "time": last}),
            tree.RECEIPTS: jsontext.dump_lines(receipt.to_json() for receipt in receipts),
        }
        parent = importer.commit(NewCommit("snapshot\n", seconds, files), [parent])
    with repository.writing() as git:
        git.run("update-ref", PUBLIC, importer.write(git)[parent])


def timed(label: str, *arguments: str) -> jsontext.Json:
    start, before = time.perf_counter(), os.times()
    output = subprocess.run([COMMAND, "--json", *arguments], capture_output=True, check=True).stdout
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{label}: {time.perf_counter() - start:.1f} s, {cpu:.1f} s of CPU")
    return dict(json.loads(output))


def main(home: Path, hosts: int) -> None:
    remote = home / "all.git"
    Repository.create(remote)
    for number in range(hosts):
        add_host(home, remote, number)
    fleet = timed(f"fleet, {hosts} hosts", "fleet", remote.as_uri())
    risky = sum(host["risk"] == "high" for host in fleet["hosts"])
    print(f"  {len(fleet['hosts'])} hosts, {risky} at high risk, {len(fleet['differences'])} differing keys")
    timed("status --from, one of them", "status", "--from", f"{remote.as_uri()}#hosts/host-000")

    with Repository(home / "host-0/store/history.git") as repository:
        lengthen(repository)
        timed(f"status --from, {SNAPSHOTS:,} snapshots", "status", "--from", str(repository.path))


if __name__ == "__main__":
    os.umask(0o077)
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["HOME"] = temporary
        main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 200)
