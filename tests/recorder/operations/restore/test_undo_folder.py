"""The copies for an undo: private, unrecorded, short-lived, and enough after a death at any write."""

import os
import shutil
import time

import pytest

from in_process import answer, ask, record
from support import git

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3
GOOD = {"AGENTS.md": "good\n", "skills/a.md": "a\n", "z.json": f'{{"apiKey": "{KEY}"}}'}
BAD = {"AGENTS.md": "bad\n", "skills/a.md": None, "z.json": "{}", "added.json": f'{{"token": "{KEY}"}}'}


def files(home):
    found = (path for path in home.bot.rglob("*") if path.is_file() and ".knowngood-undo" not in path.parts)
    return {str(path.relative_to(home.bot)): path.read_text() for path in found}


@pytest.fixture
def restored(home):
    record(home, GOOD, BAD)
    answer("restore", "1", "--yes")
    return home.bot / ".knowngood-undo"


def test_an_undo_puts_back_exactly_what_was_there(home):
    record(home, GOOD)
    home.write(BAD, mtime=1_700_000_000)
    (home.bot / "added.json").chmod(0o640)
    bad = files(home)
    answer("restore", "last", "--yes")
    assert files(home) == GOOD
    assert len(answer("restore", "--undo", exit=1)["changes"]) == 4
    answer("restore", "--undo", "--yes")
    status = (home.bot / "added.json").stat()
    assert (files(home), status.st_mode & 0o777, status.st_mtime) == (bad, 0o640, 1_700_000_000)
    assert not (home.bot / ".knowngood-undo").exists()
    assert "no restore to undo" in answer("restore", "--undo", "--yes", exit=1)["error"]


def test_the_folder_is_private_and_no_rule_or_link_records_it(home, restored):
    home.configure('rules = [{ match = "**", policy = "track", why = "all" }]')
    (home.bot / "peek").symlink_to(restored)
    assert {change["path"] for change in home.snapshot()["changes"]} == {"bot", "bot/peek"}
    git(home.bot, "init")
    assert "undo" not in git(home.bot, "status", "--porcelain", "--untracked-files=all")
    assert not [path for path in (restored, *restored.rglob("*")) if path.stat().st_mode & 0o077]


def test_the_copies_expire_with_no_further_restore(home, restored):
    [folder] = restored.glob("*-bot")
    for days, stays in ((6, True), (8, False)):
        os.utime(folder, (time.time() - days * 86400,) * 2)
        ask("snapshot")
        assert restored.exists() == stays


def test_a_file_that_changed_since_is_refused_and_the_rest_is_undone(home, restored):
    home.write({"AGENTS.md": "newer work\n"})
    [problem] = answer("restore", "--undo", "--yes", exit=3)["problems"]
    assert (problem["path"], files(home)["AGENTS.md"], files(home)["z.json"]) == (
        "bot/AGENTS.md",
        "newer work\n",
        "{}",
    )


def test_a_forged_record_steers_nothing(home, restored):
    for file in restored.glob("*/0*.json"):
        file.write_text(file.read_text().replace(str(home.bot), str(home.path)))
    assert "altered" in answer("restore", "--undo", "--yes", exit=1)["error"]
    assert not (home.path / "added.json").exists()


def test_a_link_in_place_of_the_folder_gets_no_copies(home):
    record(home, GOOD, BAD)
    (home.path / "public").mkdir()
    (home.bot / ".knowngood-undo").symlink_to(home.path / "public")
    answer("restore", "1", "--yes", exit=3)
    assert (os.listdir(home.path / "public"), files(home)["AGENTS.md"]) == ([], "bad\n")


def died_at(home, count):
    """Restores in a child that dies just before its Nth rename or removal in the source."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    calls = iter(range(count))

    def mortal(function):
        def call(path, *rest, **options):
            if str(path).startswith(str(home.bot)) and os.path.lexists(path) and next(calls, None) is None:
                os._exit(9)
            return function(path, *rest, **options)

        return call

    try:
        os.replace, os.unlink = mortal(os.replace), mortal(os.unlink)
        ask("restore", "last", "--yes")
    finally:
        os._exit(0)


@pytest.mark.parametrize("finish", [True, False])
def test_a_killed_restore_is_finished_or_undone(home, tmp_path, finish):
    home.config.write_text(f'[sources.bot]\npath = "{home.bot}"\n')
    record(home, GOOD)
    home.write(BAD)
    bad = files(home)
    shutil.copytree(home.store, tmp_path / "store")
    deaths = 0
    # Its first two writes only make the folder, and leave nothing to undo.
    while died_at(home, deaths if finish else deaths + 2):
        deaths += 1
        if finish:
            answer("restore", "last", "--yes")
            assert files(home) == GOOD
        answer("restore", "--undo", "--yes")
        assert (files(home), (home.bot / ".knowngood-undo").exists()) == (bad, False)
        shutil.rmtree(home.store)
        shutil.copytree(tmp_path / "store", home.store)
    assert deaths >= 10
