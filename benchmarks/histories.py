"""Long histories and large fleets, made from the commits of real snapshots."""

import json
import os
import time

from measure import KNOWNGOOD

from knowngood.model import jsontext
from knowngood.model.clock import timestamp
from knowngood.model.records import Mark, Receipt
from knowngood.store import tree
from knowngood_mirror.importer import Importer, NewCommit, Stored
from knowngood_mirror.repository import Repository

SKILLS = 20
RECEIPTS_EACH = 10
MODEL = "refs/heads/model"


def record_model_host(place):
    """Gives a bare repository whose branch `model` has two real snapshots, the first known good."""
    remote = place.home / "all.git"
    place.run("git", "init", "-q", "--bare", remote)
    place.config.write_text(
        f'name = "model"\n[sources.bot]\npath = "~/bot"\n[mirrors.all]\nurl = "{remote}"\nbranch = "model"\n'
    )
    (place.source / "skills").mkdir()
    for skill in range(SKILLS):
        (place.source / f"skills/{skill}.md").write_text(f"How to do job {skill}.\n" * 50)
    for mode in ("manual", "off"):
        settings = {"approvals": {"mode": mode}, "api_key": os.urandom(16).hex(), "updated_at": timestamp()}
        (place.source / "settings.json").write_text(json.dumps(settings))
        (place.source / "MEMORY.md").write_text(f"Approvals are {mode}.\n")
        place.snapshot("recorded")
        if mode == "manual":
            place.run(KNOWNGOOD, "good")
    return remote


def add_hosts(remote, numbers):
    """Each has the model's commits, with a name and a memory of its own."""
    with Repository(remote) as repository:
        commits = [(commit, repository.files(commit.id)) for commit in repository.log(MODEL)]
        identity, importer, tips = json.loads(repository.read(MODEL, tree.IDENTITY)), Importer(), {}
        for number in numbers:
            name, parents = f"host-{number:04}", []
            for commit, files in commits:
                memory = repository.blob(files["state/bot/MEMORY.md"]) + f"I am {name}.\n".encode()
                own = {
                    tree.IDENTITY: jsontext.dump_document(identity | {"name": name, "id": f"{number:016x}"}),
                    "state/bot/MEMORY.md": memory,
                }
                files = {path: Stored(blob) for path, blob in files.items()} | own
                parents = [importer.commit(NewCommit(commit.message, commit.time, files), parents)]
            tips[f"refs/heads/hosts/{name}"] = parents[0]
        _write(repository, importer, tips)


def lengthen(remote, branch, count):
    """Adds copies of its last snapshot, each with the same changes, and a time and receipts of its own."""
    with Repository(remote) as repository:
        ref, importer = f"refs/heads/{branch}", Importer()
        parent = repository.head(ref)
        heading = json.loads(repository.read(parent, tree.SNAPSHOT))
        for step in range(1, count + 1):
            seconds = int(time.time()) - 600 * (count - step)
            first, last = timestamp(seconds - 500), timestamp(seconds)
            receipts = (
                Receipt(
                    "bot/a.json", "a.json", f"/at{each}", "noise", "clock", "moved", first, last, first, last
                )
                for each in range(RECEIPTS_EACH)
            )
            own = {"snapshot": heading["snapshot"] + step, "time": last}
            files = {
                tree.SNAPSHOT: jsontext.dump_document(heading | own),
                tree.RECEIPTS: jsontext.dump_lines(receipt.to_json() for receipt in receipts),
            }
            parent = importer.commit(NewCommit("snapshot\n", seconds, files), [parent])
        _write(repository, importer, {ref: parent})


def mark_good(remote, branch):
    """Adds a known-good point at its last snapshot."""
    with Repository(remote) as repository:
        ref, importer = f"refs/heads/{branch}", Importer()
        parent = repository.head(ref)
        number = json.loads(repository.read(parent, tree.SNAPSHOT))["snapshot"]
        mark = Mark(number, f"good/{branch}/{number}", timestamp(), "operator", "")
        marks = repository.read(parent, tree.MARKS) + jsontext.dump_lines([mark.to_json()])
        commit = NewCommit("known good\n", int(time.time()), {tree.MARKS: marks})
        _write(repository, importer, {ref: importer.commit(commit, [parent])})


def _write(repository, importer, tips):
    with repository.writing() as git:
        ids = importer.write(git)
        updates = "".join(f"update {ref} {ids[mark]}\n" for ref, mark in tips.items())
        git.run("update-ref", "--stdin", feed=updates.encode())
