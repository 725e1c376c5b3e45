"""What `verify` concludes."""

from dataclasses import dataclass, field
from typing import Literal

from knowngood.model.jsontext import Json
from knowngood.model.records import Problem, Record

CheckName = Literal["objects", "records", "sequence", "privacy", "tags", "secrets", "mirrors", "drill"]

REBUILD = "Move the store away, and rebuild it from a sound mirror: knowngood init --from MIRROR"


@dataclass(frozen=True)
class VerifyFinding(Record):
    """Something that is wrong. It never quotes what the record holds."""

    check: CheckName
    why: str
    hint: str = REBUILD
    # The first snapshot that shows it.
    snapshot: int | None = None
    path: str | None = None
    # These two are not printed: what makes a record invalid, and whether the file belongs to no entry.
    error: str | None = None
    is_stray: bool = False

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if name not in ("error", "is_stray")}


@dataclass(frozen=True)
class Drill(Record):
    """How many files of a snapshot came back as recorded, and of how many it holds no content."""

    snapshot: int
    restored: int
    not_held: int


@dataclass
class Verification:
    # The checks that ran to their end.
    checked: list[CheckName] = field(default_factory=list)
    snapshots: int = 0
    findings: list[VerifyFinding] = field(default_factory=list)
    # What could not be checked.
    problems: list[Problem] = field(default_factory=list)
    drill: Drill | None = None

    def to_json(self) -> Json:
        return {
            "checked": self.checked,
            "snapshot_count": self.snapshots,
            "findings": [finding.to_json() for finding in self.findings],
            "problems": [problem.to_json() for problem in self.problems],
            "drill": self.drill and self.drill.to_json(),
        }
