"""A large run lets go of content and reads it again. What it records and prints is the same."""

import pytest

from in_process import answer, ask
from knowngood.capture import unheld
from knowngood.operations.snapshot import run
from support import git

KEY = "a1B2c3D4e5F6g7H8i9J0k1L2"
LONG_AGO = 1_700_000_000
FILES = {"a.md": "first\n", "copy.md": "first\n", "b.json": '{"name": "é"}\n'}


@pytest.fixture(autouse=True)
def rereads(monkeypatch):
    paths, read = [], unheld.read_whole
    monkeypatch.setattr(unheld, "HELD_BYTES", 0)
    monkeypatch.setattr(unheld, "read_whole", lambda path: (paths.append(path), read(path))[1])
    return paths


def just_before(monkeypatch, step, act):
    function = getattr(run, step)
    monkeypatch.setattr(run, step, lambda *given, **named: (act(), function(*given, **named))[1])


def printed():
    return {change["path"].removeprefix("bot/"): change["new"] for change in answer("snapshot")["changes"]}


def mirrored(home):
    return {path.name: path.read_text() for path in (home.mirror / "state/bot").iterdir()}


def test_all_content_is_recorded_and_printed(home, rereads):
    home.write(FILES, LONG_AGO)
    assert printed() == mirrored(home) == FILES
    assert rereads
    ask("verify")


def test_a_file_that_was_just_written_is_held(home, rereads):
    home.write(FILES)
    assert (printed(), rereads) == (FILES, [])


def test_a_home_that_was_just_copied_is_not_held_whole(home, rereads, monkeypatch):
    monkeypatch.setattr(unheld, "HELD_RECENT_BYTES", len(FILES["a.md"]))
    home.write(FILES)
    assert printed() == mirrored(home) == FILES
    assert str(home.bot / "b.json") in rereads


def test_a_secret_of_a_late_file_is_hidden_in_an_early_one(home, rereads):
    home.write({"a.md": f"The word is {KEY} today.\n", "z.json": {"api_key": KEY}}, LONG_AGO)
    assert KEY not in ask("--json", "snapshot")
    assert str(home.bot / "a.md") in rereads
    assert "<secret." in mirrored(home)["a.md"] and not home.leaks(KEY)


@pytest.mark.parametrize("content", [f'{{"api_key": "{KEY}"}}', None])
def test_a_file_that_moves_before_it_is_written_starts_the_run_again(home, monkeypatch, content):
    home.write(FILES, LONG_AGO)
    edits = [{}, {"b.json": content}]
    just_before(monkeypatch, "commit_or_receipt", lambda: home.write(edits.pop()))
    assert printed() == mirrored(home)
    assert ("b.json" in mirrored(home), edits, home.leaks(KEY)) == (bool(content), [], [])
    assert git(home.mirror, "rev-list", "--count", "HEAD").strip() == "1"
    ask("verify")


def test_a_file_that_moves_after_the_commit_is_printed_as_recorded(home, monkeypatch):
    home.write(FILES, LONG_AGO)
    just_before(monkeypatch, "earn_tag", lambda: home.write({"b.json": "{}"}))
    assert printed() == mirrored(home) == FILES
