import json
from pathlib import Path

import pytest

from knowngood.config.policy.resolve import for_outside
from knowngood.model.policy import TableFacts

DATABASE = b"SQLite format 3\0" + bytes(200)
BINARY = bytes(range(256))
PEM = "-----BEGIN " + "RSA PRIVATE KEY-----\nabc\n"
CHAT = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "hi"}]


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


BY_NAME = {
    "track": """config.json Config.JSON settings.YAML.bak a.toml.bak.2 a.json.orig .env .env.local
        runtime.env AGENTS.md run.sh transcript.py Makefile .bashrc auth.json account.json heartbeat.txt
        status.json dream-journal work-journal/monday.md skills/cache/SKILL.md sessions/permissions.json""",
    "fingerprint": """id_rsa runtime/123.key TLS.PEM a.p12 .netrc credentials token bot_token.txt password
        secrets/db.yaml .ssh/config .gnupg/anything.json id_ed25519.bak""",
    "summarize": "bot.log bot.log.1 logs/today.txt sessions/a.jsonl history.jsonl .bash_history a.pid a.lock",
    "local": "customers.csv",
    "ignore": """.a.md.swp a.md~ a.json.tmp state.db-wal state.db-shm state.db-journal
        .git/config node_modules/x/package.json .venv/bin/activate __pycache__/a.pyc cache/a.json
        image_cache/a.txt""",
    "unclassified": "thing.xyz",
}


@pytest.mark.parametrize(
    ("path", "policy"), [(p, policy) for policy in BY_NAME for p in BY_NAME[policy].split()]
)
def test_by_name(policies, path, policy):
    assert policies().of(path) == policy


LOG = "".join(f"2026-01-05 09:00:0{second} fetched the queue\n" for second in range(4))
BY_CONTENT = [
    ("data.bin", DATABASE, "track"),
    ("sessions/index", DATABASE, "track"),
    ("blob", BINARY, "unclassified"),
    ("notes.txt", BINARY, "fingerprint"),
    ("config.json", bytes(64), "track"),
    ("state-wal", b"\x37\x7f\x06\x82\0\0", "ignore"),
    ("deploy", PEM, "fingerprint"),
    ("notes.txt", PEM, "fingerprint"),
    ("bundle.crt", "-----BEGIN CERTIFICATE-----\nabc\n" + PEM, "fingerprint"),
    ("account.json", json.dumps({"private_key": PEM}), "track"),
    ("telegram", "7Hq2xL9v" * 4 + "\n", "fingerprint"),
    ("model", "acme-large-4-20250514\n", "track"),
    ("alive", "20260105T090000123Z\n", "track"),
    ("a.jsonl", lines(*CHAT), "summarize"),
    ("a.jsonl", lines({"role": "user", "content": "x" * 9000}), "summarize"),
    ("a.jsonl", lines({"message": CHAT[0]}), "summarize"),
    ("a.jsonl", lines({"ts": 1, "level": "info", "msg": "up"}), "summarize"),
    ("a.jsonl", lines({"prompt": "a", "response": "b"}), "summarize"),
    ("a.dat", lines(*CHAT), "summarize"),
    ("a.json", json.dumps(CHAT, indent=2), "summarize"),
    ("a.json", json.dumps({"id": 1, "messages": CHAT}), "summarize"),
    (
        "memory.jsonl",
        lines(*[{"ts": 1, "session_id": "a", "type": "user", "text": "likes tea"}] * 3),
        "track",
    ),
    ("things.jsonl", lines(*[{"time": 1, "text": "likes tea"}] * 3), "track"),
    ("config.json", json.dumps({"messages": CHAT}), "track"),
    ("agent.json", json.dumps([{"role": "system", "content": "Be brief."}]), "track"),
    ("people.json", json.dumps([{"name": "a", "role": "user"}]), "track"),
    ("output.txt", LOG, "summarize"),
    ("output", "[2026-01-05T09:00:00Z] INFO started\n", "summarize"),
    ("alive.txt", "2026-01-05 09:00:00 all is well\n", "track"),
    ("reminders.txt", LOG, "track"),
    ("diary.md", LOG, "track"),
]


@pytest.mark.parametrize(("path", "content", "policy"), BY_CONTENT, ids=[case[0] for case in BY_CONTENT])
def test_by_content_in_any_encoding(policies, path, content, policy):
    saved = [content] if isinstance(content, bytes) else map(content.encode, ("utf-8", "utf-8-sig", "utf-16"))
    assert {policies().of(path, data) for data in saved} == {policy}


@pytest.mark.parametrize(
    ("path", "megabytes", "policy"),
    [
        ("a.json", 5.5, "track"),
        ("a.json", 9, "unclassified"),
        ("a.jsonl", 2, "summarize"),
        ("memory.jsonl", 2, "track"),
        ("dump", 2, "unclassified"),
    ],
)
def test_by_size(policies, path, megabytes, policy):
    assert policies().of(path, size=int(megabytes * 2**20)) == policy


@pytest.mark.parametrize("names", [{"HEAD", "objects", "refs"}, {"pyvenv.cfg"}, {"CACHEDIR.TAG"}])
def test_a_folder_is_known_by_its_entries(policies, names):
    assert policies().for_folder("anything", {"HEAD", "a.json"}) is None
    assert policies().for_folder("anything", names).policy == "ignore"


@pytest.mark.parametrize(
    ("table", "policy"),
    [
        (TableFacts("kv", ("key", "value")), "local"),
        (TableFacts("kv", ("key", "value"), large=True), "summarize"),
        (TableFacts("ChatMessages", ("id",)), "summarize"),
        (TableFacts("audit_log", ("id",)), "summarize"),
        (TableFacts("log_levels", ("id",)), "local"),
        (TableFacts("writes", ("threadId", "value")), "summarize"),
        (TableFacts("session_permissions", ("session_id",)), "local"),
        (TableFacts("memories", ("session_id", "text")), "local"),
        (TableFacts("jobs", ("thread_id",)), "local"),
        (TableFacts("job_runs", ("id", "status"), key=("id",)), "summarize"),
        (TableFacts("job_runs", ("job", "status"), key=("job",)), "local"),
        (TableFacts("runs", ("id", "cron"), key=("id",)), "local"),
        (TableFacts("threads", ("id", "title")), "summarize"),
        (TableFacts("exchanges", ("prompt", "response")), "summarize"),
        (TableFacts("task_runs", ("task_id", "child_session_key"), key=("task_id",)), "summarize"),
        (TableFacts("memory_index_chunks", ("text", "embedding")), "summarize"),
        (TableFacts("allowed_tools", ("session_id", "tool")), "local"),
        (TableFacts("facts", ("session_id", "fact")), "local"),
        (TableFacts("tasks", ("thread_id", "cron")), "local"),
        (TableFacts("sessions", ("title", "cron")), "summarize"),
        (TableFacts("event_hooks", ("event", "command")), "local"),
        (TableFacts("entries", ("role", "content")), "summarize"),
        (TableFacts("system_prompts", ("role", "content")), "local"),
        (TableFacts("prompts", ("session_id", "role", "content")), "summarize"),
        (TableFacts("notes_fts", ("text",), derived=True), "ignore"),
    ],
)
def test_tables(policies, table, policy):
    assert policies().for_table("state.db", table).policy == policy


@pytest.mark.parametrize(
    ("target", "policy"),
    [
        ("/tmp/cache/dotfiles/AGENTS.md", "track"),
        ("/home/a/.ssh/notes.md", "fingerprint"),
        ("/home/a/.aws/credentials", "fingerprint"),
        ("/home/a/.kube/config", "fingerprint"),
        ("/home/a/code/.git/config", "ignore"),
        ("/var/log/syslog", "summarize"),
    ],
)
def test_a_target_outside_is_judged_by_its_whole_path(target, policy):
    assert for_outside(Path(target), 6, b"a = 1\n").policy == policy
