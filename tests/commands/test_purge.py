import base64
import json
import os
import time
from pathlib import Path

import pytest

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.spool import Tasks
from knowngood.config.load import load_config
from knowngood.model.address import Address
from knowngood.model.errors import KnowngoodError
from knowngood.operations.purge import purge as purging
from knowngood.operations.purge.before import HistoryRemoval, first_kept
from knowngood.operations.purge.paths import PathRemoval
from knowngood.operations.purge.purge import apply_purge, plan_purge
from knowngood.operations.purge.value import ValueRemoval
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good, revoke_good
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.operations.verify.verify import verify_mirror, verify_store
from knowngood.queries.reader import open_reader
from knowngood.store import reports
from knowngood.store.deliver import deliver_all
from knowngood.store.store import writing
from knowngood_mirror import repository, upkeep
from support import brief, every_byte, git, iso, sql

# No rule takes it for a secret, and it is too long for a subject to show whole.
VALUE = "plum-harbour-lantern-orchard-seven"
TABLES = 'rules = [{ match = "state.db", policy = "track", tables = { "*" = "track" } }]'


def record(home, files=None, reason=None):
    home.write(files or {})
    return take_snapshot(load_config(home.config), Cause(reason=reason))


def mark(home, number, why=""):
    with writing(load_config(home.config)) as store:
        mark_good(store, number, by="test", why=why)


def by_value(home, value):
    return lambda _, store: ValueRemoval(load_config(home.config), store, value)


def by_path(path, *key):
    return lambda reader, _: PathRemoval(reader, [Address(path, key)])


def before(number):
    return lambda reader, _: HistoryRemoval(reader, number)


def purge(home, make_removal):
    """Purges and reseeds, and proves that the store and the mirror are sound."""
    config = load_config(home.config)
    plan, _ = apply_purge(config, make_removal)
    with writing(config) as store:
        assert [each.state for each in deliver_all(config, store, reseeding=["local"])] == ["delivered"]
    for verdict in (verify_store(config), verify_mirror(str(home.mirror))):
        assert (verdict.findings, verdict.problems) == ([], [])
    return plan


def kept(home):
    return every_byte(home.store, home.mirror)


def changes_of(home, number):
    with open_reader(load_config(home.config)) as reader:
        return brief(change.to_json() for _, change in reader.history.index.changes(number - 1, number))


def test_a_value_leaves_every_place_and_stays_hidden(home, monkeypatch):
    home.configure(TABLES + '\nnoise = [{ match = "status.json", key = "/motto", why = "it rotates" }]')
    escaped = VALUE.replace("-", "\\u002d")
    sql(home.bot / "state.db", "CREATE TABLE notes (id TEXT PRIMARY KEY, body);")
    record(home, {"config.json": {"motto": "none"}, "status.json": {"motto": "a"}})
    blob = (b"\x01\x02 " + VALUE.encode() + b" \xff").hex()
    sql(home.bot / "state.db", f"INSERT INTO notes VALUES ('{VALUE}', x'{blob}');")
    files = {
        "config.json": {"motto": VALUE, VALUE: 1, "inner": json.dumps({"say": VALUE})},
        "escaped.json": f'{{"say": "{escaped}"}}\n',
        "wide.md": f"say {VALUE} twice\n".encode("utf-16"),
        f"{VALUE}.md": "named for it\n",
    }
    record(home, files, reason=f"about {VALUE}")
    mark(home, 2, why=f"saw {VALUE}")
    assert (
        home.run("run", "--task", f"use {VALUE}", "--", "sh", "-c", f"echo {VALUE}; exit 1").returncode == 1
    )
    monkeypatch.setattr(reports, "REPORT_SECONDS", 0)
    assert record(home, {"status.json": {"motto": VALUE}}).outcome == "skipped"
    monkeypatch.setattr(reports, "REPORT_SECONDS", 86400)
    assert VALUE in git(home.mirror, "show", "main-receipts:record/receipts.jsonl")
    forms = [
        VALUE[:12].encode(),
        escaped.encode(),
        VALUE.encode("utf-16-le"),
        base64.b64encode(bytes.fromhex(blob)),
    ]
    assert all(form in kept(home) for form in forms)

    plan = purge(home, by_value(home, VALUE))

    assert (plan.altered, plan.warnings) == ([2], [])
    assert [form for form in forms if form in kept(home)] == []
    assert git(home.mirror, "tag") == "good/box/2"
    assert json.loads((home.mirror / "state/bot/config.json").read_text())["motto"].startswith("<secret.")
    assert record(home).changes == []
    assert record(home, {"later.md": f"it is {VALUE}.\n"}, reason=VALUE).snapshot == 3
    assert [form for form in forms if form in kept(home)] == []


def test_the_command_plans_first_and_blocks_the_mirror_until_a_reseed(home):
    record(home, {"notes.md": f"the word is {VALUE}\n"})
    head = git(home.store / "history.git", "for-each-ref")

    plan = home.json("purge", "--value", "--dry-run", stdin=VALUE + "\n")
    assert (plan["applied"], plan["altered"], plan["paths"]) == (False, [1], ["bot/notes.md"])
    assert git(home.store / "history.git", "for-each-ref") == head
    assert not (home.store / "purged-values").exists()

    assert "mirror reseed" in home.run("purge", "--value", "--yes", stdin=VALUE).stdout
    assert VALUE.encode() not in every_byte(home.store)
    assert home.snapshot(exit=3)["mirrors"][0]["state"] == "blocked"
    assert home.json("verify", exit=3)["findings"] == []
    home.json("mirror", "reseed", "--yes")
    assert home.leaks(VALUE) == []
    assert VALUE not in home.json("purge", "--value", VALUE, exit=2)["error"]


@pytest.mark.parametrize(
    ("value", "name", "content"),
    [
        ('say "é"/now\\x', "a.json", json.dumps({"a": json.dumps({"b": 'say "é"/now\\x'})})),
        ("it's café time", "a.yaml", "a: 'it''s café time'\n"),
        ("café au lait", "a.txt", "un café au lait\n".encode("cp1252")),
        ("four words fold over", "a.yaml", "a: four words\n  fold over\n"),
        ("48151623", "a.json", '{"a": 48151623}'),
        ("48151623", "a.toml", "a = 48151623\n"),
        (
            "the first long line of it\nand the second long line",
            "a.md",
            "the first long line of it\r\nand the second long line\r\n",
        ),
    ],
)
def test_a_value_goes_however_it_is_spelled(home, value, name, content):
    record(home, {"first.md": "x\n"})
    record(home, {name: content})
    record(home, {name: None})

    plan = purge(home, by_value(home, value))

    assert (plan.altered, plan.paths) == ([2, 3], [f"bot/{name}"])
    for telling in (b"/now", b"s caf", b"au lait", b"fold over", b"48151623", b"long line"):
        assert telling not in kept(home)


def test_a_value_that_would_come_back_is_named(home):
    record(home, {"notes.md": "Ask Jane Quill first\n"})
    [warning] = plan_purge(load_config(home.config), by_value(home, "Jane Quill")).warnings
    assert warning.path == "bot/notes.md" and "[secrets] patterns" in warning.hint

    home.configure('secrets = { patterns = ["Jane Q[a-z]+"] }')
    assert purge(home, by_value(home, "Jane Quill")).warnings == []
    assert [change.aspect for change in record(home).changes if change.aspect != "rules"] == []
    assert b"Jane Quill" not in kept(home)


@pytest.mark.parametrize("value", ["abc", "snapshot", '"a": 1, "b"'])
def test_a_value_that_would_wreck_the_record_is_refused(home, value):
    record(home, {"a.json": '{"a": 1, "b": 2}'})
    head = git(home.store / "history.git", "for-each-ref")
    with pytest.raises(KnowngoodError):
        apply_purge(load_config(home.config), by_value(home, value))
    assert git(home.store / "history.git", "for-each-ref") == head


def test_a_folder_goes_with_all_that_was_said_of_its_values(home):
    home.configure('noise = [{ match = "crm/a.json", key = "/tick", why = "it rotates" }]')
    record(home, {"crm/a.json": {"client": "quince", "tick": "damson"}, "b.json": {"model": "x"}})
    record(home, {"crm/a.json": {"client": "quince", "tick": "medlar"}})
    record(home, {"crm/a.json": {"client": "loquat", "tick": "medlar"}, "b.json": {"model": "y"}})
    record(home, {"crm/a.json": {"client": "sorrel", "tick": "medlar"}})
    record(home, {"crm/a.json": {"client": "sorrel", "tick": "borage"}})
    values = (b"quince", b"damson", b"medlar", b"loquat", b"sorrel", b"borage")
    assert all(value in kept(home) for value in values)

    plan = purge(home, by_path("bot/crm"))

    assert [value for value in values if value in kept(home)] == []
    assert (changes_of(home, 2), changes_of(home, 3)) == ([("bot/b.json#/model", "x", "y")], [])
    assert [each["snapshot"] for each in home.json("log")["snapshots"]] == [3, 2, 1]
    assert "model" in (home.mirror / "HANDOFF.md").read_text()
    [warning] = plan.warnings
    home.json(*warning.hint.partition("knowngood ")[2].split())
    record(home)
    assert [value for value in values if value in kept(home)] == []


@pytest.mark.parametrize("rules", [TABLES, ""], ids=["tracked", "local"])
def test_a_table_goes_and_its_neighbour_stays(home, rules):
    home.configure(rules)
    record(home, {"first.md": "x\n"})
    tables = "".join(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, name);" for name in ("clients", "pets"))
    sql(home.bot / "state.db", tables + "INSERT INTO clients VALUES (1, 'quince');")
    record(home)
    sql(home.bot / "state.db", "UPDATE clients SET name = 'loquat'; INSERT INTO pets VALUES (1, 'biscuit');")
    record(home)

    [warning] = purge(home, by_path("bot/state.db", "clients")).warnings

    assert [word in kept(home) for word in (b"quince", b"loquat", b"biscuit")] == [False, False, True]
    assert (b"biscuit" in every_byte(home.mirror)) == bool(rules)
    home.json(*warning.hint.partition("knowngood ")[2].replace("'", "").split())
    record(home)
    assert b"loquat" not in kept(home)


def test_a_key_is_not_a_path(home):
    record(home, {"a.json": {"model": "x"}})
    assert "--value" in home.json("purge", "bot/a.json#/model", "--yes", exit=2)["hint"]


def test_a_renamed_file_is_pointed_out(home):
    record(home, {"old.md": "some lines\nthat stay the same\n"})
    record(home, {"old.md": None, "new.md": "some lines\nthat stay the same\n"})
    plan = purge(home, by_path("bot/new.md"))
    assert "knowngood purge bot/old.md" in plan.warnings[-1].hint
    assert changes_of(home, 2) == [("bot/old.md", None, None)]


def test_a_tasks_copy_of_a_purged_file_goes(home):
    home.write({"notes.md": "quince\n"})
    git(home.bot, "init", "-q")
    git(home.bot, "add", ".")
    git(home.bot, "commit", "-qm", "start")
    assert home.run("run", "--", "cp", "/dev/null", "notes.md", cwd=home.bot).returncode == 0
    copies = Copies(Tasks(home.store))
    assert (b"quince\n", "file") in map(copies.get, copies)
    purge(home, by_path("bot/notes.md"))
    assert (b"quince\n", "file") not in map(copies.get, copies)
    assert b"quince" not in kept(home)


def test_before_keeps_the_known_good_and_accounts_for_what_went(home):
    for model in ("quince", "kept", "loquat", "sorrel", "fifth", "sixth"):
        record(home, {"a.json": {"model": model}} | ({"b.md": "new\n"} if model == "loquat" else {}))
    mark(home, 2)
    mark(home, 3)
    with writing(load_config(home.config)) as store:
        revoke_good(store, 3)

    plan = purge(home, before(5))

    assert (plan.dropped, plan.altered) == ([1, 3, 4], [2, 5])
    assert [word for word in (b"quince", b"loquat", b"sorrel") if word in kept(home)] == []
    assert changes_of(home, 2) == [("bot/a.json", None, None)]
    assert sorted(changes_of(home, 5)) == [
        ("bot/a.json#/model", "kept", "fifth"),
        ("bot/b.md", None, "new\n"),
    ]
    assert git(home.mirror, "show", "good/box/2:state/bot/a.json").count("kept") == 1
    assert [each["snapshot"] for each in home.json("log")["snapshots"]] == [6, 5, 2]
    assert record(home).outcome == "unchanged"
    assert record(home, {"a.json": {"model": "seventh"}}).snapshot == 7
    assert purge(home, before(99)).dropped == [5, 6]


def test_a_date_drops_only_what_was_taken_before_it(home):
    record(home, {"a.md": "1\n"})
    record(home, {"a.md": "2\n"})
    with open_reader(load_config(home.config)) as reader:
        assert first_kept(reader, reader.first.time) == 1
        assert first_kept(reader, iso(time.time() + 60)) == 2
    assert not purge(home, before(1)).rewrites


STEPS = [
    (purging, "purge_tasks"),
    (purging, "rewrite"),
    (repository, "move_refs"),
    (upkeep, "drop_unreachable"),
    (purging, "commit_records"),
]


@pytest.mark.parametrize(("module", "step"), STEPS, ids=[step for _, step in STEPS])
def test_a_purge_that_dies_leaves_the_old_record_or_the_new(home, module, step):
    home.configure('noise = [{ match = "a.json", key = "/tick", why = "it rotates" }]')
    record(home, {"a.json": {"motto": VALUE, "tick": 1}})
    mark(home, 1)
    record(home, {"a.json": {"motto": VALUE, "tick": 2}})
    config = load_config(home.config)
    if (child := os.fork()) == 0:
        try:
            setattr(module, step, lambda *_, **__: os._exit(9))
            apply_purge(config, by_value(home, VALUE))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9

    assert {finding.check for finding in verify_store(config).findings} <= {"secrets"}
    assert record(home, {"a.json": {"tick": 3}}).snapshot == 2
    is_old = step in ("purge_tasks", "rewrite")
    assert (VALUE.encode() in every_byte(home.store, Path(os.environ["TMPDIR"]))) == is_old
    purge(home, by_value(home, VALUE))
    assert VALUE.encode() not in kept(home)
