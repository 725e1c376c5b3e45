import json

import pytest

from knowngood.model.policy import Policy, PolicyDecision, TableFacts, stricter


def rule(match, policy, **more):
    return {"match": match, "policy": policy, **more}


def table(policies, path, name, **facts):
    return policies.for_table(path, TableFacts(name, ("id",), **facts))


def test_the_user_comes_first_then_the_profile_then_generic(policies):
    codex = policies("codex", rules=[rule("/rules/", "local", why="mine"), rule("*.rules", "ignore")])
    assert codex.for_file("rules/a.rules", 1, b"a") == PolicyDecision("local", "mine", "config")
    assert codex.for_file("config.toml", 1, b"a").origin == "codex"
    assert codex.for_file("notes.txt", 1, b"a").origin == "generic"


@pytest.mark.parametrize("match", ["debug/deep/keep.txt", "keep.txt", "debug/deep/", "debug/**/k*"])
def test_a_user_rule_opens_a_folder_that_the_profile_ignores(policies, match):
    assert policies("claude-code").for_folder("debug", ()).policy == "ignore"
    claude = policies("claude-code", rules=[rule(match, "track")])
    assert claude.of("debug/deep/keep.txt") == "track"
    assert claude.of("debug/other.txt") == "ignore"


def test_only_an_earlier_rule_opens_a_folder(policies):
    assert policies(rules=[rule("a/**", "ignore"), rule("a/b", "track")]).for_folder("a", ())
    assert not policies(rules=[rule("a/b", "track"), rule("a/**", "ignore")]).for_folder("a", ())


def test_dependencies_open_only_to_a_rule_that_names_them(policies):
    bot = policies(rules=[rule("*.md", "local"), rule("notes/**", "local"), rule(".git/hooks/*", "track")])
    assert bot.for_folder("node_modules", ()).policy == "ignore"
    assert bot.for_folder("notes/.git", ()).policy == "ignore"
    assert bot.for_folder(".git/objects", ()).policy == "ignore"
    assert [bot.of(f".git/{name}") for name in ("hooks/pre-push", "config", "a.md")] == [
        "track",
        "ignore",
        "ignore",
    ]


def test_a_rule_can_name_one_file_in_a_virtual_environment(policies):
    bot = policies(rules=[rule("tools/pip.conf", "track")])
    assert bot.for_folder("tools", {"pyvenv.cfg"}) is None
    assert [bot.of(f"tools/{name}") for name in ("pip.conf", "pyvenv.cfg", "bin/x")] == [
        "track",
        "ignore",
        "ignore",
    ]


def test_no_rule_captures_a_write_ahead_log(policies):
    assert policies(rules=[rule("*", "track")]).of("state.db-wal") == "ignore"


def test_a_backup_copy_is_held_as_closely_as_its_original(policies):
    assert policies("codex").of("auth.json.bak", "{}") == "fingerprint"
    assert policies(rules=[rule("notes.md", "local")]).of("notes.md.bak") == "local"
    assert "/mcp_servers/*/http_headers" in policies("codex").secret_places("config.toml.bak")


def test_an_unnamed_table_falls_to_the_next_rule(policies):
    hermes = policies(
        "hermes", rules=[rule("*.db", "track", tables={"task_*": "local", "task_runs": "track"})]
    )
    names = ("task_runs", "task_events", "tasks", "other")
    assert [(each.policy, each.origin) for each in (table(hermes, "kanban.db", name) for name in names)] == [
        ("track", "config"),
        ("local", "config"),
        ("track", "hermes"),
        ("summarize", "hermes"),
    ]
    assert table(hermes, "other.db", "kv").policy == "local"


@pytest.mark.parametrize("policy", ["local", "summarize", "fingerprint"])
def test_no_table_is_looser_than_its_file_unless_that_rule_names_it(policies, policy):
    claw = policies("openclaw", rules=[rule("*.sqlite", policy, tables={"user_preferences": "track"})])
    assert table(claw, "state/openclaw.sqlite", "cron_jobs").policy == policy
    assert table(claw, "state/openclaw.sqlite", "user_preferences").policy == "track"
    assert table(claw, "state/openclaw.sqlite", "state_leases").policy == "ignore"


def test_a_local_database_mirrors_no_watched_values(policies):
    assert table(policies("codex"), "state_5.sqlite", "threads").watch == (
        "approval_mode",
        "sandbox_policy/type",
    )
    assert table(policies("codex", rules=[rule("*", "local")]), "state_5.sqlite", "threads").watch == ()


def test_a_database_among_keys_is_fingerprinted_throughout(policies):
    assert table(policies(), ".gnupg/tofu.db", "bindings").policy == "fingerprint"


def test_a_derived_table_is_kept_only_by_its_own_name(policies):
    bot = policies(rules=[rule("a.db", "track", tables={"*": "track", "notes_fts": "local"})])
    assert table(bot, "a.db", "notes_fts_data", derived=True).policy == "ignore"
    assert table(bot, "a.db", "notes_fts", derived=True).policy == "local"


def test_key_rules_are_signal_then_noise_then_the_profiles(policies):
    codex = policies(
        "codex",
        noise=[{"match": "*.toml", "key": "/a", "why": "depth", "max": 9}, {"match": "x", "key": "/x"}],
        signal=[{"match": "config.toml", "key": "/b"}],
    )
    first, second, third, *_ = codex.key_rules("config.toml")
    assert (first.key, first.verdict) == ("/b", "signal")
    assert (second.key, second.verdict, second.maximum) == ("/a", "noise", 9)
    assert third.origin == "profile"


def test_every_rule_in_force_is_listed_in_order(policies):
    listed = json.loads(
        json.dumps(policies("codex", rules=[rule("a.db", "track", tables={"t": "local"})]).rules())
    )
    assert (listed[0]["match"], listed[0]["tables"]) == ("a.db", {"t": "local"})
    assert list(dict.fromkeys(each["origin"] for each in listed)) == ["config", "codex", "generic"]


def test_the_stricter_decision_keeps_less():
    tracked, hashed = PolicyDecision(Policy.TRACK, "a", "x"), PolicyDecision(Policy.FINGERPRINT, "b", "y")
    assert stricter(tracked, hashed) == stricter(hashed, tracked) == hashed
