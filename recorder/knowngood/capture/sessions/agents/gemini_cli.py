"""Gemini CLI calls every command that started a success. The exit code is a line under its output."""

import re
from collections.abc import Iterator

from knowngood.capture.sessions.agent import (
    Agent,
    Json,
    content,
    cwd,
    real_path,
    shell_status,
    table,
    tables,
    text,
)
from knowngood.capture.tasks.call import Call

# The lines that the agent adds after a command's output. The same words further up are the command's own.
_FOOTER = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)|</untrusted_context>|")


def from_hook(stage: str, payload: Json, call: Call) -> Call | None:
    if stage == "asked":
        return _asked(payload, call) if payload.get("notification_type") == "ToolPermission" else None
    if stage == "before":
        return call
    response = table(payload.get("tool_response"))
    error = text(response.get("error")) or text(table(response.get("error")).get("message"))
    return call.updated_by(_outcome(call, content(response.get("llmContent")), error))


def from_transcript(line: Json, agent: Agent, folder: str) -> Iterator[Call]:
    for told in tables(line.get("toolCalls")):
        call = agent.call(told.get("id"), told.get("name"), told.get("args"), folder)
        responses = [
            table(table(each.get("functionResponse")).get("response")) for each in tables(told.get("result"))
        ]
        output, error = (
            "\n".join(text(each.get(name)) for each in responses) for name in ("output", "error")
        )
        if told.get("status") == "cancelled":
            yield call._replace(status="denied", by="user") if "denied" in error.lower() else call
        elif told.get("status") in ("success", "error"):
            failed = told["status"] == "error"
            yield call.updated_by(_outcome(call, output, (error.strip() or "error") if failed else ""))
        else:
            yield call


def _asked(payload: Json, call: Call) -> Call:
    """It names no tool, only the command or file."""
    details = table(payload.get("details"))
    path = text(details.get("filePath"))
    return call._replace(
        command=text(details.get("command")) or None, paths=[real_path(cwd(payload), path)] if path else None
    )


def _outcome(call: Call, output: str, error: str) -> Call:
    if "Output:" not in error and re.search(r"(?i)denied by policy|execution blocked", error):
        return Call(status="denied", by="policy" if "policy" in error else "hook")
    if not call.command:
        return Call(status="failed" if error else "passed")
    output = (output.strip() or error).removeprefix("<untrusted_context>\n")
    if output.startswith("Command was automatically cancelled"):
        return Call(status="timed_out", tail=output)
    footer, body = _split_footer(output)
    if (code := footer.get("Exit Code", "")).lstrip("-").isdecimal():
        return Call(status=shell_status(int(code), body), exit_code=int(code), tail=body)
    if "Signal" in footer:
        return Call(status="failed", tail=body)
    if error:
        return Call(status="could_not_run", tail=error)
    # No exit code means 0, but only of a command that ran to its end.
    return Call(
        status="passed" if output.startswith("Output:") or "Process Group PGID" in footer else "unknown"
    )


def _split_footer(output: str) -> tuple[dict[str, str], str]:
    lines, footer = output.split("\n"), dict[str, str]()
    while lines and (found := _FOOTER.fullmatch(lines[-1])):
        if found[1] and found[2] != "(none)":
            footer.setdefault(found[1], found[2])
        lines.pop()
    return footer, "\n".join(lines).removeprefix("Output: ")
