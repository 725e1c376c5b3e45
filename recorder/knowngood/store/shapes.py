"""The type of each record file. Readers check against these, and schemas/record.json is made from them."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta

from knowngood.model.decision import DecisionFields
from knowngood.model.jsontext import Json
from knowngood.model.records import (
    BaseChange,
    Count,
    Mark,
    Name,
    Number,
    Problem,
    Purge,
    Receipt,
    Record,
    RecordedPath,
    Snapshot,
    Time,
)
from knowngood.model.state import BaseEntry
from knowngood.store import tree


@dataclass(frozen=True)
class Identity(Record):
    """The store that wrote the record."""

    format: Annotated[int, Meta(ge=1)]
    id: Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
    name: Name
    created: Time


class Figures(TypedDict, total=False):
    """What is kept of a file or table in place of its content."""

    bytes: Count
    lines: Count
    rows: Count
    sha256: str
    digest: str
    usage: Json
    values: dict[str, list[Any]]


@dataclass(frozen=True)
class ManifestLine(BaseEntry):
    """One path of a source. Its parts are named by their places in the tree."""

    path: RecordedPath = field(kw_only=True)


@dataclass(frozen=True)
class PolicyLine(Record):
    """A source's rule, or an ignored path."""

    # Null in a rule that only names tables.
    policy: (
        Literal["track", "summarize", "fingerprint", "lfs", "local", "ignore", "unclassified", "generic"]
        | None
    )
    why: str
    origin: str
    source: str = ""
    path: str = ""


@dataclass(frozen=True)
class DailyReport(Record):
    """A run at `time` found nothing meaningful since `snapshot`."""

    snapshot: Number
    time: Time


# Each file's type, and its name in the schema. record/sources.json holds config, and is checked as that is.
SHAPES: dict[str, tuple[type[Record], str]] = {
    tree.IDENTITY: (Identity, "format"),
    tree.SNAPSHOT: (Snapshot, "snapshot"),
    tree.CHANGES: (BaseChange, "change"),
    tree.RECEIPTS: (Receipt, "receipt"),
    tree.MANIFEST: (ManifestLine, "entry"),
    tree.POLICIES: (PolicyLine, "decision"),
    tree.MARKS: (Mark, "mark"),
    tree.DECISIONS: (DecisionFields, "verdict"),
    tree.PROBLEMS: (Problem, "problem"),
    tree.PURGES: (Purge, "purge"),
    tree.REPORT: (DailyReport, "report"),
}
