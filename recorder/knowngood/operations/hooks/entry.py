"""Records an agent's hook events. It never fails, and a tool event is no more than one line in a log.

The engine is loaded only when an event needs it.
"""

import json
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from knowngood.capture.sessions.agent import Agent, Json, agent_names, table, text
from knowngood.capture.tasks.call import Call
from knowngood.capture.tasks.spool import Spool, Tasks, read_json
from knowngood.config.locations import config_path, default_store, store_named_in
from knowngood.formats.encoding import decode_lossy
from knowngood.model.errors import KnowngoodError
from knowngood.store.version import require_known_store

if TYPE_CHECKING:
    from knowngood.operations.hooks.session import Session

# Carries on in the background, and returns a function that lets the agent go on.
Detach = Callable[[], Callable[[], None]]

_TASK_LENGTH = 200


def stay() -> None:
    """The agent waits to the end."""


def handle_event(
    name: str, config_file: str | None, read_payload: Callable[[], bytes], detach: Detach = lambda: stay
) -> str | None:
    """Records one event, and returns the reply for the agent if there is one. An error is only logged."""
    store = default_store()
    try:
        # Read first, so that the agent never writes to a closed pipe.
        data = read_payload()
        config = config_path(config_file)
        store = store_named_in(config)
        require_known_store(store)
        return _handle(Agent(name), _payload(data), Tasks(store), config, detach)
    except BaseException as error:
        with suppress(BaseException):
            from knowngood.capture.sessions.hook_errors import log_hook_error

            log_hook_error(store, name if name in agent_names() else "unknown", error)
        return None


def _handle(agent: Agent, payload: Json, tasks: Tasks, config: Path, detach: Detach) -> str | None:
    stage = agent.stage(payload)
    spool = tasks.spool(_spool_name(agent, payload["session_id"]))
    if stage is None or (stage == "end" and not spool.is_open):
        return None
    call = agent.from_hook(stage, payload) if stage in ("before", "asked", "after") else None
    if stage == "asked" and call is None:
        return None
    if not spool.is_open or (call is None and (stage != "prompt" or spool.idle.exists())):
        go_on = detach() if stage == "stop" and spool.is_open else stay
        return _session(config, agent, payload, spool).handle(stage, call, go_on)
    may_have_committed = stage == "after" and call and _may_have_committed(call, spool)
    with spool.next_in_line():
        if call and not may_have_committed:
            go_on = detach()
            go_on()  # loading the redactor takes as long as all the rest
        note(stage, payload, call, tasks, spool)
    if call and may_have_committed:
        _session(config, agent, payload, spool).after_commit(call)
    return None


def _session(config: Path, agent: Agent, payload: Json, spool: Spool) -> "Session":
    from knowngood.operations.hooks.session import Session

    return Session(config, agent, payload, spool)


def note(stage: str, payload: Json, call: Call | None, tasks: Tasks, spool: Spool) -> None:
    """Appends the event. Of a prompt nothing is kept, unless the config asks for its first line."""
    event: Json = {"event": stage, "time": time.time(), "transcript": text(payload.get("transcript_path"))}
    if call:
        event["call"] = call.redacted(tasks.redactor()).to_json()
    elif stage == "prompt" and tasks.settings().get("task_from_prompt"):
        line = text(payload.get("prompt")).strip().partition("\n")[0]
        event["line"] = tasks.redactor().redact_text(line).strip()[:_TASK_LENGTH]
    spool.extend([event])
    if call or stage == "prompt":
        spool.idle.unlink(missing_ok=True)


def _may_have_committed(call: Call, spool: Spool) -> bool:
    """Whether HEAD has moved since the last look at the work tree."""
    reflog = call.command and table(read_json(spool.start)).get("reflog")
    if not reflog or not spool.baseline.exists():
        return False
    try:
        return os.stat(reflog).st_mtime_ns >= spool.baseline.stat().st_mtime_ns
    except FileNotFoundError:
        return "commit" in (call.command or "")


def _payload(data: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        payload = table(json.loads(decode_lossy(data)))
        if text(payload.get("session_id")):
            return payload
    raise KnowngoodError(
        "the payload is not a JSON object with a session_id",
        "Set the hooks up again: knowngood hook install AGENT",
    )


def _spool_name(agent: Agent, session: str) -> str:
    """Safe as a folder's name, whatever the id holds."""
    checksum = zlib.crc32(session.encode(errors="surrogatepass"))
    return f"{agent.name}-{re.sub('[^0-9A-Za-z-]', '', session)[:64]}-{checksum:08x}"
