"""A skill is recorded with all its text files, whatever they are called."""

import pytest

from in_process import answer
from support import write

CHAT = '[{"role": "user", "content": "When is high water?"}, {"role": "assistant", "content": "At six."}]'
TEXTS = {
    "SKILL.md": "---\nname: tides\ndescription: Tide tables\n---\nUse the table.\n",
    "templates/table.html": "<table></table>\n",
    "templates/table.css": "td { color: navy }\n",
    "src/main.go": "package main\n",
    "examples/dialogue.json": CHAT,
    "references/sample.log": "A line to learn from.\n",
}


@pytest.mark.parametrize(
    ("profile", "skill"),
    [
        ("generic", "skills/tides"),
        ("generic", "skills/cache"),
        ("generic", "skills/logs"),
        ("claude-code", "skills/tides"),
        ("codex", "skills/tides"),
        ("gemini-cli", "skills/tides"),
        ("gemini-cli", "extensions/sea/skills/tides"),
        ("hermes", "skills/sea/tides"),
        ("openclaw", "workspace/skills/tides"),
        ("project", ".claude/skills/tides"),
        ("project", ".agents/skills/tides"),
    ],
)
def test_all_text_files_of_a_skill_are_tracked(home, profile, skill):
    home.configure(f'profile = "{profile}"')
    others = {"assets/logo.png": b"\x89PNG\0\0\0\1\2\3", "assets/id_rsa": "words\n", "run.log": "ran\n"}
    for name, content in (TEXTS | others).items():
        write(home.bot / skill / name, content)
    decided = {
        each["path"].removeprefix(f"bot/{skill}/"): each["policy"] for each in answer("policy")["policies"]
    }
    assert {name: decided.get(name) for name in TEXTS} == dict.fromkeys(TEXTS, "track")
    assert [decided[name] for name in others] == ["unclassified", "fingerprint", "summarize"]
