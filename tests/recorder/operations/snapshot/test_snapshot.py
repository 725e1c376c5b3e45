"""What ends as a change, what as a receipt, and what as a problem."""

import json
import os
import shutil
import subprocess
import threading
import time

import pytest

from in_process import answer
from support import COMMAND, brief, git, iso, sql, write

NOW = int(time.time()) - 86400


def beat(record, offset, **values):
    return record({"state.json": {"updated_at": iso(NOW + offset), "model": "small"} | values}, NOW + offset)


def test_a_clock_gets_a_receipt_and_a_setting_a_commit(home, record):
    assert beat(record, 0)["outcome"] == "recorded"

    skipped = beat(record, 900)
    assert (skipped["outcome"], skipped["snapshot"], skipped["changes"]) == ("skipped", 1, [])
    assert brief(skipped["receipts"]) == [("bot/state.json#/updated_at", iso(NOW), iso(NOW + 900))]
    assert record()["outcome"] == "unchanged"

    recorded = beat(record, 1800, model="large")
    assert brief(recorded["changes"]) == [("bot/state.json#/model", "small", "large")]
    assert git(home.mirror, "log", "--format=%s").splitlines() == [
        "bot: model small → large",
        "bot: first snapshot, 1 file",
    ]
    assert (home.mirror / "state/bot/state.json").read_bytes() == (home.bot / "state.json").read_bytes()
    [receipt] = map(json.loads, (home.mirror / "record/receipts.jsonl").read_text().splitlines())
    assert (receipt["count"], receipt["old"], receipt["new"]) == (2, iso(NOW), iso(NOW + 1800))


@pytest.mark.parametrize("rewound_to", [0, 900])
def test_a_clock_rewound_from_its_last_seen_value_is_a_change(record, rewound_to):
    beat(record, 0)
    beat(record, 1800)
    result = record({"state.json": {"updated_at": iso(NOW + rewound_to), "model": "small"}}, NOW + 2700)
    assert brief(result["changes"]) == [
        ("bot/state.json#/updated_at", iso(NOW + 1800), iso(NOW + rewound_to))
    ]


def test_a_same_size_edit_with_its_mtime_kept_is_seen(record):
    record({"a.json": {"mode": "aaa"}}, NOW)
    time.sleep(0.05)
    record()
    assert brief(record({"a.json": {"mode": "bbb"}}, NOW)["changes"]) == [("bot/a.json#/mode", "aaa", "bbb")]


def test_a_rename_is_one_change(home, record):
    record({"notes/a.md": "Deploy on Mondays.\n"})
    (home.bot / "notes/a.md").rename(home.bot / "notes/b.md")
    assert brief(record()["changes"]) == [("bot/notes/b.md", "bot/notes/a.md", "bot/notes/b.md")]
    assert os.listdir(home.mirror / "state/bot/notes") == ["b.md"]


def test_added_and_removed_files_carry_their_content(record):
    record({"old.md": "Old rule.\n"})
    changes = record({"old.md": None, "new.json": {"theme": "dark"}})["changes"]
    assert sorted(brief(changes)) == [
        ("bot/new.json", None, {"theme": "dark"}),
        ("bot/old.md", "Old rule.\n", None),
    ]


def test_a_mode_that_opens_a_file_to_everyone_is_high_risk(home, record):
    record({"run.sh": "echo hello\n"})
    (home.bot / "run.sh").chmod(0o777)
    [change] = record()["changes"]
    assert (change["aspect"], change["new"], change["risk"]) == ("mode", "0777", "high")


def test_a_file_caught_half_written_is_read_again(home, record):
    record({"settings.json": {"model": "small"}})
    home.write({"settings.json": '{"model": "la'})
    finish = threading.Timer(0.3, home.write, [{"settings.json": {"model": "large"}}])
    finish.start()
    changes = record()["changes"]
    finish.join()
    assert brief(changes) == [("bot/settings.json#/model", "small", "large")]


@pytest.mark.parametrize("damage", ["", '{"mcpServers": {"orders": {"comm'])
def test_what_a_damaged_config_lost_is_named_once_it_parses_again(record, damage):
    record({"settings.json": {"mcpServers": {"orders": {"command": "orders-server"}}}})
    [change] = record({"settings.json": damage})["changes"]
    assert change["risk"] == "high"
    keys = {(each["key"], each["kind"]) for each in record({"settings.json": {"mcpServers": {}}})["changes"]}
    assert ("/mcpServers/orders", "removed") in keys


def test_a_collapse_in_size_is_high_risk(record):
    record({"config.json": {f"colour{number}": "blue" for number in range(300)}})
    [change] = record({"config.json": {"colour0": "blue"}})["changes"]
    assert (change["risk"], "shrank" in change["why"]) == ("high", True)


def test_a_missing_source_keeps_its_state_and_makes_one_commit(home, record):
    record({"a.md": "One.\n"})
    home.bot.rename(home.path / "away")
    for _ in range(3):
        result = record()
        assert (result["changes"], [problem["path"] for problem in result["problems"]]) == ([], ["bot"])
    assert git(home.mirror, "log", "--format=%s").splitlines()[:-1] == ["cannot read bot"]
    assert (home.mirror / "state/bot/a.md").exists()

    (home.path / "away").rename(home.bot)
    result = record()
    assert (result["outcome"], result["notices"]) == ("unchanged", ["bot: the problem has cleared"])


def test_what_no_rule_claims_is_named_once_and_never_copied(home, record):
    record({"a.md": "One.\n"})
    [change] = record({"model.bin": b"\0\1unclaimed bytes"})["changes"]
    assert (change["path"], change["risk"]) == ("bot/model.bin", "low")
    assert record({"model.bin": b"\0\2other bytes"})["outcome"] == "unchanged"
    assert record({"model.bin": None})["outcome"] == "skipped"
    assert record({"model.bin": b"\0\1unclaimed bytes"})["changes"] == []
    assert home.leaks("unclaimed bytes") == []


def test_a_new_policy_is_a_change_and_not_a_removal(home, record):
    record({"drafts/a.md": "One.\n", "b.md": "Two.\n"})
    home.configure('rules = [{ match = "drafts/", policy = "ignore", why = "scratch" }]')
    changes = record()["changes"]
    assert [(change["path"], change["aspect"]) for change in changes] == [
        ("bot", "rules"),
        ("bot/drafts/a.md", "policy"),
    ]
    assert record({"b.md": "Three.\n"})["changes"][0]["path"] == "bot/b.md"
    assert not (home.mirror / "state/bot/drafts").exists()


def test_dropping_a_noise_rule_shows_what_it_had_skipped(home, record):
    home.configure('noise = [{ match = "a.json", key = "/colour", why = "cosmetic" }]')
    record({"a.json": {"colour": "red"}})
    assert record({"a.json": {"colour": "blue"}})["outcome"] == "skipped"
    home.configure()
    assert ("bot/a.json#/colour", "red", "blue") in brief(record()["changes"])


def test_a_table_filled_and_emptied_between_snapshots_is_a_change(home, record):
    sql(home.bot / "state.db", "CREATE TABLE messages (id INTEGER PRIMARY KEY, content TEXT)")
    record()
    sql(home.bot / "state.db", "INSERT INTO messages VALUES (1, 'hello')")
    assert record()["outcome"] == "skipped"
    sql(home.bot / "state.db", "DELETE FROM messages")
    assert brief(record()["changes"]) == [("bot/state.db#/messages", {"rows": 1}, {"rows": 0})]


def test_an_emptied_table_reads_plainly_in_every_view(home, record):
    sql(home.bot / "state.db", "CREATE TABLE messages (content); INSERT INTO messages VALUES ('a'), ('b')")
    record()
    sql(home.bot / "state.db", "DELETE FROM messages")
    record()
    assert git(home.mirror, "log", "-1", "--format=%s") == "bot: table messages emptied, 2 rows gone"
    for command in (["status"], ["log"], ["diff", "1"], ["blame", "bot/state.db#/messages"]):
        assert "2 rows → empty" in home.run(*command).stdout
    assert "empty → 2 rows" in home.run("diff", "2", "1").stdout
    assert "`2 rows` → `empty`" in (home.mirror / "HANDOFF.md").read_text()
    home.run("report", "--out", "page.html")
    assert "<del>2 rows</del> → <ins>empty</ins>" in (home.path / "page.html").read_text()


def test_a_source_may_be_one_file(home, record):
    home.configure(f'[sources.single]\npath = "{home.path}/single.json"')
    (home.path / "single.json").write_text('{"model": "small"}')
    record()
    (home.path / "single.json").write_text('{"model": "large"}')
    [change] = record()["changes"]
    assert (change["path"], change["file"]) == ("single/single.json", "~/single.json")


@pytest.mark.parametrize("lost", ["cache", "journal.db"])
def test_the_run_after_a_loss_carries_on(home, record, lost):
    beat(record, 0)
    beat(record, 900)
    shutil.rmtree(home.store / lost) if lost == "cache" else (home.store / lost).write_bytes(b"rubbish" * 999)
    result = record()
    assert (result["changes"], bool(result["notices"])) == ([], lost != "cache")
    assert brief(beat(record, 1800, model="large")["changes"]) == [
        ("bot/state.json#/model", "small", "large")
    ]


def test_a_clock_set_back_loses_nothing_and_keeps_the_numbers(home, record, monkeypatch):
    record({"a.md": "One.\n"})
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() - 400 * 86400)
    monkeypatch.setattr(time, "time_ns", lambda: int(time.time() * 1e9))
    assert [record({"a.md": text})["snapshot"] for text in ("Two.\n", "Six.\n", "Six.\n")] == [2, 3, 3]
    assert (home.mirror / "state/bot/a.md").read_text() == "Six.\n"


def test_a_stamp_line_beside_a_real_edit_keeps_its_receipt(record):
    def note(offset, more=""):
        return record({"MEMORY.md": f"Last updated: {iso(NOW + offset)}\n\n- One.\n{more}"}, NOW + offset)

    note(0)
    note(900)
    result = note(1800, "- Two.\n")
    assert ([each["new"] for each in result["changes"]], len(result["receipts"])) == (["- Two."], 1)


@pytest.mark.parametrize("run_between", [True, False])
def test_a_rename_is_one_change_though_a_clock_has_moved(home, record, run_between):
    beat(record, 0)
    home.write({"state.json": {"updated_at": iso(NOW + 900), "model": "small"}}, NOW + 900)
    if run_between:
        record()
    (home.bot / "state.json").rename(home.bot / "old.json")
    renamed = [("bot/old.json", "bot/state.json", "bot/old.json")]
    assert brief(record()["changes"]) == brief(answer("diff", 1, 2)["changes"]) == renamed


def test_a_rename_hides_no_other_change(home, record):
    sql(home.bot / "a.db", "CREATE TABLE messages (content); INSERT INTO messages VALUES ('hello')")
    record()
    sql(home.bot / "a.db", "DELETE FROM messages")
    (home.bot / "a.db").rename(home.bot / "b.db").chmod(0o666)
    found = {(change["aspect"], change["key"]) for change in record()["changes"]}
    assert found == {("name", ""), ("mode", ""), ("content", "/messages")}


def test_a_file_that_is_all_noise_is_not_another_renamed(home, record):
    home.configure('noise = [{ match = "scratch.md", key = "", why = "scribbles" }]')
    record({"SOUL.md": "Be kind.\n"})
    changes = record({"SOUL.md": None, "scratch.md": "Buy milk.\n"})["changes"]
    assert {change["kind"] for change in changes} == {"added", "removed"}


@pytest.mark.parametrize(
    "replace_it",
    [
        lambda path: path.write_bytes(bytes(40)),
        lambda path: path.write_bytes(b'{"mod' + bytes(range(256)) * 4),
        lambda path: path.symlink_to("nowhere.json"),
        os.mkfifo,
    ],
    ids=["zeroed", "overwritten", "dangling link", "pipe"],
)
def test_a_config_whose_content_is_lost_is_high_risk(home, record, replace_it):
    record({"settings.json": {"model": "small"}})
    (home.bot / "settings.json").unlink()
    replace_it(home.bot / "settings.json")
    lost = record()["changes"][0]
    assert (lost["risk"], lost["category"], "small" in str(lost["old"])) == ("high", "health", True)


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_vacuum_gets_a_receipt(home, record, mode):
    sql(home.bot / "a.db", f"PRAGMA journal_mode = {mode}; CREATE TABLE jobs (id PRIMARY KEY)")
    record()
    sql(home.bot / "a.db", "VACUUM")
    result = record()
    assert (result["outcome"], [each["rule"] for each in result["receipts"]]) == ("skipped", ["format"])
    (home.bot / "a.db").touch()
    assert record()["outcome"] == "unchanged"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("# for staging\npin:   '1234'\n", "skipped"),
        ("\n# for staging\n\npin: '1234'\n", "skipped"),
        ("# for production\npin: '1234'\n", "recorded"),
        ("# for staging\npin: 1234\n", "recorded"),
    ],
)
def test_no_edit_of_a_fingerprinted_file_goes_unnoticed(home, record, text, outcome):
    record({"secrets.yaml": "# for staging\npin: '1234'\n"})
    assert record({"secrets.yaml": text})["outcome"] == outcome
    assert home.leaks("for staging", "for production") == []


def test_a_transcript_known_by_its_shape_rotates_without_a_snapshot(record):
    line = '{"role": "user", "content": "hello"}\n'
    record({"today.jsonl": line * 2})
    assert [record({"today.jsonl": text})["outcome"] for text in ("", line)] == ["skipped"] * 2


def test_a_link_whose_target_is_out_of_reach_keeps_its_state(home, record):
    write(home.path / "dotfiles/a.md", "One.\n")
    (home.bot / "a.md").symlink_to("../dotfiles/a.md")
    record()
    (home.path / "dotfiles").chmod(0)
    # Root reads anything, so it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    result = json.loads(
        subprocess.run([*as_user, *COMMAND, "snapshot", "--json"], capture_output=True).stdout
    )
    (home.path / "dotfiles").chmod(0o700)
    assert (result["changes"], [problem["path"] for problem in result["problems"]]) == ([], ["bot/a.md"])
    assert record()["outcome"] == "unchanged"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("INSERT INTO tools VALUES ('web', 'ask')", [("/tools/3", "added")]),
        (
            "CREATE UNIQUE INDEX one ON tools (mode); UPDATE tools SET mode = 'ask' WHERE name = 'web'",
            [("/sqlite_schema/one", "added"), ("/tools/ask/mode", "changed")],
        ),
    ],
)
def test_rows_that_other_columns_come_to_name_are_not_removed_and_added(home, record, script, expected):
    rows = "('shell', 'deny'), ('web', 'allow')"
    sql(home.bot / "a.db", f"CREATE TABLE tools (name, mode); INSERT INTO tools VALUES {rows}")
    record()
    sql(home.bot / "a.db", script)
    assert sorted((change["key"], change["kind"]) for change in record()["changes"]) == expected


def test_a_folder_and_a_file_can_take_each_others_place(home, record):
    record({"notes/2026/a.md": "One.\n", "notes/b.md": "Two.\n", "plans": "Three.\n"})
    shutil.rmtree(home.bot / "notes")
    result = record({"notes": "Four.\n", "plans": None, "plans/a.md": "Five.\n"})
    state = home.mirror / "state/bot"
    assert result["mirrors"][0]["state"] == "delivered"
    assert sorted(str(path.relative_to(state)) for path in state.rglob("*")) == [
        "notes",
        "plans",
        "plans/a.md",
    ]


def test_one_process_taking_over_from_another_is_no_rename(record):
    record({"a.md": "One.\n", "41.heartbeat": {"at": iso(NOW)}}, NOW)
    assert record({"41.heartbeat": None, "42.heartbeat": {"at": iso(NOW + 9)}}, NOW + 9)["changes"] == []
