"""The commands of docs/undo.md give the output that it shows."""

import re
import shlex
from pathlib import Path

from in_process import ask

PAGE = Path(__file__).parents[1] / "docs/undo.md"
SESSION = re.compile(r"```console\n\$ knowngood (.*)\n((?s:.*?))```")
VARIABLE = re.compile(r"\b[0-9a-f]{7}\b|\d+ (?:s|min) ago|\d{4}-\d\d-\d\d \d\d:\d\d|\d+ KB")


def config(model, mode, key):
    return f"model: {model}\napprovals:\n  mode: {mode}  # for each command\napi_key: sk-proj-{key * 3}\n"


def drift(home):
    old_key, new_key = "a1B2c3D4e5F6g7H8", "z9Y8x7W6v5U4t3S2"
    home.write(
        {"config.yaml": config("acme-large", "manual", old_key), "MEMORY.md": "- The office is in Oslo.\n"}
    )
    ask("good")
    for files in (
        {"config.yaml": config("acme-small", "manual", new_key)},
        {"config.yaml": config("acme-small", "off", new_key)},
        {"MEMORY.md": "- The office is in Oslo.\n- Deploys are on Fridays.\n"},
    ):
        home.write(files)
        ask("snapshot", "--trigger", "schedule")


def steady(text):
    return VARIABLE.sub("…", text).split()


def test_the_walkthrough_is_what_happens(home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LOGNAME", "ops")
    drift(home)
    sessions = SESSION.findall(PAGE.read_text())
    assert len(sessions) == 6
    for command, shown in sessions:
        assert steady(ask(*shlex.split(command))) == steady(shown), command
