"""A link is written through only where the restored snapshot recorded the same target."""

import os
import shutil

import pytest

from in_process import answer, record
from support import write


def restore(*arguments, exit=0):
    return answer("restore", *arguments, "--yes", exit=exit)


@pytest.fixture
def dotfiles(home):
    write(home.path / "dotfiles/AGENTS.md", "good\n")
    write(home.path / "dotfiles/skills/a.md", "good\n")
    (home.bot / "AGENTS.md").symlink_to("../dotfiles/AGENTS.md")
    (home.bot / "CLAUDE.md").symlink_to("AGENTS.md")
    (home.bot / "skills").symlink_to(home.path / "dotfiles/skills")
    record(home, {"rules/a.md": "good\n"})
    write(home.path / "elsewhere/a.md", "theirs\n")
    return home.path / "dotfiles"


def test_recorded_links_are_kept_and_written_through(home, dotfiles):
    home.write({"AGENTS.md": "bad\n", "skills/a.md": None})
    restore("1")
    assert [(dotfiles / name).read_text() for name in ("AGENTS.md", "skills/a.md")] == ["good\n"] * 2
    assert all((home.bot / name).is_symlink() for name in ("AGENTS.md", "CLAUDE.md", "skills"))
    restore("--undo")
    assert ((dotfiles / "AGENTS.md").read_text(), os.listdir(dotfiles / "skills")) == ("bad\n", [])


@pytest.mark.parametrize("name", ["rules/a.md", "rules", "AGENTS.md", "skills"])
def test_a_planted_link_is_replaced_and_not_followed(home, dotfiles, name):
    place, target = home.bot / name, home.path / ("elsewhere/a.md" if name.endswith(".md") else "elsewhere")
    write(home.path / "elsewhere/b.md", "theirs\n")
    shutil.rmtree(place) if name == "rules" else place.unlink()
    place.symlink_to(target)
    restore("1")
    assert [file.read_text() for file in (home.path / "elsewhere").iterdir()] == ["theirs\n"] * 2
    assert answer("diff", "1", "live")["changes"] == []
    restore("--undo")
    assert place.readlink() == target


def test_a_file_below_a_planted_link_is_refused(home, dotfiles):
    shutil.rmtree(home.bot / "rules")
    (home.bot / "rules").symlink_to(home.path / "elsewhere")
    assert "did not record" in restore("1", "bot/rules/a.md", exit=3)["problems"][0]["error"]
    assert (home.path / "elsewhere/a.md").read_text() == "theirs\n"


@pytest.mark.parametrize("planted", ["dotfiles/skills", "bot"])
def test_a_link_planted_outside_or_at_the_root_steers_nothing(home, dotfiles, planted):
    shutil.rmtree(home.path / planted)
    (home.path / planted).symlink_to(home.path / "elsewhere")
    assert all("did not record" in problem["error"] for problem in restore("1", exit=3)["problems"])
    assert {file.name: file.read_text() for file in (home.path / "elsewhere").iterdir()} == {
        "a.md": "theirs\n"
    }


def test_a_source_that_always_was_a_link_is_restored(home):
    home.bot.rename(home.path / "real")
    home.bot.symlink_to("real")
    record(home, {"AGENTS.md": "good\n"}, {"AGENTS.md": "bad\n"})
    restore("1")
    assert (home.path / "real/AGENTS.md").read_text() == "good\n"


@pytest.mark.parametrize("in_its_place", [None, "saved over the link\n"])
def test_a_lost_link_comes_back_with_what_it_led_to(home, dotfiles, in_its_place):
    write(dotfiles / "AGENTS.md", "bad\n")
    home.write({"AGENTS.md": None})
    home.write({"AGENTS.md": in_its_place} if in_its_place else {})
    restore("1")
    assert (home.bot / "AGENTS.md").is_symlink()
    assert (dotfiles / "AGENTS.md").read_text() == "good\n"


def test_the_deleted_target_of_a_recorded_link_is_made_again(home):
    target = home.path / "rules.md"
    target.write_text("Be brief.\n")
    (home.bot / "AGENTS.md").symlink_to(target)
    record(home)
    target.unlink()
    answer("restore", "1", "--yes")
    assert (target.read_text(), (home.bot / "AGENTS.md").is_symlink()) == ("Be brief.\n", True)


def test_a_source_whose_own_link_is_gone_is_made_again_as_a_folder(home):
    home.bot.rename(home.path / "real")
    home.bot.symlink_to("real")
    record(home, {"AGENTS.md": "Be brief.\n"})
    home.bot.unlink()
    restore("1")
    assert ((home.bot / "AGENTS.md").read_text(), home.bot.is_symlink()) == ("Be brief.\n", False)
