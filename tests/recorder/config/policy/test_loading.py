import re
from pathlib import Path

import pytest

from knowngood.config.policy.location import Location
from knowngood.config.policy.profile import builtin_profiles, discover, load_profile, locate
from knowngood.config.validation import schema_errors
from knowngood.model.errors import ConfigError
from support import write

SHARED_SKILLS = {".agents": "/h/.agents"}


@pytest.mark.parametrize("name", builtin_profiles())
def test_a_built_in_profile_fits_the_schema(name):
    assert load_profile(name).name == name
    assert schema_errors("profile", load_profile(name).table) == []


def test_generic_is_written_in_the_lower_case_that_it_matches():
    assert [
        glob for rule in load_profile("generic").rules for glob in rule.match if glob != glob.lower()
    ] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_profile_works_however_it_is_saved(tmp_path, policies, encoding):
    page = (Path(__file__).parents[4] / "docs/add-an-agent.md").read_text()
    example = re.search(r"```toml\n(\[location\].*?)```", page, re.DOTALL)[1]
    write(tmp_path / "acme.toml", example.replace("\n", "\r\n").encode(encoding))
    profile = load_profile(tmp_path / "acme.toml")
    assert profile.name == "acme"
    assert locate(profile, {"HOME": "/h"}).path == Path("/h/.acme")
    assert policies(profile.table).of("runs/1.json") == "summarize"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, ["does not exist"]),
        (bytes(range(256)), ["neither UTF-8 nor UTF-16"]),
        ("a = hunter2", ["not valid TOML (at line 1"]),
        ('rule = 1\nrules = [{match = "a", policy = "trak"}]', ['"rules"?', '"track"?', "why: is missing"]),
    ],
)
def test_a_wrong_profile_names_every_fault(tmp_path, content, said):
    if content:
        write(tmp_path / "a.toml", content)
    with pytest.raises(ConfigError) as raised:
        load_profile(tmp_path / "a.toml")
    assert [part for part in said if part not in raised.value.message] == []
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    ("name", "variables", "path", "places"),
    [
        ("claude-code", {}, "/h/.claude", {".claude.json": "/h/.claude.json"}),
        ("claude-code", {"CLAUDE_CONFIG_DIR": ""}, "/h/.claude", {".claude.json": "/h/.claude.json"}),
        ("claude-code", {"CLAUDE_CONFIG_DIR": "~/work"}, "/h/work", {}),
        ("codex", {"CODEX_HOME": "/c", "CODEX_SQLITE_HOME": "/d"}, "/c", {"sqlite": "/d", **SHARED_SKILLS}),
        ("codex", {"CODEX_HOME": "/c", "CODEX_SQLITE_HOME": "/c/d"}, "/c", SHARED_SKILLS),
        ("gemini-cli", {"GEMINI_CLI_HOME": "/g"}, "/g/.gemini", {}),
        ("hermes", {"HERMES_HOME": "/x", "HERMES_KANBAN_DB": "/k.db"}, "/x", {"kanban.db": "/k.db"}),
        ("openclaw", {"OPENCLAW_PROFILE": "dev"}, "/h/.openclaw-dev", {}),
        ("openclaw", {"OPENCLAW_PROFILE": "default"}, "/h/.openclaw", {}),
        ("openclaw", {"OPENCLAW_HOME": "/o", "OPENCLAW_PROFILE": "dev"}, "/o/.openclaw-dev", {}),
        ("openclaw", {"OPENCLAW_STATE_DIR": "/s", "OPENCLAW_WORKSPACE_DIR": "/w"}, "/s", {"workspace": "/w"}),
    ],
)
def test_variables_move_an_agent(name, variables, path, places):
    expected = Location(Path(path), {inside: Path(place) for inside, place in places.items()})
    assert locate(load_profile(name), {"HOME": "/h", **variables}) == expected


def test_a_copy_elsewhere_takes_nothing_from_this_home(tmp_path):
    claude, environ = load_profile("claude-code"), {"HOME": "/h"}
    assert locate(claude, environ, tmp_path / "work").places == {}
    assert locate(claude, environ, tmp_path / ".claude").places == {".claude.json": tmp_path / ".claude.json"}
    write(tmp_path / ".claude/.claude.json", {})
    assert locate(claude, environ, tmp_path / ".claude").places == {}


def test_a_profile_with_no_home_needs_a_path():
    with pytest.raises(ConfigError, match="does not know where"):
        locate(load_profile("project"), {})


def test_discovery_finds_each_folder_once(tmp_path):
    for folder in (".codex", ".openclaw/workspace", ".openclaw-dev", "desk"):
        (tmp_path / folder).mkdir(parents=True)
    workspaces = ["~/desk", "~/desk", "~/.openclaw/workspace", "~/gone", "~"]
    agents = ", ".join(f"{{workspace: '{folder}'}}" for folder in workspaces)
    write(tmp_path / ".openclaw/openclaw.json", f"// by hand\n{{agents: {{list: [{agents}]}}}}")
    write(tmp_path / ".openclaw-dev/openclaw.json", '{"agents": ')
    assert [
        (name, profile, found.path.name) for name, profile, found in discover({"HOME": str(tmp_path)})
    ] == [
        ("codex", "codex", ".codex"),
        ("openclaw", "openclaw", ".openclaw"),
        ("openclaw-dev", "openclaw", ".openclaw-dev"),
        ("openclaw-desk", "openclaw", "desk"),
    ]
