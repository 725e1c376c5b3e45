"""Codex shows its hooks a failed command just as a good one. Only its transcript has the outcome."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from knowngood.capture.sessions.agent import Agent, Json, number, real_path, shell_status, table, text
from knowngood.capture.tasks.call import Call

if TYPE_CHECKING:
    from knowngood.model.checkpoint import CommandStatus

_STATUSES: dict[str, CommandStatus] = {"completed": "passed", "failed": "failed", "declined": "denied"}


def from_hook(stage: str, payload: Json, call: Call) -> Call | None:
    if stage != "after":
        return call
    patched = call.paths and text(payload.get("tool_response")).startswith("Exit code: 0\n")
    return call._replace(status="passed" if patched else "unknown")


def from_transcript(line: Json, agent: Agent, folder: str) -> Iterator[Call]:
    event = table(line.get("payload"))
    item = table(event.get("item")) if event.get("type") == "item_completed" else {}
    call = Call(id=text(item.get("id")), status=_STATUSES.get(text(item.get("status")), "unknown"))
    if item.get("type") == "CommandExecution":
        yield call.updated_by(_command(item, call.status))
    elif item.get("type") == "FileChange":
        paths = [real_path(folder, path) for path in table(item.get("changes"))]
        yield call._replace(tool="apply_patch", paths=paths or None)
    elif item.get("type") == "McpToolCall":
        yield call._replace(tool=f"mcp__{text(item.get('server'))}__{text(item.get('tool'))}")


def _command(item: Json, said: CommandStatus | None) -> Call:
    words = [text(word) for word in item["command"]] if isinstance(item.get("command"), list) else []
    through_shell = len(words) == 3 and words[1] in ("-lc", "-c")
    command = words[2] if through_shell else shlex.join(words) or text(item.get("command"))
    call = Call(tool="Bash", command=command or None)
    code, output, took = (
        item.get("exit_code"),
        text(item.get("aggregated_output")),
        table(item.get("duration")),
    )
    if said == "denied" or not isinstance(code, int):
        return call._replace(status="unknown" if said == "passed" else said)
    seconds = (number(took.get("secs")) or 0) + (number(took.get("nanos")) or 0) / 1e9 if took else None
    if code == 124 and re.search(r"(?i)timed out", output):
        return call._replace(status="timed_out", duration=seconds, tail=output)
    status = "failed" if said == "failed" and not code else shell_status(code, output)
    return call._replace(status=status, exit_code=code, duration=seconds, tail=output)
