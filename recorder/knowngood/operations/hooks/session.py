"""The events of an agent's session that take more than a line in its log."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from knowngood.capture.sessions.agent import Agent, Json, cwd
from knowngood.capture.sessions.transcript import read_transcripts
from knowngood.capture.tasks.call import Call
from knowngood.capture.tasks.compact import session_title
from knowngood.capture.tasks.owner import find_owner
from knowngood.capture.tasks.spool import Spool, Tasks
from knowngood.capture.tasks.task import Opening, Task
from knowngood.capture.tasks.witnessed import witnessed_calls
from knowngood.config.load import load_config
from knowngood.operations.hooks.entry import note
from knowngood.operations.tasks.publish import begin_turn, publish, starting
from knowngood.store import tree
from knowngood.store.store import reading


class Session:
    def __init__(self, config: Path, agent: Agent, payload: Json, spool: Spool) -> None:
        self._config = load_config(config)
        self._agent = agent
        self._payload = payload
        self._spool = spool
        self._tasks = Tasks(self._config.store)

    def handle(self, stage: str, call: Call | None, go_on: Callable[[], None]) -> str | None:
        """Records the event, and returns the reply for the agent if there is one.

        Any event opens a session that is not open: its hooks may have been set up half-way.
        `go_on` is called once all of a turn is on disk. The agent need not wait for its commit and delivery.
        """
        if stage == "start" or not self._spool.is_open:
            with starting(self._config, self._opening(stage), self._spool.folder.name):
                pass
        with self._spool.locked() as ours:
            if ours and (task := Task.load(self._tasks, self._spool)):
                self._step(task, stage, call, go_on)
        return self._handoff() if stage == "start" and self._config.checkpoints.handoff_on_start else None

    def after_commit(self, call: Call) -> None:
        """Cuts the session, if it was its own command that moved HEAD, and to a new commit."""
        with self._spool.locked() as ours:
            task = Task.load(self._tasks, self._spool) if ours else None
            if task and _moved_head(task, call) and task.has_new_commits():
                read_transcripts(task)
                task.look()
                publish(self._config, task, cut=True)
            elif task:
                # So that the next command is not held up by the same move.
                os.utime(self._spool.baseline)

    def _step(self, task: Task, stage: str, call: Call | None, go_on: Callable[[], None]) -> None:
        if stage == "prompt" and self._spool.idle.exists():
            begin_turn(self._config, task)
        note(
            {"start": "greeting", "end": "farewell"}.get(stage, stage),
            self._payload,
            call,
            self._tasks,
            self._spool,
        )
        if stage == "stop":
            read_transcripts(task)
            task.look()
            with ExitStack() as turn:
                # In the reverse order, and once: the agent's next event may take the mark away again.
                turn.callback(go_on)
                turn.callback(self._spool.idle.touch, 0o600)
                publish(self._config, task, after_snapshot=turn.close)
        elif stage == "end":
            read_transcripts(task)
            task.end("ended")
            publish(self._config, task)

    def _opening(self, stage: str) -> Opening:
        agent, session = self._agent.name, self._payload["session_id"]
        return Opening(
            session_title(agent, session),
            "hook",
            Path(cwd(self._payload)),
            agent=agent,
            session=session,
            owner=find_owner(self._agent.facts["program"]),
            resumed=stage != "start" or self._payload.get("source", "startup") != "startup",
        )

    def _handoff(self) -> str:
        """The reply that all three agents add to the model's context."""
        with reading(self._config) as store:
            page = (store.history.read(tree.HANDOFF) or b"").decode()
        output = {"hookEventName": self._payload["hook_event_name"], "additionalContext": page}
        return json.dumps({"hookSpecificOutput": output})


def _moved_head(task: Task, call: Call) -> bool:
    if "commit" in (call.command or ""):
        return True
    began = [each.began for each in witnessed_calls(task.events()) if each.finished and each.call.command]
    return bool(began) and os.stat(task.start["reflog"]).st_mtime >= began[-1]
