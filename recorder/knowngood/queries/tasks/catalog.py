"""Every checkpoint that a reader can see: the history's and, with a store, open tasks and details."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from knowngood.capture.sessions.transcript import read_transcripts
from knowngood.capture.tasks.assemble import is_empty
from knowngood.capture.tasks.compact import OVERLAPPING, read_recorded, recorded_ids
from knowngood.capture.tasks.details import Details, detailed_ids, expire_details, load_details
from knowngood.capture.tasks.ending import settle, worth_keeping
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.task import open_tasks
from knowngood.config.model import Config
from knowngood.model.checkpoint import Checkpoint, CodeCommit
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.words import plural
from knowngood.store.history import History
from knowngood_mirror import worktree

_SHORTEST_NAME = 4


class Catalog:
    """Lists and finds checkpoints."""

    def __init__(self, history: History, config: Config | None) -> None:
        self.history = history
        self.tasks = Tasks(config.store) if config else None
        self._open: dict[str, Details] = {}
        if config and self.tasks:
            expire_details(self.tasks, config.retention.journal)
            self._open = {
                each.checkpoint.id: each for each in _open_parts(self.tasks, config.retention.journal)
            }

    @cached_property
    def ids(self) -> list[str]:
        """The id of every checkpoint, newest first."""
        local = detailed_ids(self.tasks) if self.tasks else []
        return sorted({*self._open, *local, *recorded_ids(self.history)}, reverse=True)

    def details(self, checkpoint_id: str) -> Details | None:
        """What the store keeps of a task beside its record. None in a mirror, and once that has expired."""
        return self._open.get(checkpoint_id) or (
            load_details(self.tasks, checkpoint_id) if self.tasks else None
        )

    def get(self, checkpoint_id: str) -> Checkpoint | None:
        details = self.details(checkpoint_id)
        return details.checkpoint if details else read_recorded(self.history, checkpoint_id)

    def __iter__(self) -> Iterator[Checkpoint]:
        return filter(None, map(self.get, self.ids))

    def notable(self) -> Iterator[Checkpoint]:
        """The checkpoints without those that were mere activity, unless they used tokens."""
        return (each for each in self if not each.activity or each.usage)

    def begun_during(self, task: Checkpoint) -> Iterator[Checkpoint]:
        later = filter(None, (self.get(each) for each in reversed(self.ids) if each > task.id))
        return takewhile(lambda each: each.started <= task.updated, later)

    def latest(self, *, real: bool = False) -> Checkpoint:
        """The newest checkpoint or, with `real`, the newest in which something happened."""
        wanted = (each for each in self if not real or not (each.activity or is_empty(each)))
        newest = [
            *islice(wanted, OVERLAPPING),
            *(part.checkpoint for part in self._open.values() if not real),
        ]
        if newest:
            return max(newest, key=lambda each: (each.updated, each.id))
        if real:
            return self.latest()
        raise KnowngoodError("no task is recorded yet", "Wrap one: knowngood run -- CMD")

    def find(self, name: str, folder: Path) -> Checkpoint:
        """The checkpoint with this id, end of an id, session, or commit of the repository at `folder`."""
        named = [each for each in self.ids if name in (each, each.rpartition("-")[2])]
        found = self.get(named[0]) if named else self._by_commit(name, folder) or self._by_part(name)
        if found is None:
            raise UsageError(
                "no checkpoint has that id, session or commit", "See them: knowngood checkpoint list"
            )
        return found

    def _by_part(self, name: str) -> Checkpoint | None:
        """The checkpoint named by the start of an id or a commit, or by either end of a session."""
        is_long = len(name) >= _SHORTEST_NAME
        for each in self:
            names = (each.id, each.short_id, each.session or "", *(commit.id for commit in each.commits))
            is_part = any(known.startswith(name) for known in names) or (each.session or "").endswith(name)
            if name == each.session or (is_long and is_part):
                return each
        return None

    def _by_commit(self, revision: str, folder: Path) -> Checkpoint | None:
        top = worktree.top(folder)
        commit = top and worktree.resolve(top, revision)
        if not top or not commit:
            return None
        [facts] = worktree.describe(top, [commit])
        best, found = 0, None
        for checkpoint in self:
            for made in checkpoint.commits:
                if made.id == commit:
                    return checkpoint
                if (likeness := _likeness(top, facts, made, checkpoint)) > best:
                    best, found = likeness, checkpoint
        return found


def _likeness(top: Path, facts: worktree.CommitFacts, made: CodeCommit, checkpoint: Checkpoint) -> int:
    """How surely a commit is a rewritten form of one that a task made. 0 if it is not."""
    same_time = facts.author_time == made.authored
    if facts.patch_id and facts.patch_id == made.patch_id:
        return 3 + same_time
    if not same_time:
        return 0
    # An amend keeps the author's time, but so does another commit of the same second on top of it.
    if worktree.resolve(top, made.id) and not worktree.commits_between(top, facts.id, made.id):
        return 0
    if facts.subject == made.subject:
        return 2
    paths = worktree.paths_between(top, worktree.resolve(top, f"{facts.id}^"), facts.id)
    return int(any(each.path in paths for each in checkpoint.files))


def _open_parts(tasks: Tasks, keep_seconds: float) -> Iterator[Details]:
    """The checkpoints of open tasks.

    A killed task is settled when first noticed, with its files as they are.
    """
    for task in open_tasks(tasks):
        with suppress(OSError), task.spool.locked(wait=False) as ours:
            if ours and task.spool.is_open and not settle(task, keep_seconds):
                read_transcripts(task)
        parts = task.parts(live=True)
        if task.spool.is_open:
            yield from (part for part in parts if worth_keeping(part.checkpoint))


def summary(checkpoint: Checkpoint) -> str:
    counted = (
        (len(checkpoint.files), "file"),
        (len(checkpoint.commits), "commit"),
        (len(checkpoint.runtime), "runtime change"),
    )
    pieces = [plural(count, noun) for count, noun in counted if count]
    if checkpoint.commands:
        statuses = Counter(each.status for each in checkpoint.commands)
        outcomes = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in statuses.items())
        pieces.append(f"{plural(len(checkpoint.commands), 'command')} ({outcomes})")
    if checkpoint.flags:
        pieces.append("claims flagged")
    if not pieces or (checkpoint.unseen and not checkpoint.files):
        pieces.append(without_edits(checkpoint))
    text = ", ".join(pieces)
    return text if checkpoint.standing == "ended" else f"{checkpoint.standing}; {text}"


def without_edits(checkpoint: Checkpoint) -> str:
    """What can be said of the work tree of a task that lists no file."""
    if checkpoint.unseen:
        return "edits not known"
    return "nothing changed" if checkpoint.head_before == checkpoint.head_after else "only HEAD moved"
