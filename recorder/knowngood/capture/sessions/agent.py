"""What is known of an agent's hooks, and how a tool's arguments become a call."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import rtoml

from knowngood.capture.tasks.call import Call
from knowngood.model.errors import UsageError

if TYPE_CHECKING:
    from knowngood.model.checkpoint import CommandStatus

Json = dict[str, Any]

_FOLDER = Path(__file__).with_name("agents")
_DOMAIN = r"https?://(?:[^/\s]*@)?([\w.-]+)"


class Adapter(Protocol):
    """An agent's module in `agents`."""

    def from_hook(self, stage: str, payload: Json, call: Call) -> Call | None:
        """`call` with what else the payload says of it, or None if the payload is about no call."""

    def from_transcript(self, line: Json, agent: Agent, folder: str) -> Iterator[Call]:
        """What one line says of calls."""


class Agent:
    def __init__(self, name: str) -> None:
        if name not in agent_names():
            raise UsageError(
                "that agent has no hooks that knowngood knows", f"Choose from {', '.join(agent_names())}."
            )
        self.name = name
        stem = name.replace("-", "_")
        self.facts: Json = rtoml.load(_FOLDER / f"{stem}.toml")
        self.adapter: Adapter = importlib.import_module(f"knowngood.capture.sessions.agents.{stem}")

    def stage(self, payload: Json) -> str | None:
        """What a payload means, or None if it is of no use."""
        background = self.facts.get("background_folder")
        if (
            background
            and not payload.get("transcript_path")
            and re.search(background, text(payload.get("cwd")))
        ):
            return None
        stage: str | None = self.facts["events"].get(text(payload.get("hook_event_name")))
        return stage

    def from_hook(self, stage: str, payload: Json) -> Call | None:
        call = self.call(
            payload.get("tool_use_id"), payload.get("tool_name"), payload.get("tool_input"), cwd(payload)
        )
        mode = text(payload.get("permission_mode")) or None
        return self.adapter.from_hook(
            stage, payload, call._replace(mode=mode, asked=stage == "asked" or None)
        )

    def call(self, call_id: object, tool: object, arguments: object, folder: str) -> Call:
        """A tool call, with only its command, file names and domain taken from the arguments."""
        known = self.facts["tools"].get(text(tool), {})
        command, path, url = (
            text(table(arguments).get(known.get(kind, ""))) for kind in ("command", "path", "url")
        )
        paths = re.findall(known["paths"], path) if "paths" in known else [path]
        domain = re.search(_DOMAIN, url) if url else None
        return Call(
            id=text(call_id) or None,
            tool=text(tool) or None,
            command=command or None,
            paths=[real_path(folder, each) for each in paths if each] or None,
            domain=domain[1] if domain else None,
        )


def agent_names() -> list[str]:
    return sorted(name[:-5].replace("_", "-") for name in os.listdir(_FOLDER) if name.endswith(".toml"))


def cwd(payload: Json) -> str:
    return text(payload.get("cwd")) or os.getcwd()


def real_path(folder: str, path: str) -> str:
    """The absolute path, with links among its folders followed, as in the name of a work tree's top."""
    parent, name = os.path.split(os.path.join(folder, path.strip().replace("\0", "")))
    return os.path.join(os.path.realpath(parent), name)


def shell_status(exit_code: int, output: str) -> CommandStatus:
    """How a shell command ended.

    A shell has two exit codes for a program that it could not start, and says why.
    """
    if exit_code in (126, 127) and re.search(
        r"(?i)not found|no such file|permission denied|cannot execute", output
    ):
        return "could_not_run"
    return "failed" if exit_code else "passed"


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def content(value: object) -> str:
    """A string, or the text in a list of blocks."""
    return text(value) or "\n".join(text(block.get("text")) for block in tables(value))


def number(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e18 else None
