"""Plain files are restored in batches, as safely as one by one."""

import errno
import os
from pathlib import Path

import pytest

from in_process import answer, record
from knowngood.operations.restore import apply

GOOD = {f"skills{number % 2}/{number}.txt": f"good {number}\n" for number in range(5)}
BAD = dict.fromkeys(GOOD, "bad\n")


@pytest.fixture(autouse=True)
def drifted(home, monkeypatch):
    monkeypatch.setattr(apply, "_BATCH", 3)
    record(home, GOOD, BAD)


def files(home):
    return {name: (home.bot / name).read_text() for name in GOOD}


def before_each_swap(monkeypatch, act):
    replace = os.replace

    def watched(source, target):
        if str(source).endswith(".content"):
            act(Path(source), Path(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", watched)


def test_a_file_is_replaced_only_once_its_copy_record_and_content_are_synced(home, monkeypatch):
    synced, swapped, fsync = [], [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda each: (fsync(each), synced.append(os.fstat(each).st_ino)))

    def check(content, target):
        own = [content, content.with_suffix(".copy"), content.with_suffix(".json")]
        since = synced[max(len(synced) - synced[::-1].index(each.stat().st_ino) for each in own) :]
        assert content.parent.stat().st_ino in since
        swapped.append((len(synced), target))

    before_each_swap(monkeypatch, check)
    answer("restore", "1", "--yes")
    assert (files(home), len(swapped)) == (GOOD, len(GOOD))
    assert all(target.parent.stat().st_ino in synced[count:] for count, target in swapped)
    answer("restore", "--undo", "--yes")
    assert files(home) == BAD


def test_a_file_that_is_written_while_its_batch_waits_is_left(home, monkeypatch):
    before_each_swap(monkeypatch, lambda _, target: target.name == "0.txt" and home.write(newer))
    newer = {"skills0/4.txt": "newer work\n"}
    problems = answer("restore", "1", "--yes", exit=3)["problems"]
    assert ([each["path"] for each in problems], files(home)) == (["bot/skills0/4.txt"], GOOD | newer)
    answer("restore", "--undo", "--yes")
    assert files(home) == BAD | newer


def test_a_failed_sync_leaves_every_file_as_it_was(home, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(apply, "sync_path", fail)
    assert len(answer("restore", "1", "--yes", exit=3)["problems"]) == len(GOOD)
    assert (files(home), (home.bot / ".knowngood-undo").exists()) == (BAD, False)


def test_a_target_on_another_file_system_is_written_from_beside_it(home, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    before_each_swap(monkeypatch, refuse)
    answer("restore", "1", "--yes")
    assert files(home) == GOOD
    answer("restore", "--undo", "--yes")
    assert files(home) == BAD


def test_an_undo_passes_over_the_files_that_a_killed_batch_never_reached(home, monkeypatch):
    if not (child := os.fork()):
        try:
            before_each_swap(monkeypatch, lambda _, target: target.name == "2.txt" and os._exit(9))
            answer("restore", "1", "--yes")
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] and files(home) == BAD | {"skills0/0.txt": "good 0\n"}
    home.write(newer := {"skills0/4.txt": "newer work\n"})
    answer("restore", "--undo", "--yes")
    assert files(home) == BAD | newer
