import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_homes import start
from in_process import answer, ask, record
from knowngood.config.policy.globs import Cursor, matching
from knowngood.config.validation import FORMATS
from knowngood.queries.targets import Target
from support import sql, write


def policies(*arguments):
    return {
        each["path"] + (f"#/{each['table']}" if each["table"] else ""): each["policy"]
        for each in answer("policy", *arguments)["policies"]
    }


def test_each_decision_has_a_reason_and_an_origin_and_the_view_stays_short(home):
    notes = {f"notes/{n}.md": f"Note {n}\n" for n in range(300)}
    record(home, notes | {"blob.bin": bytes(range(256)), "node_modules/x/y.js": "1"})
    listed = answer("policy")
    assert all(each["why"] and each["origin"] for each in listed["policies"])
    assert listed["unclassified"] == ["bot/blob.bin"]
    assert policies("bot/node_modules/x/y.js") == {"bot/node_modules": "ignore"}
    assert len(policies(home.bot / "notes")) == 300
    shown = ask("policy")
    assert len(shown.splitlines()) < 20
    assert all(part in shown for part in ("unclassified", "blob.bin", "node_modules", "(generic)"))
    assert "notes/299.md" in ask("policy", "--all")


def test_before_the_first_snapshot_it_shows_what_one_would_keep_and_makes_no_store(home):
    home.write({"notes.md": "One.\n", "blob.bin": bytes(range(256)), "node_modules/x.js": "1"})
    sql(home.bot / "state.db", "CREATE TABLE messages (text)")
    preview = answer("policy")
    assert policies("bot/state.db#/messages") == {"bot/state.db#/messages": "summarize"}
    assert not home.store.exists()
    record(home, {})
    assert preview == answer("policy")


@pytest.mark.parametrize(
    ("name", "bystander"),
    [
        ("a.md", "sub/a.md"),
        ("[ab].md", "a.md"),
        ("*.md", "a.md"),
        ("a#b.md", "a"),
        ("a\\b?.md", "a\\bc.md"),
        ("{a,b}.md", "a.md"),
        ("a\tb.md", "a-b.md"),
    ],
)
def test_set_takes_that_one_file_and_records_it(home, name, bystander):
    record(home, {name: "One\n", bystander: "Two\n"})
    before = policies()
    result = answer("policy", "set", f"bot/{name}", "local", "--why", "names")
    assert (result["outcome"], result["snapshot"]) == ("recorded", 2)
    assert policies() == before | {f"bot/{name}": "local"}


def test_set_for_a_folder_a_table_an_ignored_path_and_one_to_come(home):
    sql(home.bot / "state.db", 'CREATE TABLE "j*" (id); CREATE TABLE jobs (id)')
    record(home, {"notes/deep/a.md": "One\n", "node_modules/x/y.js": "1\n"})
    assert "knowngood purge" in ask("policy", "set", home.bot / "notes", "local", "--why", "names")
    ask("policy", "set", "bot/state.db#/j*", "track", "--why", "jobs")
    ask("policy", "set", "bot/node_modules/x/y.js", "track", "--why", "patched")
    assert "Nothing is there yet" in ask("policy", "set", "bot/later", "fingerprint", "--why", "keys")
    home.write({"later/k.json": {"a": 1}})
    assert policies().items() >= {
        ("bot/notes/deep/a.md", "local"),
        ("bot/state.db#/j*", "track"),
        ("bot/state.db#/jobs", "local"),
        ("bot/node_modules/x/y.js", "track"),
        ("bot/later/k.json", "fingerprint"),
    }


@given(st.text("ab{},[]!^-*?\\#~ \t\n\u200b\udcffé", min_size=1, max_size=8))
def test_any_name_has_a_glob_that_the_config_takes(name):
    glob = Target(f"bot/{name}", None, exists=True).match
    assert FORMATS["glob"](glob) is None
    top = Cursor.at_top([[glob]])
    assert matching(top, name) and not matching(top, name + "a") and not matching(top, "x" + name[1:])


@pytest.mark.parametrize(
    ("setting", "file"),
    [
        ('rules = [{ match = "*.db", policy = "summarize" }]', "state.db"),
        ('profile = "hermes"', "state.db"),
        ("", "secrets/state.db"),
    ],
)
def test_set_for_one_table_leaves_the_file_and_the_other_tables_as_they_were(home, setting, file):
    home.configure(setting)
    sql(home.bot / file, "CREATE TABLE jobs (id); CREATE TABLE notes (id); CREATE TABLE messages (id)")
    record(home)
    before = policies()
    assert before[f"bot/{file}"] != "track"
    ask("policy", "set", f"bot/{file}#/jobs", "track", "--why", "jobs")
    assert policies() == before | {f"bot/{file}#/jobs": "track"}
    ask("verify")


def test_set_for_a_table_of_an_ignored_file_is_refused(home):
    sql(home.bot / "cache/state.db", "CREATE TABLE jobs (id)")
    refusal = answer("policy", "set", "bot/cache/state.db#/jobs", "track", "--why", "jobs", exit=2)
    assert "is ignored" in refusal["error"]


def test_set_for_a_source_that_is_one_file(home):
    write(home.path / "one.json", {"a": 1})
    home.configure(f'[sources.one]\npath = "{home.path}/one.json"')
    ask("policy", "set", home.path / "one.json", "local", "--why", "private")
    assert policies() == {"one/one.json": "local"}


@pytest.mark.parametrize(
    "address", ["bto/a.json", "bot/a.json#/model", "bot/../x", "/etc/x", "bot/x.db#/t/1"]
)
def test_set_refuses_what_has_no_policy_and_leaves_the_config(home, address):
    home.write({"a.json": {"model": "a"}})
    config = home.config.read_bytes()
    assert answer("policy", "set", address, "ignore", "--why", "x", exit=2)["hint"]
    assert home.config.read_bytes() == config


def test_a_mistyped_source_makes_no_rule(home, monkeypatch):
    start({".claude/settings.json": {}, ".claude/CLAUDE.md": "Use tabs.\n"})
    monkeypatch.chdir(home.path)
    refused = answer("policy", "guard", "claude/CLAUDE.md", "--why", "mine", exit=2)
    assert "claude-code" in str(refused)
    assert "@home/later/a.md" in ask("policy", "guard", "~/later/a.md", "--why", "mine")
