import hashlib
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.queries.mirrors import read_mirror
from knowngood.queries.reader import open_reader
from knowngood_mirror import lfs
from support import git, sql

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")

TOKEN = "gh" + "p_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC1fL5"
PASSWORD = "vK7" + "qz2Lm9Xt4Rb8"
NOISE = random.Random(1).randbytes(300_000)


@pytest.fixture
def home(home):
    return home.configure('rules = [{ match = "big/*", policy = "lfs", why = "weights" }]')


def record(home, files=None):
    home.write(files or {})
    return take_snapshot(load_config(home.config), Cause())


def figures(data):
    return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def mirrored(home, path):
    with read_mirror(str(home.mirror)) as reader:
        return lfs.load(reader.history.repository, reader.state(reader.live).read(path))


def test_a_file_goes_through_real_lfs_and_a_change_reads_as_size_and_hash(home):
    home.snapshot({"big/a model.bin": NOISE})
    [change] = home.snapshot({"big/a model.bin": NOISE + b"!"})["changes"]
    assert (change["old"], change["new"]) == (figures(NOISE), figures(NOISE + b"!"))
    git(home.path, "lfs", "install", "--skip-repo")
    git(home.path, "clone", f"file://{home.mirror}", "clone")
    assert (home.path / "clone/state/bot/big/a model.bin").read_bytes() == NOISE + b"!"
    assert "not redacted" in git(home.mirror, "show", "main:record/manifest.jsonl")

    record(home, {"big/a model.bin": None, "notes.md": "hello\n"})
    assert not (home.mirror / ".gitattributes").exists()


def test_looking_writes_no_object(home):
    record(home, {"notes.md": "hello\n"})
    home.write({"big/model.bin": NOISE})
    with open_reader(load_config(home.config)) as reader:
        assert [change.new for change in reader.unrecorded.changes] == [figures(NOISE)]
    assert not (home.store / "history.git/lfs").exists()


@pytest.mark.parametrize(
    "content",
    [
        f"the token is {TOKEN}\n".encode(),
        f'{{"password": "{PASSWORD}"}}'.encode(),
        NOISE + b"\0(" + TOKEN.encode() + b"\0",
        NOISE + b"\0\0" + TOKEN.encode("utf-16-le"),
        NOISE + b"\xa8password\xaf" + PASSWORD.encode() + b"\xc0",
    ],
    ids=["shape", "key", "binary", "wide", "msgpack"],
)
def test_a_file_with_a_secret_is_refused(home, content):
    [problem] = record(home, {"big/data": content, "notes.md": "hello\n"}).problems
    assert (problem.path, "holds a secret" in problem.error) == ("bot/big/data", True)
    assert not home.leaks(TOKEN, PASSWORD)


def test_a_value_that_is_a_secret_elsewhere_is_found(home):
    files = {"big/data": NOISE + f"\0{PASSWORD}\0".encode(), "z.json": {"password": PASSWORD}}
    assert [problem.path for problem in record(home, files).problems] == ["bot/big/data"]
    assert not home.leaks(PASSWORD)


def test_a_database_changes_only_with_its_content(home):
    path = home.bot / "big/state.db"
    sql(path, "CREATE TABLE notes (text); INSERT INTO notes (rowid, text) VALUES (7, x'1f8b0800');")
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.executescript("PRAGMA journal_mode = WAL; INSERT INTO notes VALUES ('in the log');")
        assert record(home).problems == []
        agent.executescript(f"CREATE TABLE t (a); INSERT INTO t VALUES ('{TOKEN}'); DROP TABLE t;")
        assert record(home).outcome == "unchanged"
        (home.path / "copy.db").write_bytes(mirrored(home, "bot/big/state.db"))
        agent.execute("INSERT INTO notes VALUES ('more')")
        assert record(home).outcome == "recorded"
        agent.executescript(f"CREATE TABLE logins (password); INSERT INTO logins VALUES ('{PASSWORD}');")
        assert "holds a secret" in record(home).problems[0].error
    with closing(sqlite3.connect(home.path / "copy.db")) as copy:
        assert copy.execute("SELECT rowid, * FROM notes").fetchall() == [
            (7, b"\x1f\x8b\x08\0"),
            (8, "in the log"),
        ]
    assert not home.leaks(TOKEN, PASSWORD)


def test_past_the_limit_or_without_the_program_it_is_a_named_problem(home, monkeypatch):
    monkeypatch.setattr("knowngood.model.limits.LFS_BYTES", 1000)
    assert "over the limit of 1.0 KB" in record(home, {"big/model.bin": NOISE}).problems[0].error
    (home.path / "bin").mkdir()
    for program in ("git", "env"):
        (home.path / "bin" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(home.path / "bin"))
    assert "git-lfs" in record(home).problems[0].error


def test_a_database_that_moves_into_lfs_is_only_a_change_of_policy(home):
    sql(home.bot / "big/state.db", "CREATE TABLE notes (text);")
    rules = home.config.read_text()
    record(home.configure())
    home.config.write_text(rules)
    assert {change.aspect for change in record(home).changes} == {"rules", "policy"}


def test_a_database_is_restored_whole_and_never_under_an_open_connection(home):
    path = home.bot / "big/state.db"
    sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE notes (body); INSERT INTO notes VALUES ('good')")
    record(home)

    def bodies():
        with closing(sqlite3.connect(path)) as connection:
            return [body for (body,) in connection.execute("SELECT body FROM notes")]

    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute("UPDATE notes SET body = 'bad'")
        assert "in use" in home.json("restore", "1", "--yes", exit=3)["problems"][0]["error"]
    home.json("restore", "1", "--yes")
    assert bodies() == ["good"]
    home.json("restore", "--undo", "--yes")
    assert bodies() == ["bad"]
    path.unlink()
    home.json("restore", "1", "--yes")
    assert bodies() == ["good"]
