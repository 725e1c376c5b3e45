import itertools
import shutil

import pytest

from knowngood_mirror import check
from knowngood_mirror import rewrite as rewriting
from knowngood_mirror.delivery import deliver, reseed
from knowngood_mirror.errors import GitError
from knowngood_mirror.repository import PRIVATE, PUBLIC, RECEIPTS, NewCommit, Repository
from knowngood_mirror.rewrite import rewrite
from knowngood_mirror.tags import Tag, sync_tags
from mirror.helpers import PREFIX, all_objects, contents, dies_at, git, record, target


@pytest.fixture
def commits(store):
    ids = [
        record(store, {"a": b"1", "gone": b"x"}, {"own": b"leaked, and local"}, "first")[0],
        record(store, {"a": b"leaked", "b": b"2", "gone": None}, message="second: leaked")[0],
        record(store, {}, message="third")[0],
        record(store, {"a": b"4"}, message="fourth")[0],
    ]
    store.append_to(RECEIPTS, NewCommit("receipts", 1, {"r": b"leaked"}))
    sync_tags(store, PREFIX, {"1": Tag(ids[0], "fine\n", 1), "2": Tag(ids[1], "leaked\n", 1)})
    return ids


def purge(store):
    def edit(original):
        texts = {path: store.blob(blob) for path, blob in original.files.items()}
        edits = {path: text.replace(b"leaked", b"-") for path, text in texts.items() if b"leaked" in text}
        return NewCommit(original.commit.message.replace("leaked", "-"), original.commit.time, edits)

    return rewrite(store, edit, reword_tag=lambda message: message.replace("leaked", "-"))


def unchanged(original):
    return NewCommit(original.commit.message, original.commit.time, {})


def test_changing_nothing_keeps_every_id(store, commits):
    before = git(store.path, "show-ref")
    rewrite(store, unchanged)
    assert git(store.path, "show-ref") == before


@pytest.mark.parametrize("batch", [0, 1 << 20])
def test_a_value_leaves_every_object(store, commits, monkeypatch, batch):
    monkeypatch.setattr(rewriting, "_BATCH_BYTES", batch)
    new = purge(store)
    assert b"leaked" not in all_objects(store.path)
    assert [store.read(commit.id, "a") for commit in store.log(PUBLIC)] == [b"1", b"-", b"-", b"4"]
    assert [store.public_of(commit.id) for commit in store.log(PRIVATE)] == [new[id] for id in commits]
    assert (store.read(PRIVATE, "own"), store.read(PUBLIC, "own")) == (b"-, and local", None)
    assert git(store.path, "rev-parse", "good/box/2^{}") == new[commits[1]]
    assert check.fsck(store) == []


def test_dropped_commits_take_their_tags_and_later_trees_stand(store, commits):
    trees = [store.files(commit.id) for ref in (PUBLIC, PRIVATE) for commit in store.log(ref)[2:]]
    rewrite(store, lambda original: None if original.commit.id in commits[:2] else unchanged(original))
    assert [store.files(commit.id) for ref in (PUBLIC, PRIVATE) for commit in store.log(ref)] == trees
    assert git(store.path, "tag") == ""
    with pytest.raises(GitError, match="no history"):
        rewrite(store, lambda _: None)
    assert len(store.log(PUBLIC)) == 2


@pytest.mark.parametrize("kind", ["local", "remote"])
def test_a_mirror_is_blocked_until_reseeded(store, commits, bare, tmp_path, kind):
    folder = bare if kind == "remote" else tmp_path / "mirror"
    deliver(store, target(folder))
    purge(store)
    assert "reseed" in deliver(store, target(folder)).hint
    assert reseed(store, target(folder)).head == store.head(PUBLIC)
    assert deliver(store, target(folder)).state == "delivered"
    if kind == "remote":
        git(folder, "gc", "-q", "--prune=now")
    else:
        assert contents(folder) == {"a": b"4", "b": b"2"}
    assert b"leaked" not in all_objects(folder)


def test_a_persons_branch_that_keeps_the_old_history_is_named(store, commits, tmp_path):
    deliver(store, target(tmp_path / "mirror"))
    git(tmp_path / "mirror", "branch", "mine")
    purge(store)
    assert "refs/heads/mine" in reseed(store, target(tmp_path / "mirror")).why


def test_a_death_at_any_step_leaves_the_old_history_or_the_purged_one(store, commits, tmp_path):
    before = git(store.path, "show-ref")
    for step in itertools.count(1, 2):
        with Repository(shutil.copytree(store.path, tmp_path / str(step))) as copy:
            died = dies_at(step, lambda: purge(copy))
            copy.recover()
            assert git(copy.path, "show-ref") == before or b"leaked" not in all_objects(copy.path)
            assert check.fsck(copy) == []
        if not died:
            break
    assert step > 10
