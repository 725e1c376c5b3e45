import os

import pytest

from knowngood_mirror import worktree
from knowngood_mirror.errors import GitError
from mirror.helpers import contents, git, script


@pytest.fixture
def code(tmp_path):
    git(tmp_path, "init", "-q", "-b", "main", "code")
    return tmp_path / "code"


def commit(code, name, text):
    (code / name).write_text(text)
    git(code, "add", ".")
    git(code, "commit", "-m", f"Write {name}")
    return git(code, "rev-parse", "HEAD")


def test_the_top_of_a_work_tree(code, tmp_path):
    (code / "deep").mkdir()
    assert (worktree.top(code / "deep"), worktree.top(tmp_path)) == (code.resolve(), None)
    commit(code, "a", "1")
    git(code, "worktree", "add", "../second")
    assert (worktree.is_linked(code), worktree.is_linked(tmp_path / "second")) == (False, True)


def test_questions_write_nothing_and_run_no_monitor(code, tmp_path):
    commit(code, ".gitignore", "build\n")
    first = commit(code, "a", "1")
    second = commit(code, "b c", "2")
    git(code, "mv", "a", "moved")
    for name in ("build", "new\nline"):
        (code / name).touch()
    os.utime(code / "b c", (1, 1))
    git(code, "config", "core.fsmonitor", script(tmp_path / "monitor", f"touch {code}/acted"))
    before = contents(code, skip=None)
    assert worktree.ignored_paths(code) == ["build"]
    blob = worktree.blobs_at(code, first)["a"]
    assert (worktree.read_blob(code, blob.id), blob.holds(b"1"), blob.holds(b"2")) == (b"1", True, False)
    assert worktree.commits_between(code, first, second) == [second]
    assert worktree.paths_between(code, first, second) == ["b c"]
    assert worktree.paths_between(code, None, first) == [".gitignore", "a"]
    with pytest.raises(GitError):
        worktree.read_blob(code, "1" * 40)
    assert contents(code, skip=None) == before


def test_a_commit_is_known_again_after_a_rebase(code):
    base = commit(code, "a", "1")
    work = commit(code, "b", "2")
    git(code, "switch", "-c", "other", base)
    other = commit(code, "c", "3")
    git(code, "rebase", "other", "main")
    old, new, unrelated = worktree.describe(code, [work, git(code, "rev-parse", "HEAD"), other])
    assert (old.id, old.subject) == (work, "Write b")
    assert (old.patch_id, old.author_time) == (new.patch_id, new.author_time)
    assert old.tree != new.tree and old.patch_id != unrelated.patch_id
