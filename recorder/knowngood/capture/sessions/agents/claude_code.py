"""Claude Code has no field for an exit code, and tells of approvals only in its transcript."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from knowngood.capture.sessions.agent import Agent, Json, content, number, shell_status, table, tables, text
from knowngood.capture.tasks.call import Call

if TYPE_CHECKING:
    from knowngood.model.checkpoint import Decider

_DECIDERS: dict[str, Decider] = {"user": "user", "mode": "mode", "config": "config", "hook": "hook"}


def from_hook(stage: str, payload: Json, call: Call) -> Call | None:
    if stage != "after":
        return call
    if payload["hook_event_name"] == "PermissionDenied":
        outcome = Call(status="denied", by="mode")
    elif payload["hook_event_name"] == "PostToolUse":
        outcome = _success(table(payload.get("tool_response")))
    else:
        outcome = _failure(text(payload.get("error")), interrupted=bool(payload.get("is_interrupt")))
    milliseconds = number(payload.get("duration_ms"))
    return call.updated_by(outcome)._replace(duration=milliseconds and milliseconds / 1000)


def from_transcript(line: Json, agent: Agent, folder: str) -> Iterator[Call]:
    for block in tables(table(line.get("message")).get("content")):
        if block.get("type") == "tool_use":
            yield agent.call(block.get("id"), block.get("name"), block.get("input"), folder)
        elif block.get("type") == "tool_result":
            yield _result(line, block)._replace(id=text(block.get("tool_use_id")))


def _result(line: Json, block: Json) -> Call:
    decision, denial = table(line.get("permissionDecision")), text(line.get("toolDenialKind"))
    source, output = text(decision.get("source")), content(block.get("content"))
    by_user = source.startswith("user") or denial == "user-rejected" or bool(line.get("toolDenialByPerson"))
    by_mode = decision.get("reasonType") in ("mode", "classifier")
    by = _DECIDERS.get("user" if by_user else "mode" if by_mode else source)
    if denial or decision.get("decision") == "reject":
        return Call(status="denied", by=by or ("config" if denial == "permission-rule" else None))
    if block.get("is_error"):
        outcome = _failure(output, interrupted=False)
    else:
        outcome = _success(table(line.get("toolUseResult")))
    return outcome._replace(by=by, asked=source == "user_temporary" or source == "user_permanent" or None)


def _success(response: Json) -> Call:
    """It also calls it a success when a command goes on in the background, or `grep` exits 1."""
    unsure = ("interrupted", "backgroundTaskId", "taskId", "returnCodeInterpretation")
    return Call(status="unknown" if any(map(response.get, unsure)) else "passed")


def _failure(error: str, *, interrupted: bool) -> Call:
    if error.startswith("The user doesn't want to"):
        return Call(status="denied", by="user")
    found = re.match(r"(?:Error: )?Exit code (\d{1,9})\n?", error)
    output = error[found.end() :] if found else error
    if output.startswith("Command timed out"):
        return Call(status="timed_out", tail=output)
    if interrupted or "[Request interrupted by user" in output[:200]:
        return Call(status="unknown")
    if found:
        return Call(status=shell_status(int(found[1]), output), exit_code=int(found[1]), tail=output)
    return Call(status="could_not_run" if error.startswith("<tool_use_error>") else "failed")
