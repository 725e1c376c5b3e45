import errno
import fcntl
import os

import pytest

from knowngood_mirror import disk
from knowngood_mirror.errors import GitError
from knowngood_mirror.refs import PRIVATE, PUBLIC, RefUpdate
from knowngood_mirror.repository import move_refs
from mirror.helpers import record


def test_objects_and_refs_are_on_disk_before_a_ref_moves_and_its_folder_after(store, monkeypatch):
    old_public, old_private = record(store, {"a": b"1"})
    synced, sync_path = [], disk.sync_path

    def noting(path):
        sync_path(path)
        moved = (store.head(PRIVATE) != old_private) + (store.head(PUBLIC) != old_public)
        synced.append((moved, str(path.relative_to(store.path))))

    monkeypatch.setattr(disk, "sync_path", noting)
    record(store, {"a": b"2"})
    assert {(0, "objects/pack"), (0, f"{PRIVATE}.lock"), (1, "refs/private")} <= set(synced)
    assert {(1, f"{PUBLIC}.lock"), (2, "refs/heads")} <= set(synced)


def test_a_ref_stays_if_the_disk_fails_or_it_is_not_where_it_was(store, monkeypatch):
    first, _ = record(store, {"a": b"1"})
    second, _ = record(store, {"a": b"2"})
    with pytest.raises(GitError, match="update-ref failed"), store.writing() as git:
        move_refs(git, [RefUpdate(PUBLIC, first, first)])

    def failing(descriptor):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(disk, "sync", failing)
    with pytest.raises(GitError, match="Input/output"), store.writing() as git:
        move_refs(git, [RefUpdate(PUBLIC, second, first)])
    assert store.head(PUBLIC) == second
    assert not (store.path / f"{PUBLIC}.lock").exists()


@pytest.mark.parametrize(("is_offered", "expected"), [(True, ["full"]), (False, ["plain"])])
def test_on_macos_the_drives_cache_is_flushed_where_that_is_offered(monkeypatch, is_offered, expected):
    calls = []

    def control(descriptor, command):
        if not is_offered or command != fcntl.F_FULLFSYNC:
            raise OSError(errno.ENOTSUP, "not supported")
        calls.append("full")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    disk.sync(0)
    assert calls == expected
