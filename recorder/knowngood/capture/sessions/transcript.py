"""Reads on in a session's transcripts, for what hooks do not tell: outcomes, approvals and usage."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from knowngood.capture.sessions.agent import Agent, table
from knowngood.capture.sessions.ledger import Ledger, open_ledger
from knowngood.capture.tasks.assemble import of_kind
from knowngood.capture.tasks.spool import Event
from knowngood.capture.tasks.task import Task
from knowngood.config.policy.profile import load_profile
from knowngood.formats.encoding import decode_lossy
from knowngood.formats.usage import UsageReader
from knowngood.model import limits
from knowngood_filters.secrets.placeholder import PLACEHOLDER

_MARK_BYTES = 256
_TIME = re.compile(rb'"timestamp": ?"(\d{4}-\d\d-\d\dT[\d:.]+Z)"')


def read_transcripts(task: Task) -> None:
    """Adds what is new in them to the task's log. Reading a line twice does no harm."""
    if task.start["trigger"] != "hook":
        return
    events = task.events()
    if task.start["resumed"] and not of_kind(events, "prompt", "before", "after", "stop"):
        return
    reader = _Reader(task, events)
    with open_ledger(task.tasks) as ledger:
        for path in _paths(reader.agent, events):
            with suppress(FileNotFoundError, PermissionError), open(path, "rb") as file:
                reader.read_on(file, _digest(f"{task.start['session']} {path}"), ledger)


def _paths(agent: Agent, events: list[Event]) -> list[Path]:
    named = [
        Path(path).expanduser() for path in dict.fromkeys(each.get("transcript") for each in events) if path
    ]
    if pattern := agent.facts.get("side_transcripts"):
        named += [
            side for path in named for side in path.parent.glob(pattern.format(stem=glob.escape(path.stem)))
        ]
    return [path for path in named if os.path.isfile(path)]


class _Reader:
    def __init__(self, task: Task, events: list[Event]) -> None:
        self.agent = Agent(task.start["agent"])
        self._task = task
        self._markers = [marker.encode() for marker in self.agent.facts["call_markers"]]
        specs = [rule.usage for rule in load_profile(self.agent.name).rules if rule.usage]
        self._usage = UsageReader(specs[0]) if specs else None
        self._redactor = task.tasks.redactor()
        # A secret that stood in a command may come again in its output, with nothing around it to tell by.
        commands = (event["call"].get("command", "") for event in of_kind(events, "before"))
        self._redactor.remember([found for command in commands for found in PLACEHOLDER.findall(command)])

    def read_on(self, file: BinaryIO, name: str, ledger: Ledger) -> None:
        offset, mark = ledger.offset(name)
        if _mark(file, offset) != mark:
            offset = 0
        file.seek(offset)
        found: list[Event] = []
        may_be_old = self._task.start["resumed"] and not offset
        for line, end in _lines(file):
            if may_be_old and _time_of(line) >= self._task.start["time"]:
                # A resumed session's own work begins here.
                found, may_be_old = [], False
            found += self._events(line, f"{name}@{offset}")
            offset = end
        self._task.spool.extend(list(self._ours(found, ledger)))
        ledger.set_offset(name, offset, _mark(file, offset))

    def _events(self, line: bytes, place: str) -> Iterator[Event]:
        if self._usage and (usage := self._usage.read(line)):
            model = self._redactor.redact_text(usage.model or "unknown")
            yield {"event": "reply", "id": _digest(usage.id or place), "model": model, "counts": usage.counts}
        if any(marker in line for marker in self._markers):
            for call in self.agent.adapter.from_transcript(_parsed(line), self.agent, str(self._task.folder)):
                if call.id:
                    yield {"event": "told", "call": call.redacted(self._redactor).to_json()}

    def _ours(self, found: list[Event], ledger: Ledger) -> Iterator[Event]:
        """A call that another task counted is kept only to be matched with one that our hooks saw."""
        for event in found:
            ours = ledger.claim(event.get("id") or _digest(event["call"]["id"]), self._task.start["id"])
            if ours or event["event"] == "told":
                yield event | {"ours": ours}


def _lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each line with the offset after it. A huge one is passed over, and an unfinished one is read again."""
    start = file.tell()
    while line := file.readline(limits.USAGE_LINE_BYTES):
        if line.endswith(b"\n"):
            is_whole = file.tell() - start == len(line)
            start = file.tell()
            yield line if is_whole else b"", start
        elif len(line) < limits.USAGE_LINE_BYTES:
            yield line, start


def _parsed(line: bytes) -> dict[str, object]:
    try:
        return table(json.loads(decode_lossy(line)))
    except (ValueError, RecursionError):
        return {}


def _time_of(line: bytes) -> float:
    found = _TIME.search(line)
    with suppress(ValueError):
        return datetime.fromisoformat(found[1].decode()).timestamp() if found else 0
    return 0


def _mark(file: BinaryIO, offset: int) -> str:
    length = min(offset, _MARK_BYTES)
    return hashlib.blake2s(os.pread(file.fileno(), length, offset - length), digest_size=4).hexdigest()


def _digest(name: str) -> str:
    return hashlib.blake2s(name.encode(errors="surrogatepass"), digest_size=10).hexdigest()
