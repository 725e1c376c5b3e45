import json
import os
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing, contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowngood.formats.sqlite import connect, files
from knowngood.formats.sqlite.create import database_bytes
from knowngood.formats.sqlite.read import read_database
from knowngood.formats.sqlite.rows import differing_rows, dump_rows, exact_rows, parse_rows
from knowngood.formats.sqlite.schema import parse_schema
from knowngood.formats.sqlite.write import RowEdit, apply_rows, live_rows
from knowngood.model import limits
from knowngood.model.errors import KnowngoodError, ReadError
from knowngood.model.policy import Policy, TableDecision
from knowngood_filters.secrets.redactor import Redactor

TOKEN = "gh" + "p_" + "Zq8Lw3Rt6Yp1Mx4Vb7Nc0Kd5Hs2Gf9Ja3Ue6"
PASSWORD = "plum-" + "Otter-4471"
JOBS = "CREATE TABLE jobs (id TEXT PRIMARY KEY, n); INSERT INTO jobs VALUES ('a', 1), ('b', 2);"
MANY = """CREATE TABLE log (model, tokens);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
INSERT INTO log SELECT 'small', 2 FROM n;"""
TRANSFERS = """
import sqlite3, sys, time, select
path, mode, reopen = sys.argv[1:]
db = sqlite3.connect(path, timeout=0, isolation_level=None)
db.execute("PRAGMA journal_mode = " + mode)
print(flush=True)
while not select.select([0], [], [], 0.001)[0]:
    db.execute("PRAGMA synchronous = OFF")
    db.executescript("BEGIN; UPDATE a SET n = n + 1; UPDATE b SET n = n - 1; COMMIT")
    if reopen:
        db.close()
        time.sleep(0.001)
        db = sqlite3.connect(path, timeout=0, isolation_level=None)
# A writer that closes beside a WAL reader keeps its side files until it next uses the database.
db.execute("SELECT * FROM a").fetchall()
db.close()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state #1?%20'.db"


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(connect, "_IN_MEMORY_BYTES", 0)


def run(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def read(path, policy="track", redactor=None, places=(), cursor=None, **wishes):
    return read_database(
        path,
        policy=Policy(policy),
        table_policy=lambda table: TableDecision(
            Policy("ignore" if table.derived else policy), "", "", **wishes
        ),
        redactor=redactor or Redactor(b"k" * 32),
        places=places,
        cursor=cursor,
    )


def rows(reading, name):
    return parse_rows(reading.tables[name].rows.splitlines(), reading.tables[name].key)


def folder_state(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


@contextmanager
def writer(path, script):
    """Another process, which runs the script, keeps its connection, and is then killed."""
    code = "import sqlite3 as q, sys; d = q.connect(sys.argv[1]); d.executescript(sys.argv[2]); input('\\n')"
    command = [sys.executable, "-c", code, path, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def test_a_log_is_read_and_left_as_it_is(path, either_size):
    def check():
        before = folder_state(path.parent)
        assert list(rows(read(path), "jobs")) == ["a", "b"]
        assert folder_state(path.parent) == before
        assert not os.listdir(os.environ["TMPDIR"])

    with writer(path, "PRAGMA journal_mode = WAL;" + JOBS):
        check()
    check()
    os.unlink(f"{path}-shm")
    check()
    run(path, "SELECT * FROM jobs")
    check()


def test_a_copy_holds_the_log_up_to_a_torn_commit(path):
    with writer(path, "PRAGMA journal_mode = WAL;" + JOBS + "DELETE FROM jobs WHERE id = 'a'"):
        pass
    with open(f"{path}-wal", "r+b") as log:
        log.seek(-100, os.SEEK_END)
        log.write(b"torn")
    copy = path.with_name(os.fsdecode(b"copy\xff"))
    copy.write_bytes(connect.consistent_copy(path))
    assert list(rows(read(copy), "jobs")) == ["a", "b"]


@pytest.mark.parametrize("reopen", ["", "reopen"])
@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_busy_writer_never_fails_and_is_read_at_one_moment(path, either_size, mode, reopen):
    run(path, "CREATE TABLE a AS SELECT 0 n; CREATE TABLE b AS SELECT 0 n")
    command = [sys.executable, "-c", TRANSFERS, path, mode, reopen]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seen = set()
        while len(seen) < 25 and process.poll() is None:
            reading = read(path)
            assert rows(reading, "a")["1"]["n"] == -rows(reading, "b")["1"]["n"]
            seen.add(reading.tables["a"].rows)
    assert process.returncode == 0
    assert os.listdir(path.parent) == [path.name]


def test_a_log_that_outruns_every_copy_is_read_beside_its_writer(path, monkeypatch):
    def outrun(*_):
        time.sleep(0.1)
        raise files.Unsteady("the log was begun again", "")

    monkeypatch.setattr(files.DatabaseFiles, "copy_to", outrun)
    monkeypatch.setattr(connect, "_COPY_SECONDS", 0.05)
    monkeypatch.setattr(limits, "DATABASE_WAIT_SECONDS", 0.5)
    with writer(path, "PRAGMA journal_mode = WAL;" + JOBS):
        assert list(rows(read(path), "jobs")) == ["a", "b"]


def test_a_lock_and_a_hot_journal_are_named(path, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_WAIT_SECONDS", 0.05)
    run(path, MANY)
    spill = "PRAGMA cache_size = 1; BEGIN EXCLUSIVE; UPDATE log SET model = zeroblob(99)"
    with writer(path, spill), pytest.raises(ReadError, match="locked"):
        read(path)
    with pytest.raises(ReadError, match="hot journal"):
        read(path)


def test_a_fault_fails_one_table_at_most(path):
    run(path, "CREATE TABLE bad (x); INSERT INTO bad VALUES (1);" + JOBS)
    with closing(sqlite3.connect(path)) as database:
        database.create_collation("own", lambda a, b: 0)
        database.create_function("own", 1, str, deterministic=True)
        database.executescript(
            """CREATE TABLE odd (name TEXT COLLATE own UNIQUE, twin AS (own(name)));
            INSERT INTO odd VALUES ('x'); PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES
            ('table', 'vec', 'vec', 0, 'CREATE VIRTUAL TABLE vec USING vec0(a)'),
            ('table', 'new', 'new', 2, 'CREATE TABLE new (a) OF TOMORROW')"""
        )
    with open(path, "r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 64)
    reading = read(path)
    assert [name for name, _ in reading.problems] == ["bad", "new"]
    assert "damaged" in reading.problems[0][1].message
    assert rows(reading, "odd") == {"x": {"name": "x"}}
    assert list(rows(reading, "jobs")) == ["a", "b"]


STRAY_TEXT = st.binary().map(lambda data: data.decode(errors="surrogateescape"))
CELLS = st.none() | st.integers(-2, 2) | st.floats(allow_nan=False) | st.text("1#2,nul") | STRAY_TEXT


@settings(max_examples=60)
@given(st.lists(st.tuples(CELLS, CELLS | st.binary()), min_size=1), st.sampled_from(["a", "ab"]))
def test_every_row_keeps_its_cells_and_has_its_own_key(table, key):
    stored = dump_rows([dict(zip("ab", zip(*table, strict=True), strict=True))], key)
    loaded = exact_rows(stored.splitlines(), key).values()
    assert sorted(repr(tuple(row.values())) for row in loaded) == sorted(map(repr, table))


def test_the_frozen_encoding(path):
    run(
        path,
        """CREATE TABLE t (v); INSERT INTO t VALUES (NULL), (1), (1.0), (-9e999), ('é' || char(0)),
        (CAST(x'ff' AS TEXT)), (x'6869'), (x'00ff')""",
    )
    lines = read(path).tables["t"].rows.decode().splitlines()
    assert lines[2] == '{"rowid": 3, "v": 1.0}'
    assert [json.loads(line)["v"] for line in lines] == [
        None, 1, 1.0, {"real": "-inf"}, "é\0", {"text_base64": "/w=="},
        {"blob": "hi"}, {"blob_base64": "AP8="},
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ("(a, b, PRIMARY KEY (b, a))", ["1,x%2Cy", "2,x%2Cy"]),
        ("(a, b UNIQUE)", ["1", "2"]),
        ("(a, id)", ["1", "2"]),
        ("(name, b)", ["1", "2"]),
    ],
)
def test_row_keys(path, columns, names):
    run(path, f"CREATE TABLE t {columns}; INSERT INTO t VALUES ('x,y', 2), ('x,y', 1)")
    found = rows(read(path), "t")
    assert list(found) == names
    assert ("rowid" in found[names[0]]) == ("name" in columns)


def test_text_that_became_a_blob_differs():
    old, new = (dump_rows([{"id": [1], "v": [value]}], ["id"]) for value in ("hi", b"hi"))
    before, after = differing_rows(old, ["id"], new, ["id"])
    assert (before["1"]["v"], after["1"]["v"]) == ("hi", "<blob> hi")


@pytest.mark.parametrize(
    ("columns", "row", "secret"),
    [
        ("id, password", (1, PASSWORD), PASSWORD),
        ("id, password", (1, 83749201), "83749201"),
        ("id, password", (1, b"\0\xff" + PASSWORD.encode()), PASSWORD),
        ("id, placed", (1, PASSWORD), PASSWORD),
        ("key, value", ("smtp_password", PASSWORD), PASSWORD),
        ("id, doc", (1, json.dumps({"password": PASSWORD}).encode()), PASSWORD),
        ("id, doc", (1, b"\x81\xa1t\xd9H" + TOKEN.encode() + b"\xc0"), TOKEN),
        ("id, doc", (1, b"\x81\xa8password\xaf" + PASSWORD.encode()), PASSWORD),
        ("id, doc", (1, zlib.compress(PASSWORD.encode(), 0)), PASSWORD),
        ("id PRIMARY KEY, note", (TOKEN, "<secret.abcd.0123456789ab>"), TOKEN),
    ],
    ids=range(10),
)
def test_secrets_are_hidden_and_can_be_filled_in(path, columns, row, secret):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE t ({columns})").execute("INSERT INTO t VALUES (?, ?)", row)
    redactor = Redactor(b"k" * 32)
    table = read(path, redactor=redactor, places=["/t/*/placed"]).tables["t"]
    assert secret not in repr(exact_rows([table.rows], table.key))
    (filled,) = exact_rows([table.rows], table.key, redactor.found.__getitem__).values()
    assert tuple(filled.values()) == row


def test_a_fingerprint_shows_no_cell(path):
    run(path, JOBS)
    reading = read(path, "fingerprint")
    cells = [cell for row in rows(reading, "jobs").values() for cell in row.values()]
    assert len({cell for cell in cells if cell.startswith("<secret.")}) == 4
    assert reading.schema == b""


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ("INSERT INTO log VALUES ('big', 1)", 6001),
        ("DELETE FROM log WHERE rowid = 1", 5999),
        ("DELETE FROM log WHERE rowid = 5990", 5999),
        ("DELETE FROM log WHERE rowid BETWEEN 2001 AND 2200", 5800),
        ("DELETE FROM log", 0),
    ],
)
def test_a_count_follows_its_table(path, change, count):
    run(path, MANY)
    cursor = json.loads(json.dumps(read(path, "summarize").cursor))
    run(path, change)
    assert read(path, "summarize", cursor=cursor).tables["log"].figures == {"rows": count}


def test_watched_columns_show_updates_to_old_rows(path):
    run(path, MANY)
    cursor = read(path, "summarize").cursor
    run(path, "UPDATE log SET model = 'big', tokens = 3 WHERE rowid = 77")
    reading = read(path, "summarize", cursor=cursor, watch=("model", "gone"), usage=("tokens",))
    figures = {"rows": 6000, "usage": {"tokens": 12001}, "values": {"model": ["big", "small"]}}
    assert reading.tables["log"].figures == figures


def test_rows_go_back_beside_an_open_connection_and_harm_no_others(path):
    script = """PRAGMA journal_mode = WAL; CREATE TABLE jobs (id TEXT PRIMARY KEY, n UNIQUE, seen);
    CREATE TABLE runs (job REFERENCES jobs ON DELETE CASCADE); INSERT INTO runs VALUES ('c');
    INSERT INTO jobs VALUES ('a', 1, 0), ('b', 2, 0), ('c', 3, 0);
    CREATE TRIGGER sweep AFTER DELETE ON jobs BEGIN DELETE FROM runs; END;
    CREATE TRIGGER touch AFTER UPDATE ON jobs BEGIN UPDATE jobs SET seen = 9; END;"""
    wanted = {
        "a": {"id": "a", "n": 2, "seen": 0},
        "b": {"id": "b", "n": 1, "seen": 0},
        "d": {"id": "d", "n": 3.0, "seen": "\udcff\0"},
    }
    with writer(path, script):
        schema, live = read(path).schema, live_rows(path, "jobs", ["id"])
        notes = apply_rows(path, [RowEdit("jobs", ("id",), live.get(k), wanted.get(k)) for k in "abcd"])
        assert repr(live_rows(path, "jobs", ["id"])) == repr(wanted)
        assert len(live_rows(path, "runs", ["rowid"])) == 1
        assert read(path).schema == schema
    assert notes == ["rows of runs that now refer to a row that is gone: 1"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ({"id": "b", "n": 2.0}, None, "changed since"),
        (None, {"id": "c", "gone": 1}, "no column gone"),
        (None, {"id": 5, "n": 1}, "type"),
        (None, {"id": "b", "n": 7}, "constraint"),
    ],
)
def test_one_refused_edit_stops_them_all(path, old, new, reason):
    run(path, JOBS.replace("KEY", "KEY ON CONFLICT REPLACE"))
    before = live_rows(path, "jobs", ["id"])
    with pytest.raises(KnowngoodError, match=reason):
        apply_rows(path, [RowEdit("jobs", ("id",), before["a"], None), RowEdit("jobs", ("id",), old, new)])
    assert live_rows(path, "jobs", ["id"]) == before


def test_a_database_is_made_again(path):
    extras = """PRAGMA user_version = 7; CREATE VIRTUAL TABLE search USING fts5(id, content=jobs);
    CREATE TRIGGER jobs AFTER INSERT ON jobs BEGIN DELETE FROM jobs; END;
    CREATE VIEW v AS SELECT 1\n-- table "fake"\n, 2 -- the end"""
    run(path, JOBS + extras)
    reading, made = read(path), path.with_name("made.db")
    assert set(parse_schema(reading.schema)) == {"jobs", "jobs (trigger)", "search", "user_version", "v"}
    schema = reading.schema + b'-- table "vec"\nCREATE VIRTUAL TABLE vec USING vec0(a);\n'
    data, notes = database_bytes(schema, {"jobs": live_rows(path, "jobs", ["id"]).values()})
    made.write_bytes(data)
    assert notes == ["the table vec was left out: it cannot be made here"]
    assert read(made) == reading
    with closing(sqlite3.connect(made)) as database:
        assert database.execute("SELECT id FROM search('b')").fetchall() == [("b",)]


@pytest.mark.parametrize("sql", ["ATTACH '{}' AS x", "CREATE TABLE t (a); VACUUM INTO '{}'"])
def test_a_schema_can_only_create(tmp_path, sql):
    schema = '-- table "t"\n' + sql.format(tmp_path / "other.db")
    with pytest.raises(KnowngoodError):
        database_bytes(schema.encode(), {})
    assert not os.listdir(tmp_path)
