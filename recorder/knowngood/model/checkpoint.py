"""A checkpoint and its parts. schemas/checkpoint.json is made from them."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from knowngood.model.jsontext import Json
from knowngood.model.records import Count, Record
from knowngood_filters.model import Category, Risk

CommandStatus = Literal["passed", "failed", "timed_out", "could_not_run", "denied", "unknown"]

FORMAT = 1
NO_WORK_TREE = "its folder is in no git work tree"

Trigger = Literal["run", "hook", "manual"]
Decider = Literal["user", "config", "mode", "policy", "hook", "unknown"]
TaskState = Literal["open", "ended", "interrupted"]


@dataclass(frozen=True)
class File(Record):
    # From the work tree's top, if it lies there.
    path: str
    # `touched`: a tool wrote it, and no work tree shows how.
    kind: Literal["added", "changed", "removed", "touched"]
    # A keyed hash of what the task left there.
    digest: str | None = None


@dataclass(frozen=True)
class CodeCommit(Record):
    """A commit in the user's repository, with what stays the same when it is rewritten."""

    id: str
    subject: str
    patch_id: str | None
    authored: int


@dataclass(frozen=True)
class Command(Record):
    # In the compact record only the program's name, unless it is a check.
    command: str
    status: CommandStatus
    exit_code: int | None = None
    duration: float | None = None
    check: bool = False
    # A check after which the task edited files.
    stale: bool = False
    # The end of its output, if it did not pass. Never in the compact record.
    tail: str | None = None


@dataclass(frozen=True)
class Permission(Record):
    tool: str
    outcome: Literal["allowed", "denied", "unknown"]
    by: Decider = "unknown"
    mode: str | None = None
    command: str | None = None
    path: str | None = None
    domain: str | None = None


@dataclass(frozen=True)
class RuntimeChange(Record):
    """A change that a snapshot recorded during the task. The snapshot has the values."""

    path: str
    category: Category
    risk: Risk
    why: str


@dataclass(frozen=True)
class Usage(Record):
    """Token counts. `input` leaves out cache reads and writes."""

    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    by_model: dict[str, dict[str, int]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.by_model)


@dataclass(frozen=True)
class Claims(Record):
    """What the agent or person says of the work. None of it is evidence."""

    done: list[str] = field(default_factory=list)
    proposed: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Checkpoint(Record):
    """The record of one task. A later release may add fields and keep the format number."""

    # Begins with the time of its start, so ids sort by age.
    id: Annotated[str, Meta(pattern="^[0-9]{8}-[0-9]{6}-[0-9a-f]{6}$")]
    task: str
    trigger: Trigger
    state: TaskState
    started: str
    # When it ended or, while it has not, when it was last heard of.
    updated: str
    # The top of the work tree, or else the working folder.
    folder: str
    agent: str | None = None
    session: str | None = None
    scope: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    snapshot_before: int | None = None
    snapshot_after: int | None = None
    runtime: list[RuntimeChange] = field(default_factory=list)
    head_before: str | None = None
    head_after: str | None = None
    files: list[File] = field(default_factory=list)
    commits: list[CodeCommit] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    tools: dict[str, Count] = field(default_factory=dict)
    permissions: list[Permission] = field(default_factory=list)
    # The agent's permission modes, in the order they were seen.
    modes: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    claims: Claims = field(default_factory=Claims)
    # Where the evidence does not bear out what is claimed as done.
    flags: list[str] = field(default_factory=list)
    # It made no commit: nothing happened, or a job ended as before and changed nothing.
    activity: bool = False
    # Whether `task` is a prompt's first line, which stays on its machine.
    task_from_prompt: bool = False
    # Why it may have made edits that `files` does not list.
    unseen: list[str] = field(default_factory=list)
    # The snapshots before and after each stretch of its work. What changed between two is not its doing.
    turns: list[list[int]] = field(default_factory=list)
    # When it was undone, and the paths that could not be taken back then.
    undone: str | None = None
    not_undone: list[str] = field(default_factory=list)

    @property
    def short_id(self) -> str:
        return self.id.rpartition("-")[2]

    @property
    def standing(self) -> str:
        """The task's state or, once it is undone, `undone` or `partly undone`."""
        return self.state if self.undone is None else "partly undone" if self.not_undone else "undone"

    @property
    def checks(self) -> list[Command]:
        """The last run of each check, in the order of those runs."""
        latest: dict[str, Command] = {}
        for each in self.commands:
            if each.check:
                latest.pop(each.command, None)
                latest[each.command] = each
        return list(latest.values())

    def to_json(self) -> Json:
        ended = None if self.state == "open" else self.updated
        return {"format": FORMAT, **asdict(self), "ended": ended}
