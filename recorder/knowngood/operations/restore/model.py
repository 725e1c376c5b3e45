"""What a restore is asked for, what it plans, and what came of it."""

from dataclasses import dataclass, field
from pathlib import Path

from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, MirrorState, Problem, Record, riskiest_first
from knowngood.operations.restore.steps import Owner, Step
from knowngood.queries.reader import Revision


@dataclass(frozen=True)
class Request:
    rev: str
    addresses: tuple[str, ...] = ()
    blank_secrets: bool = False
    memory: bool = False
    exact: bool = False
    # The state to make, where that is not simply the snapshot that `rev` names.
    target: Revision | None = None
    # Pairs of snapshot numbers, oldest first. Only what changed within a pair is then taken back.
    spans: tuple[tuple[int, int], ...] = ()
    # Paths that stay as they are.
    without: frozenset[str] = frozenset()
    is_reject: bool = False


@dataclass(frozen=True)
class Kept(Record):
    """A difference that the restore leaves on purpose, or has no means to fix."""

    path: str
    key: str
    why: str
    # Whether it stays because it is a credential. It is not printed.
    is_secret: bool = False

    @property
    def address(self) -> str:
        return str(Address.of(self.path, self.key))

    def to_json(self) -> Json:
        return {"path": self.path, "key": self.key, "why": self.why}


@dataclass
class Repair:
    """All that is done to one path."""

    path: str
    steps: list[Step] = field(default_factory=list)
    # From the live value to the restored one.
    changes: list[Change] = field(default_factory=list)
    # By key. What has no key goes by its reason.
    kept: dict[str, Kept] = field(default_factory=dict)
    # How many values stay because they differ only as noise or activity.
    noise: int = 0
    # How the path differed from the snapshot when this was planned.
    basis: list[Change] = field(default_factory=list)
    # Whether it makes a link, behind which nothing could be seen yet.
    relinks: bool = False
    # The folder in which the undo copies are kept, and whose it is to be if it must be made again.
    home: Path = field(default_factory=Path)
    owner: Owner | None = None
    # The parts that cannot come back. The rest of the path does.
    problems: list[Problem] = field(default_factory=list)
    # As placeholders: the secrets that its steps take out of the path, and those that they write.
    secrets_dropped: set[str] = field(default_factory=set)
    secrets_written: set[str] = field(default_factory=set)

    def keep(self, key: str, why: str, *, is_secret: bool = False) -> None:
        self.kept.setdefault(key or why, Kept(self.path, key, why, is_secret))

    def refuse(self, key: str, why: str, hint: str) -> None:
        problem = Problem(self.path, f"{key}: {why}" if key else why, hint)
        self.problems += [] if problem in self.problems else [problem]


@dataclass
class Plan:
    """It is also the result, once it is `applied`: then it holds only the repairs that were made."""

    snapshot: int
    # When that snapshot was taken or, for an undo, when the restore was made.
    time: str
    repairs: list[Repair] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The paths among those that were not refused: the snapshot taken afterwards could not read them.
    unread: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    # That of the known-good point, if it is one.
    tag: str | None = None
    is_undo: bool = False
    is_reject: bool = False
    applied: bool = False
    # The snapshots that hold the state just before and just after.
    before: int | None = None
    after: int | None = None
    mirrors: list[MirrorState] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return riskiest_first(change for repair in self.repairs for change in repair.changes)

    @property
    def kept(self) -> list[Kept]:
        return [kept for repair in self.repairs for kept in repair.kept.values()]

    @property
    def has_work(self) -> bool:
        return any(repair.steps for repair in self.repairs)

    @property
    def complete(self) -> bool:
        return not self.problems and not any(mirror.in_trouble for mirror in self.mirrors)

    def to_json(self) -> Json:
        return {
            "snapshot": self.snapshot,
            "applied": self.applied,
            "changes": [change.to_json() for change in self.changes],
            "kept": [kept.to_json() for kept in self.kept],
            "problems": [problem.to_json() for problem in self.problems],
            "notices": self.notes,
            "snapshot_before": self.before,
            "snapshot_after": self.after,
            "mirrors": [mirror.to_json() for mirror in self.mirrors],
        }
