import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from knowngood.config.load import load_config
from knowngood.operations.restore import layout
from knowngood.operations.snapshot import marks
from knowngood.operations.snapshot.commit import Cause, commit_records
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.operations.verify.verify import verify_mirror, verify_store
from knowngood.store import tree
from knowngood.store.store import writing
from knowngood_mirror.repository import NewCommit
from knowngood_mirror.rewrite import rewrite
from support import every_byte, git, sql

TOKEN = "ghp_" + "4kT9mQ2xL7vB1nR8cW3d" + "Y6hP0sJ5eZaU7fGx"
RULES = """rules = [
  { match = "private.md", policy = "local" },
  { match = "state.db", policy = "track", tables = { "*" = "track" } },
]"""


def record(home, files=None):
    home.write(files or {})
    return take_snapshot(load_config(home.config), Cause())


def found(home, **options):
    verdict = verify_store(load_config(home.config), **options)
    return [(finding.check, finding.snapshot, finding.path) for finding in verdict.findings]


@pytest.fixture
def healthy(home):
    home.configure(RULES)
    blob = (b"\x01\x02" + TOKEN.encode() + b"\x03").hex()
    rows = f"INSERT INTO jobs VALUES (1, 'Xk29-vvq8-Lm', x'{blob}');"
    sql(home.bot / "state.db", f"CREATE TABLE jobs (id INTEGER PRIMARY KEY, password, packed); {rows}")
    files = {".env": f"DB=postgres://me:{TOKEN}@db/x\nTEAM=blue\n", "private.md": "ours\n"}
    record(home, files | {"a.yaml": f"api_key: {TOKEN}\npassword: 48151623\n"})
    record(home, {"a.yaml": f"api_key: {TOKEN[:-1]}Z\npassword: 42424217\n", "private.md": "mine\n"})
    with writing(load_config(home.config)) as store:
        marks.mark_good(store, 2, by="test", why="it ran")
    record(home, {"b.md": "third\n"})
    return home


def test_a_healthy_store_passes_and_is_left_as_it_was(healthy):
    before = every_byte(healthy.store, healthy.mirror, healthy.bot)
    verdict = healthy.json("verify", "--drill")
    assert (verdict["snapshot_count"], verdict["findings"], len(verdict["checked"])) == (3, [], 8)
    assert verdict["drill"] == {"snapshot": 2, "restored": 4, "not_held": 0}
    assert every_byte(healthy.store, healthy.mirror, healthy.bot) == before
    assert not any(Path(os.environ["TMPDIR"]).iterdir())

    healthy.config.unlink()
    assert healthy.json("verify", "--drill", "--from", healthy.mirror)["drill"]["not_held"] == 1


def test_a_secret_by_todays_rules_is_named_and_not_shown(home):
    record(home, {"a.md": "x\n"})
    record(
        home,
        {"notes.md": "badge ACME-774411\n", "old.md": "use Zq81-mmx4-Tr09 there\n", "ACME-990011.md": ""},
    )
    record(home, {"notes.md": None, "old.md": None, "ACME-990011.md": None})
    assert found(home) == []
    home.configure('secrets = { patterns = ["ACME-[0-9]{6}"] }')
    home.write({"login.json": {"password": "Zq81-mmx4-Tr09"}})

    findings = home.json("verify", exit=4)["findings"]

    assert {(2, "bot/notes.md"), (2, "bot/old.md")} <= {(each["snapshot"], each["path"]) for each in findings}
    assert all("knowngood purge --value" in each["hint"] for each in findings)
    assert "snapshot 2, bot/old.md" in home.run("verify").stdout
    assert not any(part in "".join(home.printed) for part in ("774411", "990011", "mmx4"))


def test_a_secret_in_a_message_is_found(healthy):
    with writing(load_config(healthy.config)) as store:
        commit_records(store, f"saw {TOKEN}")
    assert found(healthy) == [("secrets", 3, "a commit message")]


@pytest.mark.parametrize("damage", ["flipped", "lost"])
def test_a_damaged_object_is_a_finding(healthy, damage):
    pack = max((healthy.store / "history.git/objects/pack").glob("*.pack"), key=os.path.getsize)
    data = pack.read_bytes()
    pack.unlink()
    if damage == "flipped":
        pack.write_bytes(data[:200] + bytes(byte ^ 0xFF for byte in data[200:900]) + data[900:])
    assert {check for check, _, _ in found(healthy)} == {"objects"}


@pytest.mark.parametrize(
    ("edits", "path"),
    [
        ({tree.CHANGES: b'{"path": "bot/a.yaml"}\n'}, tree.CHANGES),
        ({tree.MANIFEST: b"not json\n"}, tree.MANIFEST),
        ({tree.SOURCES: None}, tree.SOURCES),
        ({"state/bot/stray.md": b"x"}, "state/bot/stray.md"),
        ({"state/bot/b.md": None}, "bot/b.md"),
        ({"checkpoints/2026-01/x.json": b"{}"}, "checkpoints/2026-01/x.json"),
    ],
)
def test_a_record_that_is_invalid_or_untrue_is_found(healthy, edits, path):
    with writing(load_config(healthy.config)) as store:
        store.history.append("bad\n", edits, edits)
    assert found(healthy) == [("records", 3, path)]


def test_local_content_in_public_is_found(healthy):
    with writing(load_config(healthy.config)) as store:
        store.history.append("bad\n", {"state/bot/private.md": b"mine\n"}, {})
    assert ("privacy", 3, "bot/private.md") in found(healthy)


def test_a_gap_that_no_purge_accounts_for_is_found(home):
    for text in "123":
        record(home, {"a.md": text})
    with writing(load_config(home.config)) as store:
        rewrite(
            store.repository,
            lambda each: (
                None if "Snapshot: 2" in each.commit.message else NewCommit(each.commit.message, 1, {})
            ),
        )
    assert found(home) == [("sequence", 3, None)]


@pytest.mark.parametrize(
    "meddling", ["tag -d good/box/2", "tag -f -m moved good/box/2 main", "tag -m made good/box/3 main"]
)
def test_a_tag_that_differs_from_the_marks_is_found_and_mended(healthy, meddling):
    git(healthy.store / "history.git", *meddling.split())
    assert [check for check, _, _ in found(healthy)] == ["tags"]
    record(healthy)
    assert found(healthy) == []


def test_a_run_that_died_before_tagging_and_delivery_left_no_fault(healthy, monkeypatch):
    monkeypatch.setattr(marks, "sync_mark_tags", lambda _: sys.exit())
    with pytest.raises(SystemExit), writing(load_config(healthy.config)) as store:
        marks.mark_good(store, 3, by="test", why="")
    verdict = verify_store(load_config(healthy.config))
    assert (verdict.findings, verdict.problems) == ([], [])


def test_a_mirror_that_lost_a_snapshot_is_a_finding_and_one_offline_is_not(home):
    remote = home.path / "remote.git"
    git(home.path, "init", "--bare", remote)
    home.configure(mirror=remote.as_uri())
    record(home, {"a.md": "1"})
    record(home, {"a.md": "2"})
    git(remote, "update-ref", "refs/heads/main", "main~1")
    assert found(home) == [("mirrors", None, "mirror local")]

    shutil.rmtree(remote)
    verdict = home.json("verify", exit=3)
    assert (verdict["findings"], [each["path"] for each in verdict["problems"]]) == ([], ["mirror local"])


def test_a_damaged_mirror_is_a_finding_from_both_sides(healthy):
    pack = max((healthy.mirror / ".git/objects/pack").glob("*.pack"), key=os.path.getsize)
    data = pack.read_bytes()
    pack.unlink()
    pack.write_bytes(data[:300] + bytes(400) + data[700:])
    assert found(healthy) == [("mirrors", None, "mirror local")]
    assert [finding.check for finding in verify_mirror(str(healthy.mirror)).findings] == ["objects"]


def test_the_drill_notices_what_does_not_come_back(healthy, monkeypatch):
    restore = layout.original

    def faulty(state, repository, path, secret_for):
        if path == "bot/state.db":
            entries = {path: replace(state.entries[path], tables={})}
            state = replace(state, entries=entries)
        data, notes = restore(state, repository, path, secret_for)
        return data.replace(b"mine", b"ours"), notes

    monkeypatch.setattr(layout, "original", faulty)
    assert found(healthy, with_drill=True) == [("drill", 2, "bot/private.md"), ("drill", 2, "bot/state.db")]


def test_a_drill_with_no_known_good_point_is_incomplete(home):
    record(home, {"a.md": "1"})
    assert "knowngood good" in json.dumps(home.json("verify", "--drill", exit=3)["problems"])


def test_a_word_in_a_url_is_no_sign_of_damage(home):
    failed = home.json("verify", "--from", (home.path / "corrupt.git").as_uri(), exit=1)
    assert "can't be reached" in failed["error"]
