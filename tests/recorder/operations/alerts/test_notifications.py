import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from knowngood.operations.alerts import targets
from knowngood.operations.snapshot import run as snapshot
from knowngood.operations.snapshot.marks import mark_good
from knowngood.store.store import writing

CAREFUL, RECKLESS = {"approvals": {"mode": "manual"}}, {"approvals": {"mode": "off"}}
TOKEN = "u7Kq" + "Zp39Lm02"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.awake.wait()
        if self.server.status == 200:
            self.server.requests.append((self.path, self.headers.get("Authorization"), body.decode()))
        self.send_response(self.server.status)
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.requests, made.status, made.awake = [], 200, threading.Event()
        made.host = f"127.0.0.1:{made.server_port}"
        made.awake.set()
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.awake.set()
        made.shutdown()


def listen(world, settings="", before=""):
    world.configure(f"{before}\n[notify]\ncommand = {world.collector}\n{settings}")


def test_a_risky_change_is_told_once_and_again_when_it_is_undone(world):
    listen(world)
    world.run({"config.json": CAREFUL, "broken.json": "{"})
    world.run({"a.json": {"x": 1}})
    assert world.told() == []
    world.run({"config.json": RECKLESS})
    world.run({"a.json": {"x": 2}})
    [message] = world.messages()
    assert (message["name"], message["snapshot"], message["changes"][0]["new"]) == ("box", 3, "off")
    world.run({"config.json": CAREFUL})
    world.run()
    assert world.told() == [("change", "started"), ("change", "cleared")]


def test_acceptance_clears_a_change(world):
    listen(world)
    world.run({"config.json": CAREFUL})
    world.run({"config.json": RECKLESS})
    with writing(world.config) as store:
        mark_good(store, 2, by="operator", why="")
    world.run()
    assert world.told() == [("change", "started"), ("change", "cleared")]


def test_what_came_before_the_target_is_no_news(world):
    world.run({"config.json": CAREFUL})
    world.run({"config.json": RECKLESS})
    listen(world)
    world.run()
    assert world.told() == []


def test_nothing_local_or_secret_is_told(world):
    key = "sk-ant-" + "api03-" + "Zx81Qw" * 8
    listen(world, 'risk = "low"', before='rules = [{ match = "private.json", policy = "local" }]')
    world.run({"private.json": {"acme": "owes 5"}, "a.json": {"api_key": "none"}})
    world.run({"private.json": {"acme": "owes 7"}, "a.json": {"api_key": key}})
    text = world.inbox.read_text()
    assert {change["path"] for change in world.messages()[0]["changes"]} == {"bot/private.json", "bot/a.json"}
    assert [word for word in ("acme", "owes", key) if word in text] == []


def test_a_check_is_told_when_it_fails_and_when_it_passes(world):
    world.check("test -e mended", more=f'[notify]\ncommand = {world.collector}\nrisk = "low"')
    world.run({"a.json": "1"})
    world.run()
    (world.home.path / "mended").touch()
    world.run()
    assert world.told() == [("check", "started"), ("check", "cleared")]


def test_a_stall_is_told_once(world):
    listen(world)
    world.beat(8, 900)
    for _ in range(4):
        world.run(after=900)
    world.beat(1, 900)
    assert world.told() == [("stalled", "started"), ("stalled", "cleared")]


def test_a_mirror_is_told_of_only_past_its_grace(world):
    disk = world.home.path / "disk"
    disk.mkdir()
    listen(world, f'[mirrors.usb]\nurl = "{disk}/mirror"\ngrace = "1h"')
    world.run({"a.json": "1"})
    disk.rename(world.home.path / "unplugged")
    assert [mirror.state for mirror in world.run({"a.json": "2"}).mirrors] == ["offline"]
    assert world.told() == []
    world.run(after=7200)
    world.run()
    (world.home.path / "unplugged").rename(disk)
    world.run()
    assert world.told() == [("mirror", "started"), ("mirror", "cleared")]


def test_each_target_is_retried_on_its_own_and_in_order(world, server):
    listen(world, f'urls = ["json://{server.host}/{TOKEN}"]')
    world.run({"config.json": CAREFUL})
    (world.home.path / "deaf").touch()
    failed = world.run({"config.json": RECKLESS})
    assert (failed.outcome, failed.complete, world.due_in()) == ("recorded", True, 0)
    assert "notify.command was not reached" in failed.notices[0]

    server.status = 500
    [notice] = world.run({"config.json": CAREFUL}).notices
    assert notice.startswith("notify.urls[0] was not reached")
    assert TOKEN not in notice
    assert world.home.leaks(TOKEN) == []

    server.status = 200
    (world.home.path / "deaf").unlink()
    world.run()
    world.run()
    assert world.told() == [("change", "started"), ("change", "cleared")]
    assert [json.loads(body)["type"] for *_, body in server.requests] == ["warning", "success"]


def test_a_run_that_dies_after_its_commit_loses_no_message(world, monkeypatch):
    listen(world)
    world.run({"config.json": CAREFUL})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(snapshot, "earn_tag", lambda *_: sys.exit())
        world.run({"config.json": RECKLESS})
    assert world.run().outcome == "unchanged"
    assert world.told() == [("change", "started")]


def test_without_apprise_the_message_waits_and_a_notice_says_why(world, server, monkeypatch):
    listen(world, f'urls = ["json://{server.host}/"]')
    world.run({"config.json": CAREFUL})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "apprise", None)
        assert "'.[notify]'" in world.run({"config.json": RECKLESS}).notices[0]
    world.run()
    assert len(server.requests) == 1


def test_the_ping_follows_each_complete_run(world, server):
    world.configure(f'[notify]\nping = "http://me:pw@{server.host}/{TOKEN}"')
    world.run({"a.json": "1"})
    world.run()
    world.run({"s.db": b"SQLite format 3\0" + b"x" * 4000})
    assert server.requests == [(f"/{TOKEN}", "Basic bWU6cHc=", "")] * 2
    assert world.due_in() == 0


def test_a_target_that_hangs_is_given_up(world, server, monkeypatch):
    monkeypatch.setattr(targets, "TIME_LIMIT", 0.2)
    server.awake.clear()
    world.configure(f'[notify]\ncommand = ["sleep", "30"]\nping = "http://{server.host}/{TOKEN}"')
    [notice] = world.run({"config.json": CAREFUL}).notices
    assert notice.startswith("notify.ping was not reached")
    assert TOKEN not in notice
    assert "took over 0.2 s" in world.run({"config.json": RECKLESS}).notices[0]


def test_a_sync_by_hand_tells_that_a_mirror_has_recovered(world):
    home = world.home
    listen(world, before=f'[mirrors.local]\nurl = "{home.mirror}"')
    world.run({"config.json": CAREFUL})
    (home.mirror / "stray").touch()
    world.run()
    (home.mirror / "stray").unlink()
    home.json("mirror", "sync")
    assert world.told() == [("mirror", "started"), ("mirror", "cleared")]


def test_what_a_task_or_a_restore_records_is_told_at_once(world):
    listen(world)
    world.run({"config.json": CAREFUL})
    edit = f"echo '{json.dumps(RECKLESS)}' > bot/config.json"
    assert world.home.run("run", "--", "sh", "-c", edit).returncode == 0
    assert world.told() == [("change", "started")]
    world.home.json("restore", "1", "--yes")
    assert world.told() == [("change", "started"), ("change", "cleared")]
