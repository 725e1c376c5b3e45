"""The command that `hook install` puts in an agent's settings."""

import shlex
import sys
from functools import cache
from pathlib import Path
from typing import Any

NEVER_FAILS = " 2>/dev/null || true"
# A comment on our command tells `remove` which level of the settings stood there, empty, before we came.
FOUND_LIST, FOUND_MAP = " # found []", " # found {}"


def hook_command(config_file: Path, agent_name: str) -> str:
    """The command line that an agent's hook runs.

    It has whole paths, as the agent's PATH may differ. It cannot fail, even with knowngood gone.
    """
    script = Path(sys.executable).with_name("knowngood")
    # -P keeps the files of the agent's project from being imported.
    words = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "knowngood"]
    return shlex.join([*words, "hook", agent_name, "--config", str(config_file)]) + NEVER_FAILS


def own_hooks(config_file: Path, agent_name: str) -> tuple[str, ...]:
    """Each way in which this installation writes it for this config."""
    return tuple(hook_command(config_file, agent_name) + comment for comment in ("", FOUND_LIST, FOUND_MAP))


@cache
def own_fields(agent_name: str) -> dict[str, dict[str, Any]]:
    """What stands beside the command, for each event. Empty for an agent in which we put no hooks."""
    from knowngood.capture.sessions.agent import Agent, agent_names

    if agent_name not in agent_names():
        return {}
    facts = Agent(agent_name).facts
    entry, differing = {"type": "command", **facts["entry"]}, facts.get("entry_for", {})
    return {event: entry | differing.get(event, {}) for event in facts["events"]}
