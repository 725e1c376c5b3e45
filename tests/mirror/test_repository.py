import itertools
import os
import random
import shutil
import subprocess
import sys

import pytest

from knowngood_mirror import check, upkeep
from knowngood_mirror.delivery import deliver
from knowngood_mirror.errors import GitError
from knowngood_mirror.repository import PRIVATE, PUBLIC, RECEIPTS, NewCommit, Repository, Stored, blob_id
from knowngood_mirror.tags import Tag, sync_tags
from mirror.helpers import PREFIX, contents, dies_at, git, record, script, target


def test_two_chains(store):
    first = record(store, {"a": b"1", "d/b": b"2"}, {"own": b"3"}, "first\n\nbody\n")
    assert [commit.id for commit in store.log(PRIVATE)] == [first[1]]
    second = record(store, {"a": None, "a/c": Stored(blob_id(b"2"))})
    assert (store.head(PUBLIC), store.head(PRIVATE)) == second
    assert [commit.id for commit in store.log(PUBLIC)] == [first[0], second[0]]
    assert [commit.parents for commit in store.log(second[1])] == [(first[0],), (first[1], second[0])]
    assert [commit.id for commit in store.log(second[1], after=first[1])] == [second[1]]
    assert store.log(first[0])[0].message == "first\n\nbody\n"
    assert store.public_of(second[1]) == second[0]
    assert set(store.files(second[1])) - set(store.files(second[0])) == {"own"}
    assert store.files(second[0], "a") == {"a/c": blob_id(b"2")}
    assert [store.read(second[0], path) for path in ("a/c", "own", "d", "../x")] == [b"2", None, None, None]
    assert store.is_ancestor(first[0], second[0]) and not store.is_ancestor(second[0], first[0])
    with pytest.raises(GitError):
        store.read("1" * 40, "a")


@pytest.mark.parametrize(
    "path", [".git/config", "../x", "/x", "a//b", "a/.gitattributes", "CLAUDE.md", "a\nb"]
)
def test_unsafe_paths_are_refused(store, path):
    with pytest.raises(GitError, match="not safe"):
        record(store, {path: b""})
    assert store.head(PRIVATE) is None


def test_the_callers_git_settings_do_not_matter(tmp_path, throwaway_home, monkeypatch):
    def build(name):
        with Repository.create(tmp_path / name) as store:
            ids = record(store, {"a.md": b"one\ntwo\n"})
            assert deliver(store, target(tmp_path / f"{name}-mirror")).state == "delivered"
            return ids, contents(tmp_path / f"{name}-mirror")

    plain = build("plain")
    other = tmp_path / "other"
    git(tmp_path, "init", "-q", other)
    before = contents(other, skip=None)
    hooks = script(tmp_path / "hooks/reference-transaction", "exit 1").parent
    (throwaway_home / ".config/git").mkdir(parents=True)
    (throwaway_home / ".config/git/attributes").write_text("* text eol=crlf\n")
    (throwaway_home / ".gitconfig").write_text(
        f"[core]\nautocrlf=true\nhooksPath={hooks}\n[commit]\ngpgsign\n"
    )
    for name, place in {"DIR": "", "INDEX_FILE": "index", "OBJECT_DIRECTORY": "objects"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(other / ".git" / place))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    umask = os.umask(0)
    try:
        assert build("odd") == plain
    finally:
        os.umask(umask)
    assert contents(other, skip=None) == before
    assert [path for path in tmp_path.glob("odd*/**/*") if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    ("body", "message"), [(None, "not installed"), ("echo git version 2.30.2", "too old")]
)
def test_git_missing_or_old(tmp_path, monkeypatch, body, message):
    if body:
        script(tmp_path / "bin/git", body)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(GitError, match=message):
        Repository.create(tmp_path / "store")


def test_a_quiet_run_needs_no_gitpython_and_the_store_no_process(store, tmp_path, bare):
    commit, _ = record(store, {"a": b"1"})
    sync_tags(store, PREFIX, {f"{PREFIX}1": Tag(commit, "fine\n", 5)})
    urls = [str(tmp_path / "mirror"), str(bare)]
    assert [deliver(store, target(url)).state for url in urls] == ["delivered"] * 2
    program = f"""
import os, pathlib, sys
from knowngood_mirror import delivery, repository, tags
store = repository.Repository(pathlib.Path({str(store.path)!r}))
path, os.environ["PATH"] = os.environ["PATH"], "/nowhere"
store.recover(), store.tidy()
tags.sync_tags(store, {PREFIX!r}, {{"1": tags.Tag(store.head(repository.PUBLIC), "fine\\n", 5)}})
os.environ["PATH"] = path
print([delivery.deliver(store, delivery.MirrorTarget(url, "main", {PREFIX!r})).behind for url in {urls}])
print("git" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[0, 0]\nFalse\n"


def test_recover_clears_leftovers_and_catches_up(store):
    old, _ = record(store, {"a": b"1"})
    new, _ = record(store, {"a": b"2"})
    git(store.path, "update-ref", PUBLIC, old)
    names = [
        "refs/heads/main.lock",
        "packed-refs.lock",
        "objects/pack/tmp_pack_1",
        "objects/pack/.tmp-1.pack",
    ]
    for name in names:
        (store.path / name).touch()
    store.recover()
    assert store.head(PUBLIC) == new
    assert not any((store.path / name).exists() for name in names)


def test_a_child_that_outlives_its_run_keeps_the_lock(store):
    with store.writing() as writer:
        orphan = writer.start("update-ref", "--stdin")
    with pytest.raises(GitError, match="still writing"), store.git.locked(patience=0):
        pass
    orphan.communicate(b"")
    store.recover()


def test_a_death_at_any_step_leaves_the_old_record_or_the_new(store, tmp_path):
    record(store, {"a": b"old"})
    seen = set()
    for step in itertools.count(1):
        with Repository(shutil.copytree(store.path, tmp_path / str(step))) as copy:
            died = dies_at(step, lambda: record(copy, {"a": b"new"}))
            copy.recover()
            assert copy.public_of(copy.head(PRIVATE)) == copy.head(PUBLIC)
            seen.add(copy.read(PUBLIC, "a"))
            assert check.fsck(copy) == []
        if not died:
            break
    assert seen == {b"old", b"new"}


def test_the_store_and_the_mirror_pack_themselves(store, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "MAX_PACKS", 6)
    noise = random.Random(1)
    lines = [noise.randbytes(50).hex().encode() for _ in range(1000)]
    for index in range(16):
        lines[index] = b"changed"
        record(store, {"manifest": b"\n".join(lines)})
        store.tidy()
        deliver(store, target(tmp_path / "mirror"))
    for repository in (store, Repository(tmp_path / "mirror/.git")):
        assert len(list(repository.path.glob("objects/pack/*.pack"))) < 6
        assert sum(path.stat().st_size for path in repository.path.rglob("*") if path.is_file()) < 6 * 60_000
        assert check.fsck(repository) == []
    assert len(store.log(PRIVATE)) == 16


def test_tags_are_made_exact_and_others_are_left(store):
    commit, _ = record(store, {"a": b"1"})
    git(store.path, "tag", "good/other/1", commit)
    sync_tags(store, PREFIX, {"1": Tag(commit, "one\n", 5), "2": Tag(commit, "two\n", 5)})
    git(store.path, "pack-refs", "--all")
    sync_tags(store, PREFIX, {"2": Tag(commit, "again\n", 6)})
    assert git(store.path, "tag").split() == ["good/box/2", "good/other/1"]
    assert git(store.path, "tag", "-l", "--format=%(subject)", "good/box/2") == "again"
    with pytest.raises(GitError, match="does not allow"):
        sync_tags(store, PREFIX, {"a\nb": Tag(commit, "", 5)})


def test_receipts_are_a_chain_of_their_own(store):
    record(store, {"a": b"1"})
    ids = [store.append_to(RECEIPTS, NewCommit("receipts", time, {"r": b"1"})) for time in (1, 2)]
    assert [commit.id for commit in store.log(RECEIPTS)] == ids


def test_damage_is_found_and_never_read_as_absence(store):
    commit, _ = record(store, {"a": random.Random(1).randbytes(5000)})
    (pack,) = store.path.glob("objects/pack/*.pack")
    pack.chmod(0o600)
    pack.write_bytes(pack.read_bytes()[:500] + bytes(100) + pack.read_bytes()[600:])
    assert check.fsck(store)
    with pytest.raises(GitError):
        store.read(commit, "a")
