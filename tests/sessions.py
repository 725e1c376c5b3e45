"""A code repository, and agents that send payloads and write transcripts as the real ones do."""

import json
from datetime import UTC, datetime

from knowngood.capture.sessions.hook_errors import recent_hook_errors
from knowngood.config.load import load_config
from knowngood.operations.hooks.entry import handle_event
from knowngood.queries.reader import open_reader
from knowngood.queries.tasks.catalog import Catalog
from support import git, write

TOKEN = "ghp" + "_" + "Zq7Lm2Xv9Rt4Bn8Kc3Wd6Hy1Pj5Sf0Ga2UeT"
CART = "".join(f"line {number}\n" for number in range(1, 21))


def make_repository(folder):
    write(folder / "cart.py", CART)
    write(folder / "notes.txt", "notes\n")
    git(folder, "init", "-q", "-b", "main")
    commit_all(folder, "Start")
    return folder


def commit_all(folder, subject, *options):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", subject, *options)
    return git(folder, "rev-parse", "HEAD")


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def checkpoints(home):
    """Oldest first."""
    with open_reader(load_config(home.config)) as reader:
        return list(Catalog(reader.history, reader.machine.config))[::-1]


def commit_count(home):
    return int(git(home.mirror, "rev-list", "--count", "HEAD"))


def outcomes(checkpoint):
    return [(each.command, each.status, each.exit_code) for each in checkpoint.commands]


class Session:
    """Each model reply uses 10 fresh input tokens, 5 of output, and reads 100 from the cache."""

    def __init__(self, home, folder, name="one"):
        self.home, self.folder, self.name = home, folder, name
        self.transcript = home.path / "transcripts" / f"{name}.jsonl"
        self.transcript.parent.mkdir(exist_ok=True)
        self.count = 0

    def payload(self, event, **fields):
        common = {"session_id": self.name, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        return json.dumps(common | {"hook_event_name": event} | fields)

    def send(self, event, **fields):
        handle_event(self.agent, None, self.payload(event, **fields).encode)
        assert recent_hook_errors(self.home.store) == []

    def log(self, *lines):
        now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        with self.transcript.open("a") as file:
            file.writelines(json.dumps({"timestamp": now} | line) + "\n" for line in lines)

    def next_id(self):
        self.count += 1
        return f"{self.name}-{self.count}"

    def start(self, source="startup"):
        self.send("SessionStart", source=source)
        return self

    def end(self):
        self.send("SessionEnd")


class Claude(Session):
    agent = "claude-code"

    def reply(self, *blocks):
        usage = {
            "input_tokens": 10,
            "output_tokens": 5,
            "cache_read_input_tokens": 100,
            "cache_creation_input_tokens": 7,
        }
        message = {"id": self.next_id(), "model": "large", "usage": usage}
        for block in ({"type": "text", "text": "a reply"}, *blocks):
            self.log({"type": "assistant", "message": message | {"content": [block]}})

    def tool(self, name, arguments, *, does=None, error=None, source="config", refused=False, response=None):
        call = {"tool_name": name, "tool_input": arguments, "permission_mode": "default"}
        call_id = self.next_id()
        self.reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        self.send("PreToolUse", tool_use_id=call_id, **call)
        if refused or source != "config":
            self.send("PermissionRequest", **call)
        if does:
            does()
        if error:
            self.send("PostToolUseFailure", tool_use_id=call_id, error=error, duration_ms=20, **call)
        elif not refused:
            self.send(
                "PostToolUse", tool_use_id=call_id, tool_response=response or {}, duration_ms=20, **call
            )
        block = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": error or "",
            "is_error": bool(error or refused),
        }
        verdict = (
            {"toolDenialKind": "user-rejected"}
            if refused
            else {"permissionDecision": {"decision": "accept", "source": source}}
        )
        self.log({"type": "user", "message": {"content": [block]}, "toolUseResult": response or {}} | verdict)

    def shell(self, command, code=0, output="", **options):
        self.tool(
            "Bash", {"command": command}, error=f"Exit code {code}\n{output}" if code else None, **options
        )

    def write(self, name, text):
        path = self.folder / name
        self.tool("Write", {"file_path": str(path), "content": text}, does=lambda: write(path, text))


class Codex(Session):
    agent = "codex"

    def shell(self, command, code=0, output="", *, refused=False):
        call, call_id = {"tool_name": "Bash", "tool_input": {"command": command}}, self.next_id()
        usage = {"input_tokens": 110, "cached_input_tokens": 100, "output_tokens": 5}
        self.log(
            {
                "type": "token_usage_record",
                "payload": {"response_id": self.next_id(), "model": "large", "usage": usage},
            },
            {"type": "event_msg", "payload": {"type": "token_count", "info": {"last_token_usage": usage}}},
        )
        self.send("PreToolUse", tool_use_id=call_id, **call)
        item = {"type": "CommandExecution", "id": call_id, "command": ["/bin/bash", "-lc", command]}
        if refused:
            self.send("PermissionRequest", **call)
            item |= {"status": "declined"}
        else:
            self.send("PostToolUse", tool_use_id=call_id, tool_response=output, **call)
            item |= {
                "status": "failed" if code else "completed",
                "exit_code": code,
                "aggregated_output": output,
            }
        self.log({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})


class Gemini(Session):
    agent = "gemini-cli"

    def shell(self, command, code=0, output="", *, refused=False):
        call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
        reply = {
            "id": self.next_id(),
            "type": "gemini",
            "model": "large",
            "tokens": {"input": 110, "cached": 100, "output": 5},
        }
        told = {"id": self.next_id(), "name": "run_shell_command", "args": {"command": command}}
        self.log(reply, reply | {"toolCalls": [told | {"status": "scheduled"}]})
        self.send("BeforeTool", **call)
        if refused:
            self.send("Notification", notification_type="ToolPermission", details={"command": command})
            status, response = "cancelled", {"error": "User denied execution."}
        else:
            text = f"Output: {output}\n" + (f"Exit Code: {code}\n" if code else "") + "Process Group PGID: 7"
            self.send("AfterTool", tool_response={"llmContent": text}, **call)
            status, response = "success", {"output": text}
        self.log(
            reply
            | {
                "toolCalls": [
                    told | {"status": status, "result": [{"functionResponse": {"response": response}}]}
                ]
            }
        )
