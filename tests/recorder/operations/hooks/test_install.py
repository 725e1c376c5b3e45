import json
import subprocess

import pytest

from knowngood.capture.sessions.agent import Agent, agent_names
from knowngood.config.load import load_config
from knowngood.model.errors import KnowngoodError
from knowngood.operations.hooks.install import install_hooks, remove_hooks, settings_file
from support import write

THEIRS = """{
  // mine
  "theme": "dark",
  "hooks": {
    "SessionStart": [
      {"hooks": [{"type": "command", "command": "say hello"}]}
    ]
  }
}
"""


@pytest.mark.parametrize("saved", [THEIRS.encode(), THEIRS.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("name", agent_names())
def test_install_and_remove_touch_only_our_entries(home, name, saved):
    config, agent = load_config(home.config), Agent(name)
    file = settings_file(config, agent)
    write(file, saved)
    assert sorted(install_hooks(config, agent, config.path).events) == sorted(agent.facts["events"])
    installed = file.read_text()
    assert "// mine" in installed and "say hello" in installed
    assert not install_hooks(config, agent, config.path).changed
    assert remove_hooks(config, agent).changed
    assert file.read_bytes() == saved
    assert not remove_hooks(config, agent).changed


@pytest.mark.parametrize(
    "saved",
    [
        '{"hooks": {}}',
        '{"hooks": {"Stop": []}}',
        '{\n  "hooks": {},\n  "theme": "dark"\n}\n',
        '{\n  "hooks": {\n    "Stop": [],\n    "Other": [],\n    "PreToolUse": []\n  }\n}\n',
    ],
)
def test_what_was_empty_before_install_is_there_after_remove(home, saved):
    file, agent = home.path / ".claude/settings.json", Agent("claude-code")
    write(file, saved)
    install_hooks(None, agent, home.config)
    assert install_hooks(None, agent, home.path / "other.toml").changed
    remove_hooks(None, agent)
    assert file.read_text() == saved


def test_the_installed_command_records_from_a_bare_environment(home):
    config, agent = load_config(home.config), Agent("codex")
    write(home.path / ".codex/hooks.json", {"hooks": {}})
    install_hooks(config, agent, config.path)
    [entry] = json.loads((home.path / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0]["hooks"]
    payload = json.dumps({"session_id": "s", "hook_event_name": "SessionStart"})
    subprocess.run(entry["command"], shell=True, input=payload, text=True, cwd=home.path, check=True)
    assert len(list((home.store / "tasks/open").iterdir())) == 1


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": {"Stop": 1}}'])
def test_settings_that_make_no_sense_are_left_alone(home, text):
    file = home.path / ".claude/settings.json"
    write(file, text)
    with pytest.raises(KnowngoodError):
        install_hooks(load_config(home.config), Agent("claude-code"), home.config)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("command", "is_ours"),
    [
        ("knowngood hook codex", True),
        ("'/my tools/knowngood' --config a.toml hook codex 2>/dev/null || true", True),
        ("python3 -P -m knowngood hook codex", True),
        ("echo knowngood hook codex", False),
        ("knowngood hook codex && say done", False),
        ("knowngood snapshot", False),
    ],
)
def test_a_hook_that_does_more_than_call_ours_is_the_users(home, command, is_ours):
    write(home.path / ".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [{"command": command}]}]}})
    assert remove_hooks(None, Agent("codex")).changed == is_ours


def test_hooks_can_be_installed_before_there_is_a_config(home):
    home.config.unlink()
    done = home.run("hook", "install", "codex")
    assert (done.returncode, "knowngood init" in done.stderr) == (0, True)
    assert str(home.config) in (home.path / ".codex/hooks.json").read_text()
