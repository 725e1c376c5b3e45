import errno
import gc
import threading
import time

import pytest
from watchdog.observers import Observer

from knowngood.config.load import load_config
from knowngood.operations.watch import pace, timers
from knowngood.operations.watch.loop import Watcher
from support import git, write


class Running:
    def __init__(self, home):
        self.changes, self.notices = [], []
        self.watcher = Watcher(load_config(home.config), self._keep, self.notices.append)
        self.thread = threading.Thread(target=self.watcher.run)
        self.thread.start()
        until(lambda: self.watcher.totals.runs)

    def _keep(self, result):
        self.changes += [f"{change.address} {change.new}" for change in result.changes]

    def records(self, *words):
        until(lambda: any(all(word in change for word in words) for change in self.changes))

    def says(self, text):
        until(lambda: any(text in notice for notice in self.notices))


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start(home, monkeypatch):
    for name, value in {"QUIET": 0.05, "SHORTEST_REST": 0.1, "LONGEST_REST": 0.2}.items():
        monkeypatch.setattr(pace, name, value)
    monkeypatch.setattr(timers, "FIRST_RETRY", 0.2)
    monkeypatch.setattr(timers, "POLL", 0.2)
    home.write({"settings.json": {"model": "first"}})
    started = []
    yield lambda: started.append(Running(home)) or started[-1]
    for running in started:
        running.watcher.stop()
        running.thread.join()


def test_a_run_leaves_no_garbage_to_pile_up(start):
    gc.disable()
    try:
        running = start()
        running.watcher.stop()
        running.thread.join()
        assert gc.collect() < 500
    finally:
        gc.enable()


def test_a_notification_that_failed_does_not_wait_for_the_timed_scan(home, start):
    home.configure('[notify]\ncommand = ["sh", "-c", "cat > ~/inbox/message"]')
    running = start()
    home.write({"settings.json": {"permissions": {"allow": ["Bash(*)"]}}})
    running.says("notify.command was not reached")
    (home.path / "inbox").mkdir()
    running.says("notify.command: the problem has cleared")
    assert "Bash(*)" in (home.path / "inbox/message").read_text()


def test_new_folders_are_followed(home, start):
    home.write({"node_modules/index.js": ""})
    running = start()
    home.write({"skills/deep/settings.json": {"model": "second"}})
    running.records("skills/deep")
    home.write({"skills/deep/settings.json": {"model": "third"}})
    running.records("skills/deep", "third")


def test_a_source_a_place_and_a_link_that_appear_later(home, start):
    home.configure('places = { "bot.json" = "~/etc/bot.json" }\n[sources.late]\npath = "~/srv/late"')
    write(home.path / "dotfiles/tool.json", {"model": "first"})
    running = start()
    running.says("is missing")
    (home.bot / "tool.json").symlink_to(home.path / "dotfiles/tool.json")
    files = {
        "srv/late/a.json": "late/a.json",
        "etc/bot.json": "bot/bot.json",
        "dotfiles/tool.json": "bot/tool",
    }
    for model in ("second", "third"):
        for file, address in files.items():
            write(home.path / file, {"model": model})
            running.records(address, *[model] * (model == "third"))


def test_a_bad_config_is_told_of_once_and_the_old_one_kept(home, start):
    running = start()
    home.config.write_text("broken [")
    running.says("the last good config stays")
    home.write({"settings.json": {"model": "second"}})
    running.records("second")
    assert len(running.notices) == 1

    write(home.path / "other/settings.json", {"model": "first"})
    home.configure('[sources.other]\npath = "~/other"')
    running.says("now in force")
    running.records("other")
    write(home.path / "other/settings.json", {"model": "third"})
    running.records("other/settings.json", "third")


def test_a_failed_run_is_tried_again(home, start):
    write(home.store / "thesis.txt", "mine")
    running = start()
    until(lambda: running.watcher.totals.failed > 1)
    (home.store / "thesis.txt").unlink()
    running.says("runs work again")
    assert len(running.notices) == 2


def test_delivery_is_retried_with_no_further_write(home, start):
    remote = home.path / "remote.git"
    git(home.path, "init", "--bare", remote)
    home.configure(mirror=f"file://{remote}")
    running = start()
    remote.rename(home.path / "away.git")
    home.write({"settings.json": {"model": "second"}})
    running.records("second")
    (home.path / "away.git").rename(remote)
    until(lambda: "second" in git(remote, "log", "-1", "--format=%s", "main"))


def test_it_scans_on_a_timer_when_watches_run_out(home, start, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "schedule", refuse)
    running = start()
    running.says("inotify watch limit reached")
    home.write({"settings.json": {"model": "second"}})
    running.records("second")


def test_the_timed_scan_follows_the_config(home, start):
    running = start()
    home.configure('[schedule]\nevery = "1s"')
    until(lambda: running.watcher.totals.runs > 3)


def test_a_write_that_still_waits_is_recorded_on_the_way_out(home, start, monkeypatch):
    noted = threading.Event()
    monkeypatch.setattr(pace.Pace, "due", lambda self: noted.set() if self.waiting else None)
    running = start()
    home.write({"settings.json": {"model": "second"}})
    assert noted.wait(30)
    running.watcher.stop()
    running.thread.join()
    assert running.changes[-1] == "bot/settings.json#/model second"
