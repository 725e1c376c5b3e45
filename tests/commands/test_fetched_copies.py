"""A mirror that was read before is only caught up with, and gives the answers of a fresh fetch."""

import os
import shutil
import time

import pytest

from in_process import answer, ask, record
from knowngood.queries import mirrors
from knowngood.store import mirror_history
from support import every_byte, git, iso

PRIVATE = "my-private-words"


@pytest.fixture
def copies(home, monkeypatch):
    for module in (mirrors, mirror_history):
        monkeypatch.setattr(module, "SHORT_HISTORY", 1)
    grow(home, 0, {"gone.md": f"{PRIVATE}\n"})
    grow(home, 1, {"gone.md": None})
    grow(home, 2)
    return home.path / ".cache/knowngood/fetched"


def grow(home, step, files=None):
    beat = iso(time.time() - 600 + 10 * step)
    record(home, {"a.json": {"colour": f"shade {step}", "updated_at": beat}} | (files or {}))


def answers(home):
    return [answer(*words, "--from", home.mirror) for words in (["status"], ["log"], ["diff", "2"])]


def packs(copies):
    return {path.name for path in copies.glob("*/objects/pack/*.pack")}


def test_a_second_read_fetches_and_reads_only_what_is_new(home, copies, monkeypatch):
    answers(home)
    before = packs(copies)
    grow(home, 3)
    read, record_at = [], mirror_history.MirrorIndex._record
    monkeypatch.setattr(
        mirror_history.MirrorIndex, "_record", lambda index, at: (read.append(at), record_at(index, at))[1]
    )
    warm = answers(home)
    assert read == [3] and before < packs(copies)
    assert warm[0]["receipts"][0]["count"] == 3
    shutil.rmtree(copies)
    assert answers(home) == warm
    assert not copies.stat().st_mode & 0o077


def test_a_short_history_is_not_kept(home):
    grow(home, 0)
    ask("status", "--from", home.mirror)
    assert not (home.path / ".cache").exists()


def test_a_purge_removes_the_copies_here_and_the_next_read_those_elsewhere(home, copies):
    def held():
        return any(PRIVATE in git(each, "log", "--all", "--reflog", "-p") for each in copies.iterdir())

    ask("status", "--from", home.mirror)
    assert held()
    elsewhere = shutil.copytree(copies, home.path / "elsewhere")
    ask("purge", "bot/gone.md", "--yes", exit=(0, 3))
    assert not copies.exists()
    elsewhere.rename(copies)
    old_packs = packs(copies)
    ask("mirror", "reseed", "--yes", exit=(0, 3))
    ask("status", "--from", home.mirror)
    assert packs(copies).isdisjoint(old_packs) and not held()
    assert PRIVATE.encode() not in every_byte(copies)


def test_fleet_drops_its_copy_with_a_deleted_branch(home, copies):
    remote = home.path / "all.git"
    git(home.path, "clone", "-q", "--bare", home.mirror, remote)
    git(remote, "branch", "other", "main~1")
    assert len(answer("fleet", remote, exit=3)["hosts"]) == 2
    before = packs(copies)
    answer("fleet", remote, exit=3)
    assert packs(copies) == before
    [copy] = copies.iterdir()
    (copy / "witness").touch()
    git(remote, "branch", "-D", "other")
    assert len(answer("fleet", remote)["hosts"]) == 1
    assert not list(copies.glob("*/witness"))


@pytest.mark.parametrize("damaged", ["objects/pack/*.idx", "knowngood-index-*", "HEAD"])
def test_a_damaged_copy_is_made_again(home, copies, damaged):
    before = answers(home)
    [file] = copies.glob(f"*/{damaged}")
    file.unlink()
    file.write_bytes(b"junk")
    assert answers(home) == before


def test_a_copy_that_nobody_reads_expires(home, copies):
    ask("fleet", home.mirror)
    [old] = copies.iterdir()
    os.utime(old, (0, 0))
    ask("status", "--from", home.mirror)
    assert not old.exists()
