import os
import shutil
import sqlite3
from contextlib import closing
from queue import SimpleQueue

import pytest

from knowngood.config.load import load_config
from knowngood.operations.watch.events import FileEvents, survey
from support import write


@pytest.fixture
def touches():
    return SimpleQueue()


@pytest.fixture
def touched(home, touches):
    """Follows the sources, does something, and gives the names of the paths that would wake the loop."""

    def observe(action):
        assert files.follow(load_config(home.config)) is None
        action()
        # Events of one watch come in order, so this one ends them.
        last = home.bot / f"{os.urandom(4).hex()}.md"
        last.mkdir()
        names = set()
        while (touch := touches.get(timeout=30)).path != str(last):
            names.add(os.path.basename(touch.path))
        return names

    with closing(FileEvents(touches.put)) as files:
        yield observe


def test_reads_side_files_and_ignored_paths_wake_nothing(home, record, touched):
    home.write({"settings.json": {"a": 1}, "node_modules/x/index.js": ""})
    with closing(sqlite3.connect(home.bot / "state.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE jobs (id)")
        ignored = {"node_modules/x/index.js": "1", "other.db-shm": "1", ".DS_Store": "1"}
        assert touched(lambda: record(ignored)) == set()
        assert touched(lambda: database.execute("INSERT INTO jobs VALUES (1)")) == {"state.db"}


def test_a_change_of_mode_and_both_ends_of_a_move_count(home, touched):
    home.write({"hook.sh": "true", "a.json": {}})

    def act():
        (home.bot / "hook.sh").chmod(0o755)
        (home.bot / "a.json").rename(home.bot / "b.json")

    assert touched(act) == {"hook.sh", "a.json", "b.json"}


def test_a_folder_that_is_replaced_is_watched_again(home, touched, touches):
    touched(lambda: None)
    shutil.rmtree(home.bot)
    home.bot.mkdir()
    # The loop follows the sources anew only once it has heard of the loss.
    while touches.get(timeout=30) != (str(home.bot), True, True):
        pass
    assert "a.json" in touched(lambda: home.write({"a.json": {}}))


def test_ignored_folders_take_no_watch_and_a_clean_tree_takes_one(home):
    home.write({"skills/a/b/SKILL.md": "x", "tools/run.sh": "x", "tools/node_modules/x/y/index.js": "x"})
    watches = survey(load_config(home.config)).watches()
    inside = {os.path.relpath(each.folder, home.bot): each.recursive for each in watches}
    assert inside == {"..": False, "../.config/knowngood": False, ".": False, "skills": True, "tools": False}


def test_places_and_link_targets_matter_and_their_neighbours_do_not(home):
    write(home.path / "dotfiles/AGENTS.md", "x")
    (home.bot / "AGENTS.md").symlink_to(home.path / "dotfiles/AGENTS.md")
    home.configure('places = { "bot.yaml" = "~/etc/bot/bot.yaml" }')
    coverage = survey(load_config(home.config))
    assert str(home.path / "dotfiles") in [watch.folder for watch in coverage.watches()]
    assert coverage.matters(str(home.path / "dotfiles/AGENTS.md"), is_folder=False)
    assert coverage.matters(str(home.path / "etc"), is_folder=True)
    assert not coverage.matters(str(home.path / "dotfiles/vimrc"), is_folder=False)


def test_the_loss_of_the_configs_folder_is_heard_of(home, touched, touches):
    touched(lambda: None)
    shutil.rmtree(home.config.parent)
    while (touch := touches.get(timeout=30)).path != str(home.config.parent):
        pass
    assert touch.reshapes
