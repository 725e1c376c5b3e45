import time

import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.store.deliver import deliver_all
from knowngood.store.store import writing
from support import git, iso, write

TOKEN = "gh" + "p_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1fL5"


@pytest.fixture
def shared(home):
    git(home.path, "init", "-q", "--bare", "all.git")
    return home.path / "all.git"


def report(shared, name, files, branch=None):
    folder = shared.parent / name
    for file, content in files.items():
        write(folder / "bot" / file, content)
    mirror = f'[mirrors.all]\nurl = "{shared}"\nbranch = "{branch or f"hosts/{name}"}"\n'
    write(folder / "config.toml", f'name = "{name}"\nstore = "store"\n{mirror}[sources.bot]\npath = "bot"\n')
    (folder / "config.toml").chmod(0o600)
    config = load_config(folder / "config.toml")
    return config, take_snapshot(config, Cause())


def files(number, mode="manual", advice="Be kind."):
    beat = iso(time.time() - 1000 * (number % 3))
    settings = {"approvals": {"mode": mode}, "token": TOKEN, "updated_at": beat, "machine": f"m{number}"}
    return {
        "settings.json": settings,
        "AGENTS.md": f"Last updated: {beat}\n\nRules\n\n{advice}\n",
        "MEMORY.md": f"I am number {number}.\n",
    }


def test_hosts_their_drift_and_where_they_differ(home, shared):
    config, _ = report(shared, "a", files(1))
    with writing(config) as store:
        mark_good(store, 1, by="test", why="")
        deliver_all(config, store)
    report(shared, "a", files(1, mode="off"))
    report(shared, "b", files(2, advice="Be quick."))
    report(shared, "c", files(3))
    report(shared, "d", files(4) | {"CLAUDE.md": "Only here.\n"})
    home.config.unlink()

    fleet = home.json("fleet", shared)
    hosts = [(host["name"], host["snapshot"], host["known_good"], host["risk"]) for host in fleet["hosts"]]
    assert hosts == [("a", 2, 1, "high"), ("b", 1, None, None), ("c", 1, None, None), ("d", 1, None, None)]
    found = [(each["branches"], each["key"], each["value"], each["usual"]) for each in fleet["differences"]]
    assert found[0] == (["hosts/a"], "/approvals/mode", "off", "manual")
    assert fleet["differences"][0]["risk"] == "high"
    assert sorted(found[1:]) == [
        (["hosts/b"], "", "Be quick.", "Be kind."),
        (["hosts/d"], "", "Only here.\n", None),
    ]
    assert "b, c, d: manual" in home.run("fleet", shared).stdout


def test_a_bad_branch_does_not_spoil_the_rest(home, shared):
    report(shared, "a", files(1))
    git(home.path, "clone", "-q", "-b", "hosts/a", shared, "clone")
    write(home.path / "clone/record/manifest.jsonl", "{")
    write(home.path / "clone/record/format.json", {"format": 2})
    git(home.path / "clone", "commit", "-qam", "newer")
    git(home.path / "clone", "push", "origin", "HEAD:hosts/new")
    fleet = home.json("fleet", shared, exit=3)
    assert [host["name"] for host in fleet["hosts"]] == ["a"]
    assert [(each["path"], "format 2" in each["error"]) for each in fleet["problems"]] == [
        ("hosts/new", True)
    ]


def test_two_hosts_on_one_branch_are_told_and_shared_gives_each_its_own(home, shared):
    report(shared, "a", files(1), branch="main")
    _, second = report(shared, "b", files(2), branch="main")
    assert "two stores claim the branch main" in second.mirrors[0].why

    home.write(files(3))
    home.json("init", "--mirror", shared, "--shared")
    assert git(shared, "branch", "--format=%(refname:short)").split() == ["hosts/box", "main"]


def test_a_failing_check_is_drift(home, shared):
    config, _ = report(shared, "a", files(1))
    with config.path.open("a") as file:
        file.write('[known_good]\nchecks = [{ name = "smoke", run = ["false"] }]\n')
    take_snapshot(load_config(config.path), Cause())
    [host] = home.json("fleet", shared)["hosts"]
    assert [(change["key"], change["new"]) for change in host["changes"]] == [("/smoke", "failed")]
    status = home.json("status", "--check", "--from", shared, exit=4)
    assert (status["alerts"][0]["subject"], status["reverted"]) == ("smoke", [])
