"""An open task: what its log says of it, and the looks at its work tree that add to the log."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from knowngood.capture.tasks.assemble import assemble, edits_digest, edits_in, new_id, of_kind, split_at_cuts
from knowngood.capture.tasks.call import fingerprint
from knowngood.capture.tasks.details import Details, detailed_ids, load_details
from knowngood.capture.tasks.owner import is_alive
from knowngood.capture.tasks.spool import Event, Spool, Tasks, read_json, write_json
from knowngood.capture.tasks.witnessed import witnessed_calls
from knowngood.capture.tasks.worktree import Baseline, Look
from knowngood.model.checkpoint import TaskState, Trigger
from knowngood_mirror import worktree

# A session that has been silent this long counts as interrupted, unless its process is known to live.
_SILENCE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Opening:
    """What is known of a task when it starts."""

    task: str
    trigger: Trigger
    folder: Path
    scope: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    agent: str | None = None
    session: str | None = None
    # The same for each run of one scheduled job.
    job: str | None = None
    owner: tuple[int, str] | None = None
    # Whether its transcript may begin with the work of an earlier session.
    resumed: bool = False


class Task:
    """All that writes is for the holder of the spool's lock."""

    def __init__(self, tasks: Tasks, spool: Spool, start: Event) -> None:
        self.tasks = tasks
        self.spool = spool
        self.start = start
        self.folder = Path(start["folder"])

    @classmethod
    def load(cls, tasks: Tasks, spool: Spool) -> "Task | None":
        start = read_json(spool.start)
        return cls(tasks, spool, start) if start else None

    @classmethod
    def begin(cls, tasks: Tasks, spool: Spool, opening: Opening, snapshot: int | None) -> "Task":
        """The log comes last: until it is there, the task is not open."""
        redactor, now = tasks.redactor(), time.time()
        hide = redactor.redact_text
        top = worktree.top(opening.folder)
        start = vars(opening) | {
            "event": "start",
            "time": now,
            "id": new_id(now),
            "task": hide(opening.task),
            "scope": [hide(text) for text in opening.scope],
            "evidence": [hide(text) for text in opening.evidence],
            "folder": os.path.realpath(top or opening.folder),
            "reflog": top and str(worktree.reflog_file(top)),
            "snapshot": snapshot,
            "job": opening.job and fingerprint(redactor, opening.job),
        }
        write_json(spool.start, start)
        task = cls(tasks, spool, start)
        task.start_afresh()
        spool.extend([])
        return task

    def events(self) -> list[Event]:
        return [self.start, *self.spool.events()]

    @property
    def state(self) -> TaskState:
        events = self.events()
        if ends := of_kind(events, "end"):
            state: TaskState = ends[0]["state"]
            return state
        if owner := self.start["owner"]:
            alive = is_alive(*owner)
        elif self.start["trigger"] == "hook":
            alive = time.time() - events[-1]["time"] < _SILENCE_SECONDS
        else:
            # Between its checks, a task that was begun by hand has no process to lose.
            calls = witnessed_calls(events)[-1:]
            at_rest = self.start["trigger"] == "manual" and all(each.finished for each in calls)
            alive = at_rest or self.spool.is_running
        return "open" if alive else "interrupted"

    @property
    def has_ended(self) -> bool:
        return bool(of_kind(self.spool.events(), "end"))

    def parts(self, *, live: bool = False) -> list[Details]:
        """The task's checkpoints so far.

        With `live`, the work tree counts as it is now. Nothing is written.
        """
        events, left = self.events(), self._baseline()
        if live and not self.has_ended and not self.spool.idle.exists() and (look := self._look()):
            events, left = [*events, self._seen(look)], look.baseline()
        cuts = [Baseline.from_json(cut["left"]) if cut["left"] else None for cut in of_kind(events, "cut")]
        parts = assemble(events, self.state)
        return [
            Details(part.checkpoint, part.edits, at) for part, at in zip(parts, [*cuts, left], strict=False)
        ]

    def look(self) -> None:
        """Takes what happened in the work tree since the last look as the task's doing."""
        if not self.spool.idle.exists() and (look := self._look()):
            self.spool.extend([self._seen(look)])
            write_json(self.spool.baseline, look.baseline().to_json())

    def start_afresh(self) -> None:
        """Takes it as someone else's."""
        if look := self._look():
            write_json(self.spool.baseline, look.baseline().to_json())

    def end(self, state: TaskState, when: float | None = None) -> None:
        self.look()
        self.spool.extend([{"event": "end", "state": state, "time": when or time.time()}])

    def split_at_commit(self, snapshot: int | None) -> None:
        left, now = self._baseline(), time.time()
        self.spool.append("cut", id=new_id(now), snapshot=snapshot, left=left and left.to_json())

    def has_new_commits(self) -> bool:
        look = self._look(copying=False)
        return bool(look and {commit.id for commit in look.commits()} - self._of_others()[1])

    def edits_now(self) -> str:
        """A digest of the files that the task has edited, as they stand."""
        look = None if self.spool.idle.exists() else self._look(copying=False)
        return edits_digest(
            edits_in([*split_at_cuts(self.events())[-1], *([self._seen(look)] if look else [])])
        )

    def _baseline(self) -> Baseline | None:
        saved = read_json(self.spool.baseline)
        return Baseline.from_json(saved) if saved else None

    def _look(self, *, copying: bool = True) -> Look | None:
        """None if the task began in no work tree."""
        if not self.start["reflog"]:
            return None
        return Look(self.folder, self.tasks, self._baseline(), copying=copying)

    def _seen(self, look: Look) -> Event:
        paths, commits = self._of_others()
        return {
            "event": "look",
            "time": look.time,
            "head_before": look.since and look.since.head,
            "head": look.head,
            "edits": [each.to_json() for each in look.edits() if str(self.folder / each.path) not in paths],
            "commits": [each.to_json() for each in look.commits() if each.id not in commits],
            "unseen": look.unseen(),
        }

    def _of_others(self) -> tuple[set[str], set[str]]:
        """The files that only other sessions' tools wrote here since the last look, and their commits."""
        baseline = self._baseline()
        if self.start["trigger"] != "hook" or baseline is None:
            return set(), set()
        paths, commits = set(), set()
        for other in open_tasks(self.tasks):
            if other.spool.folder != self.spool.folder and other.start["trigger"] == "hook":
                events = other.events()
                paths |= _written(events, baseline.time)
                commits |= {each["id"] for look in of_kind(events, "look") for each in look["commits"]}
        for details in self._ended_since(baseline.time):
            paths |= {str(self.folder / each.path) for each in details.checkpoint.files}
            commits |= {each.id for each in details.checkpoint.commits}
        return paths - _written(self.events(), baseline.time), commits

    def _ended_since(self, since: float) -> list[Details]:
        """Other sessions in this folder."""
        recent = (
            load_details(self.tasks, each)
            for each in detailed_ids(self.tasks)
            if (self.tasks.details / f"{each}.json").stat().st_mtime > since
        )
        return [
            details
            for details in filter(None, recent)
            if details.checkpoint.trigger == "hook"
            and details.checkpoint.session != self.start["session"]
            and Path(details.checkpoint.folder).expanduser() == self.folder
        ]


def open_tasks(tasks: Tasks) -> list[Task]:
    """The tasks that have not ended, oldest first."""
    loaded = filter(None, (Task.load(tasks, spool) for spool in tasks.spools()))
    return sorted(loaded, key=lambda task: task.start["time"])


def _written(events: list[Event], since: float) -> set[str]:
    calls = (event["call"] for event in of_kind(events, "before", "after") if event["time"] >= since)
    return {path for call in calls for path in call.get("paths", ())}
