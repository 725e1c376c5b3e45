"""A home with agents in it, laid out from a map of files."""

import json
import os
from pathlib import Path

from in_process import answer, ask
from knowngood.config.quick import config_file
from knowngood.config.setup import initialise
from support import write

CLAUDE = {".claude/settings.json": {}}
CLAW = {".openclaw/openclaw.json": {}}
RULE = "- Never push to main without asking.\n"
NOTES = "# Notes\n\n- Replies are short.\n- Dates come first.\n"
SCRIPT, OTHER_SCRIPT = "#!/bin/sh\necho one\n", "#!/bin/sh\necho two\n"
SKILL = "---\nname: tides\ndescription: Reads tide tables\n---\nAsk the harbour.\n"


def hook(command, event="PreToolUse"):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def lay(files):
    """`{home}` stands for the home folder, and None deletes."""
    for name, content in files.items():
        path = Path.home() / name
        if content is None:
            path.unlink()
            continue
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        write(path, text.replace("{home}", os.environ["HOME"]))
        if text.startswith("#!"):
            path.chmod(0o755)


def start(files, *arguments):
    lay(files)
    ask("init", *arguments)
    ask("good")


def changes_after(files, exit=0):
    lay(files)
    return answer("snapshot", exit=exit)["changes"]


def alarms(files):
    return [each["why"] for each in changes_after(files) if each["risk"] == "high"]


def loaded(files=None, exit=0):
    """The files by where they are, and the gaps, of all sources. Nothing is recorded for it."""
    lay(files or {})
    initialise(Path(config_file(None)), [])
    sources = answer("loaded", exit=exit)["sources"]
    found = {each["file"]: each for source in sources for each in source["files"]}
    return found, {each["what"]: each["why"] for source in sources for each in source["gaps"]}
