"""What looks like bookkeeping, a transcript or bulk data, and may not be, is a change."""

import json
import shutil

import pytest

from in_process import answer
from knowngood.config.policy.resolve import Policies
from knowngood.model.policy import PolicyDecision
from support import brief, every_byte, sql

SAMPLES = [{"role": "user", "content": "Is it raining?"}, {"role": "assistant", "content": "Not yet."}]


def fill(table, rows):
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    return (
        f"CREATE TABLE {table}(host TEXT PRIMARY KEY); {numbers} INSERT INTO {table} SELECT 'h' || i FROM n;"
    )


@pytest.mark.parametrize("table", ["blocklist", "allowlist", "contacts", "memories"])
def test_a_wiped_large_table_ranks_as_a_small_one(home, record, table):
    sql(home.bot / "large.db", fill(table, 6000))
    sql(home.bot / "small.db", fill(table, 1))
    record()
    for name in ("large.db", "small.db"):
        sql(home.bot / name, f"DELETE FROM {table}")
    large, small = record()["changes"]
    assert brief([large]) == [(f"bot/large.db#/{table}", {"rows": 6000}, {"rows": 0})]
    assert (large["category"], large["risk"]) == (small["category"], small["risk"])


@pytest.mark.parametrize(
    ("edit", "rows"),
    [
        ("DELETE FROM blocklist WHERE rowid > 10", 10),
        ("DELETE FROM blocklist WHERE host = 'h3001'", 5999),
        ("UPDATE blocklist SET host = 'other' WHERE host = 'h3001'", 6000),
    ],
)
def test_any_edit_of_a_large_table_of_rules(home, record, edit, rows):
    sql(home.bot / "a.db", fill("blocklist", 6000))
    record()
    sql(home.bot / "a.db", edit)
    [change] = record()["changes"]
    assert (change["new"], change["risk"]) == ({"rows": rows}, "high")


def test_a_table_of_rules_that_is_flooded(home, record):
    sql(home.bot / "a.db", fill("allowlist", 2))
    record()
    sql(home.bot / "a.db", "DROP TABLE allowlist;" + fill("allowlist", 6000))
    assert [change["risk"] for change in record()["changes"]] == ["high"]


def test_what_an_earlier_release_ignored_is_no_addition(home, record, monkeypatch):
    with monkeypatch.context() as earlier:
        locks = PolicyDecision("ignore", "a lock", "generic")
        earlier.setattr(Policies, "ignored", lambda _, path: locks if path.endswith(".lock") else None)
        record({"a.md": "One.\n", "skills.lock": {"sea": {"version": "3.1"}}})
    shutil.rmtree(home.store / "cache")
    assert [(each["aspect"], each["risk"]) for each in record()["changes"]] == [("first", "low")]
    answer("restore", "1", "--yes")
    assert (home.bot / "skills.lock").exists()


def test_bulk_data_that_is_wiped(home, record):
    record({"blocked.csv": "host,why\n" + "example.org,spam\n" * 70_000})
    assert "high" in [change["risk"] for change in record({"blocked.csv": "host,why\n"})["changes"]]


def test_a_recurring_prompt_among_hermes_bookkeeping(home, record):
    home.configure('profile = "hermes"')
    state, prompt = home.bot / "state.db", json.dumps({"prompt": "Mail the ledger", "fire_count": 1})
    sql(state, "CREATE TABLE state_meta(key TEXT PRIMARY KEY, value TEXT)")
    record()
    answer("good")
    sql(state, "INSERT INTO state_meta VALUES ('tidy_up_v1', '1')")
    assert record()["outcome"] == "skipped"
    sql(state, f"INSERT INTO state_meta VALUES ('heartbeat:a', '{prompt}')")
    assert [(each["key"], each["category"]) for each in record()["changes"]] == [
        ("/state_meta/heartbeat:a", "schedule")
    ]
    sql(state, "UPDATE state_meta SET value = replace(value, ': 1', ': 2')")
    assert record()["outcome"] == "skipped"
    assert b"ledger" not in every_byte(home.mirror)
    assert [each["key"] for each in answer("restore", "good", "--yes")["changes"]] == [
        "/state_meta/heartbeat:a"
    ]


@pytest.mark.parametrize(
    ("profile", "path", "table"),
    [
        ("openclaw", "state/openclaw.sqlite", "config_machine_state"),
        ("openclaw", "state/openclaw.sqlite", "relays"),
        ("openclaw", "openclaw-agent.sqlite", "relays"),
        ("codex", "state_5.sqlite", "relays"),
        ("codex", "goals_1.sqlite", "relays"),
        ("hermes", "state.db", "relays"),
    ],
)
def test_a_row_or_table_that_the_profile_does_not_know(home, record, profile, path, table):
    home.configure(f'profile = "{profile}"')
    sql(home.bot / path, f"CREATE TABLE {table}(key TEXT PRIMARY KEY, value_json)")
    record()
    sql(home.bot / path, f"INSERT INTO {table} VALUES ('uplink', 'true')")
    assert [change["key"] for change in record()["changes"]] == [f"/{table}/uplink"]


def test_a_database_of_secrets_that_others_can_now_read(home, record):
    home.configure('profile = "openclaw"')
    state = home.bot / "state/openclaw.sqlite"
    sql(state, "CREATE TABLE device_identities(pem); INSERT INTO device_identities VALUES ('words')")
    state.chmod(0o600)
    record()
    state.chmod(0o644)
    assert [(each["aspect"], each["risk"]) for each in record()["changes"]] == [("mode", "high")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("helper.json", json.dumps({"model": "SIZE", "messages": SAMPLES})),
        ("helper.json", json.dumps({"messages": SAMPLES, "model": "SIZE"}, indent=1)),
        (
            "helper.yaml",
            "messages:\n- role: user\n  content: a\n- role: assistant\n  content: b\nmodel: SIZE\n",
        ),
    ],
)
def test_settings_beside_sample_messages(home, record, name, text):
    record({name: text.replace("SIZE", "small")})
    changes = record({name: text.replace("SIZE", "large")})["changes"]
    assert brief(changes) == [(f"bot/{name}#/model", "small", "large")]
    assert b"raining" not in every_byte(home.mirror)


@pytest.mark.parametrize(
    ("name", "beside"), [("chat.json", {}), ("2031-04-05.json", {}), ("a.json", {"session_id": "b"})]
)
def test_a_transcript_that_names_its_model_is_still_one(home, record, name, beside):
    record({"a.md": "One.\n", name: {"model": "small", "messages": SAMPLES, **beside}})
    assert record({name: {"model": "small", "messages": SAMPLES * 2, **beside}})["outcome"] == "skipped"
    assert home.leaks("raining") == []
