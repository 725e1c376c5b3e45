import pytest

from in_process import answer, record
from knowngood.config.model import Source
from knowngood.config.policy.resolve import Policies
from knowngood.config.policy.roles import role_of
from knowngood.model.policy import Policy
from knowngood.model.state import FileEntry

TRACKED = FileEntry(Policy.TRACK, "", "")


def role(profile, path, entry=TRACKED):
    policies = Policies(Source.from_description("bot", {"path": "/bot", "profile": profile}))
    return role_of(path, entry, policies.role(path))


@pytest.mark.parametrize(
    ("profile", "path", "expected"),
    [
        ("claude-code", "settings.json", "settings"),
        ("claude-code", "hooks/guard.sh", "code"),
        ("claude-code", "hooks/README.md", "instructions"),
        ("claude-code", "skills/site/assets/compose.yml", "instructions"),
        ("claude-code", "skills/old.bak/SKILL.md", "instructions"),
        ("claude-code", "projects/-shop/memory/MEMORY.md", "memory"),
        ("codex", "rules/default.rules", "settings"),
        ("gemini-cli", "extensions/tides/dist/server.js", "code"),
        ("gemini-cli", "extensions/tides/gemini-extension.json", "settings"),
        ("hermes", "profiles/work/config.yaml", "settings"),
        ("hermes", "profiles/work/SOUL.md", "instructions"),
        ("hermes", "memories/MEMORY.md.bak_17", "runtime"),
        ("hermes", "reviews/essay/round1.json", "work"),
        ("openclaw", "workspace/SOUL.md", "instructions"),
        ("openclaw", "workspace/memory/2031-01-02.md", "memory"),
        ("openclaw", "workspace/scripts/chart.py", "work"),
        ("openclaw", "workspace/hooks/greet/handler.ts", "code"),
        ("project", ".claude/hooks/guard.sh", "code"),
    ],
)
def test_a_profile_knows_the_role(profile, path, expected):
    assert role(profile, path) == (expected, False)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("state.json", "settings"),
        ("Persona.MD", "instructions"),
        ("memory/facts.json", "memory"),
        ("run.sh", "code"),
        ("reports/may.md", "work"),
        ("config.json.bak", "runtime"),
    ],
)
def test_without_a_profile_the_role_is_guessed(path, expected):
    assert role("generic", path) == (expected, True)


def test_a_file_that_is_loaded_is_not_work():
    named = FileEntry(Policy.TRACK, "", "", role="code")
    assert role("openclaw", "workspace/scripts/chart.py", named).role == "code"


def test_a_change_has_its_role_in_the_store_and_in_the_mirror(home):
    record(home, {"MEMORY.md": "One.\n"}, {"MEMORY.md": "Two.\n"})
    for where in ([], ["--from", home.mirror]):
        assert [each["role"] for each in answer("diff", "1", "2", *where)["changes"]] == ["memory"]
