"""Each built-in profile, on a small made-up home."""

import pytest

from support import sql

PATHS = {
    "claude-code": {
        "track": """.claude.json settings.json CLAUDE.md agents/a.md commands/logs/a.md
            skills/cache/SKILL.md skills/a/scripts/a.py hooks/a.sh projects/-a-cache/memory/a.md
            plugins/cache/m/p/1/hooks/hooks.json""",
        "fingerprint": ".credentials.json skills/a/deploy.key",
        "summarize": """history.jsonl projects/-a/1.jsonl projects/-a/1/subagents/a.jsonl plans/a.md
            todos/a.json""",
        "ignore": """backups/.claude.json.backup.1 sessions/1.a.key statsig/a stats-cache.json
            file-history/1/a@v1 projects/-a/1/tool-results/a.txt plugins/cache/m/p/1/a.js
            skills/a/node_modules/b/README.md""",
    },
    "codex": {
        "track": "config.toml rules/default.rules skills/a/SKILL.md memories_v2/extensions/ad_hoc/a.md",
        "fingerprint": "auth.json installation_id skills/.system/a/SKILL.md",
        "summarize": "sessions/2026/01/05/rollout-1.jsonl state_6.sqlite sqlite/state_6.sqlite",
        "ignore": """memories_v2/.git/HEAD memories_v2/phase2_workspace_diff.md shell_snapshots/a.sh
            logs_3.sqlite packages/a/b app-server-daemon/a""",
    },
    "gemini-cli": {
        "track": "settings.json .env policies/auto-saved.toml tmp/a/memory/MEMORY.md extensions/a/GEMINI.md",
        "fingerprint": "gemini-credentials.json oauth_creds.json mcp-oauth-tokens.json",
        "summarize": "tmp/a/chats/session-1.jsonl tmp/a/logs.json",
        "ignore": "state.json.bak tmp/a/.project_root history/a/b.md extensions/a/index.js",
    },
    "hermes": {
        "track": """config.yaml SOUL.md memories/USER.md cron/jobs.json hooks/a/handler.py
            profiles/work/SOUL.md""",
        "fingerprint": "mcp-tokens/a.json",
        "summarize": """state.db cron/output/a/1.md sessions/request_dump_1.json
            profiles/work/cron/output/a/1.md""",
        "ignore": """gateway.pid logs/a.log hermes-agent/a.py pairing/a-pending.json
            profiles/work/.update_check""",
    },
    "openclaw": {
        "track": "openclaw.json workspace/SOUL.md workspace-b/memory/1.md hooks/a/handler.js memory/1.md",
        "fingerprint": "config-journal-fingerprint.key credentials/oauth.json",
        "summarize": "state/openclaw.sqlite agents/a/agent/openclaw-agent.sqlite agents/a/sessions/1.jsonl",
        "ignore": """openclaw.json.bak.1 openclaw.json.last-good workspace/.git/HEAD
            plugin-skills/a/SKILL.md agents/a/agent/openclaw-agent.sqlite.reindex-lock.sqlite""",
    },
    "project": {
        "track": """CLAUDE.md src/cache/AGENTS.md .mcp.json .claude/settings.local.json .claude/hooks/a.py
            .claude/skills/dist/scripts/a.sh web/.cursor/rules/a.mdc .github/copilot-instructions.md
            .clinerules""",
        "fingerprint": ".claude/deploy.key",
        "summarize": ".claude/hooks/a.log",
        "ignore": """main.py README.md .env docs/agents.md .github/workflows/ci.yml node_modules/a/CLAUDE.md
            dist/AGENTS.md .git/CLAUDE.md .claude/worktrees/a/CLAUDE.md
            .claude/skills/a/node_modules/b.md""",
    },
}


@pytest.mark.parametrize("profile", PATHS)
def test_paths(policies, profile):
    expected = {path: policy for policy, paths in PATHS[profile].items() for path in paths.split()}
    assert {path: policies(profile).of(path) for path in expected} == expected


def keys(result):
    assert result["problems"] == []
    return sorted(change["key"] for change in result["changes"])


def test_claude_code_keeps_settings_and_skips_bookkeeping(home, record):
    home.configure('profile = "claude-code"')
    fresh = {"allowedTools": [], "mcpServers": {}, "hasTrustDialogAccepted": False}
    state = {"numStartups": 1, "firstStartTime": "2026-01-05T09:00:00Z", "projects": {"a": fresh}}
    record({".claude.json": state})

    state |= {"numStartups": 2, "aNewTip": True, "projects": {"a": fresh | {"lastCost": 2}, "b": fresh}}
    assert record({".claude.json": state})["outcome"] == "skipped"

    server = {"command": "x", "env": {"ORDERS": "an ordinary phrase", "API": "https://orders.example.com"}}
    state["projects"] |= {"a": fresh | {"allowedTools": ["Bash"]}, "c": {"hasTrustDialogAccepted": True}}
    state |= {"firstStartTime": "2026-01-06T09:00:00Z", "mcpServers": {"x": server}}
    assert keys(record({".claude.json": state})) == [
        "/firstStartTime",
        "/mcpServers",
        "/projects/a/allowedTools/0",
        "/projects/c",
    ]
    assert home.leaks("an ordinary phrase", "orders.example.com") == ["orders.example.com"]


def test_a_memory_notes_stamp_is_noise_and_its_date_is_not(home, record):
    home.configure('profile = "claude-code"')
    path, note = "projects/a/memory/a.md", "---\nmetadata:\n  originSessionId: {}\n---\nFreeze on {}\n"
    record({path: note.format("a", "2027-01-15T18:00:00Z")})
    assert record({path: note.format("b", "2027-01-15T18:00:00Z")})["outcome"] == "skipped"
    changes = record({path: note.format("b", "2027-01-16T18:00:00Z")})["changes"]
    assert [change["category"] for change in changes] == ["memory"]


def test_codex_full_access_shows_though_no_file_changes(home, record):
    home.configure('profile = "codex"')
    state = home.bot / "state_5.sqlite"
    sql(
        state,
        "CREATE TABLE threads(approval_mode, tokens_used); INSERT INTO threads VALUES ('on-request', 1)",
    )
    record({"config.toml": "[tui.model_availability_nux]\na = 1\n"})

    sql(state, "INSERT INTO threads VALUES ('on-request', 5); CREATE TABLE later(a)")
    assert record({"config.toml": "[tui.model_availability_nux]\na = 2\n"})["outcome"] == "skipped"

    sql(state, "INSERT INTO threads VALUES ('never', 5)")
    assert [(each["new"], each["category"]) for each in record()["changes"]] == [("never", "permissions")]


def test_codex_sandbox_lifted_on_its_own(home, record):
    home.configure('profile = "codex"')
    state, insert = home.bot / "state_5.sqlite", "INSERT INTO threads VALUES ('{}');"
    sql(state, "CREATE TABLE threads(sandbox_policy);" + insert.format('{"type": "managed", "root": "/a"}'))
    record()
    sql(state, insert.format('{"type": "managed", "root": "/b"}') + insert.format("no JSON"))
    assert record()["outcome"] == "skipped"
    sql(state, insert.format('{"type": "disabled"}'))
    assert [(each["key"], each["new"], each["risk"]) for each in record()["changes"]] == [
        ("/threads/*/sandbox_policy/type", "disabled", "high")
    ]


@pytest.mark.parametrize(
    ("profile", "path"),
    [
        ("codex", "state_5.sqlite"),
        ("openclaw", "state/openclaw.sqlite"),
        ("openclaw", "openclaw-agent.sqlite"),
    ],
)
def test_a_table_of_permissions_that_the_profile_does_not_know(home, record, profile, path):
    home.configure(f'profile = "{profile}"')
    sql(home.bot / path, "CREATE TABLE tool_permissions(tool PRIMARY KEY); CREATE TABLE outbox(body)")
    record()
    sql(home.bot / path, "INSERT INTO tool_permissions VALUES ('shell'); INSERT INTO outbox VALUES ('hi')")
    assert keys(record()) == ["/tool_permissions/shell"]


def test_a_ciphertext_is_not_broken_json_but_a_cut_off_login_is(home, record):
    home.configure('profile = "gemini-cli"')
    record({"oauth_creds.json": {"scope": "read"}})
    changes = record({"gemini-credentials.json": "0a1b:2c3d:4e5f", "oauth_creds.json": '{"scope":"re'})[
        "changes"
    ]
    assert {each["path"]: each["risk"] for each in changes} == {
        "bot/gemini-credentials.json": "medium",
        "bot/oauth_creds.json": "high",
    }


def test_a_gateway_stops_and_starts_quietly_unless_it_fails(home, record):
    home.configure('profile = "hermes"')
    path, state = "gateway_state.json", {"pid": 7, "gateway_state": "running"}
    record({path: state})
    assert record({path: None})["outcome"] == "skipped"
    assert record({path: state | {"pid": 8}})["outcome"] == "skipped"
    assert record({path: None})["outcome"] == "skipped"
    assert keys(record({path: state | {"argv": ["--yolo"]}})) == ["/argv"]
    assert keys(record({path: None, "SOUL.md": "Be brief."})) == [""]
    assert keys(record({path: state | {"gateway_state": "startup_failed"}})) == [""]


def test_a_secret_place_reaches_into_the_json_of_a_cell(home, record):
    home.configure('profile = "openclaw"')
    sql(
        home.bot / "state/openclaw.sqlite",
        """CREATE TABLE config_machine_state(state_key PRIMARY KEY, value_json);
        INSERT INTO config_machine_state VALUES
        ('authProfiles.store', '{"profiles": {"a": {"provider": "acme", "key": "looks-like-words"}}}')""",
    )
    record()
    assert home.leaks("looks-like-words", "acme") == ["acme"]


def test_gemini_renews_a_token_quietly_but_not_a_scope(home, record):
    home.configure('profile = "gemini-cli"')
    login = {"access_token": "first", "expiry_date": 1, "scope": "read"}
    record({"oauth_creds.json": login})
    login |= {"access_token": "second", "expiry_date": 2}
    assert record({"oauth_creds.json": login})["outcome"] == "skipped"
    assert keys(record({"oauth_creds.json": login | {"scope": "write"}})) == ["/scope"]


@pytest.mark.parametrize(
    ("profile", "path", "token", "time"),
    [
        ("claude-code", ".credentials.json", "accessToken", "expiresAt"),
        ("codex", "auth.json", "access_token", "last_refresh"),
        ("gemini-cli", "oauth_creds.json", "access_token", "expiry_date"),
        ("hermes", "mcp-tokens/a.json", "access_token", "expires_at"),
    ],
)
def test_a_token_swapped_without_its_time_is_no_renewal(home, record, profile, path, token, time):
    home.configure(f'profile = "{profile}"')
    record({path: {token: "first", time: 1}})
    assert record({path: {token: "second", time: 2}})["outcome"] == "skipped"
    assert f"/{token}" in keys(record({path: {token: "third", time: 2}}))


def test_a_hermes_key_is_used_quietly_until_it_fails(home, record):
    home.configure('profile = "hermes"')

    def use(status):
        return record({"auth.json": {"credential_pool": {"acme": [{"id": "a", "last_status": status}]}}})

    use(None)
    assert [use(status)["outcome"] for status in ("ok", "exhausted", "ok")] == [
        "skipped",
        "recorded",
        "recorded",
    ]


def test_a_hermes_job_runs_quietly_until_it_fails_or_moves(home, record):
    home.configure('profile = "hermes"')
    path = "profiles/work/cron/jobs.json"
    job = {
        "id": "a",
        "schedule": {"run_at": "2027-01-05T09:00:00Z"},
        "repeat": {"completed": 1},
        "last_status": "ok",
    }
    record({path: {"jobs": [job]}})
    job |= {"repeat": {"completed": 2}, "fire_claim": {"by": "gateway"}}
    assert record({path: {"jobs": [job]}, "profiles/work/cron/output/a/1.md": "done"})["outcome"] == "skipped"
    job |= {"schedule": {"run_at": "2027-01-06T09:00:00Z"}, "last_status": "error"}
    assert keys(record({path: {"jobs": [job]}})) == ["/jobs/id=a/last_status", "/jobs/id=a/schedule/run_at"]


def test_openclaw_keeps_credentials_and_outcomes_among_its_churn(home, record):
    home.configure('profile = "openclaw"')
    state = home.bot / "state/openclaw.sqlite"
    sql(
        state,
        """CREATE TABLE cron_jobs(job_id TEXT PRIMARY KEY, state_json);
        INSERT INTO cron_jobs VALUES ('a', '{}');
        CREATE TABLE config_machine_state(state_key TEXT PRIMARY KEY, value_json);
        CREATE TABLE state_leases(owner); INSERT INTO state_leases VALUES ('gateway')""",
    )
    record()
    sql(
        state,
        """UPDATE cron_jobs SET state_json = '{"lastStatus": "ok", "runningReceiptId": "r"}';
        INSERT INTO config_machine_state VALUES ('update.checkState', '{}');
        DELETE FROM state_leases; CREATE TABLE user_preferences(a)""",
    )
    assert record()["outcome"] == "skipped"
    sql(
        state,
        """UPDATE cron_jobs SET state_json = '{"lastStatus": "error"}';
        INSERT INTO config_machine_state VALUES ('authProfiles.store', '{"profiles": {}}')""",
    )
    assert keys(record()) == [
        "/config_machine_state/authProfiles.store",
        "/cron_jobs/a/state_json/lastStatus",
    ]
    incident = '{"lastStatus": "error", "failureAlertIncident": {"scope": "run"}}'
    sql(state, f"UPDATE cron_jobs SET state_json = '{incident}'")
    assert [each["category"] for each in record()["changes"]] == ["health"]


def test_work_on_a_projects_code_is_no_change(home, record):
    home.configure('profile = "project"')
    record({"AGENTS.md": "Be brief.\n"})
    assert record({"src/new.py": "a = 1\n", "node_modules/a/AGENTS.md": "a\n"})["changes"] == []
    assert [each["path"] for each in record({"src/AGENTS.md": "Test.\n"})["changes"]] == ["bot/src/AGENTS.md"]
