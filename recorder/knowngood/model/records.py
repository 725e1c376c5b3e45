"""What a run finds and the record keeps. Each has one JSON form, in the store and in `--json` alike."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, replace
from typing import Annotated, ClassVar, Literal, Self, get_args

import msgspec
from msgspec import Meta

from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood_filters.model import RISKS, Category, Kind, Risk, Role, SkipClass, Value

# The kinds of value that records share, with the limits that a reader checks.
_DAY = r"(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_LEAP_YEAR = r"[0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
_DATE = rf"(?!0|9999)([0-9]{{4}}-({_DAY})|({_LEAP_YEAR})-02-29)"
_IN_A_NAME = r"\x00-\x20\x7f/~^:?*\[\\"

Time = Annotated[
    str,
    Meta(
        description="UTC, to the second.",
        max_length=20,
        pattern=rf"^{_DATE}T([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}Z$",
    ),
]
Number = Annotated[int, Meta(description="A snapshot's number.", ge=1, le=2**53 - 1)]
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(ge=-(2**40), le=2**40)]
RecordedPath = Annotated[
    str,
    Meta(
        description="Relative, with no empty, . or .. segment.",
        pattern=r"^(?![\s\S]*\x00)(?!([\s\S]*/)?\.{0,2}(/|(?![\s\S])))",
    ),
]
AbsolutePath = Annotated[str, Meta(pattern=r"^/[^\x00]*$")]
LinkTarget = Annotated[str, Meta(pattern=r"^[^\x00]+$")]
Name = Annotated[
    str,
    Meta(
        description="Of a store or a source.",
        max_length=64,
        pattern=rf"^[^.{_IN_A_NAME}-][^{_IN_A_NAME}]*(?![\s\S])",
    ),
]
Pointer = Annotated[str, Meta(description="A JSON Pointer, or empty for the whole path.", pattern="^(/|$)")]


_OPPOSITE: dict[Kind, Kind] = {"added": "removed", "removed": "added", "changed": "changed"}

# What about a path changed. It is the tag of a `Change`.
Aspect = Literal["content", "first", "name", "mode", "owner", "link", "policy", "rules", "key", "check"]


ID_LENGTH = 7


class Record:
    """A dataclass whose JSON form is its fields."""

    # Those of which a run holds one for every file have slots, which halve their size.
    __slots__ = ()
    __dataclass_fields__: ClassVar[dict[str, Field[Value]]]

    def members(self) -> Json:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def to_json(self) -> Json:
        return self.members()

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Builds the record from its JSON form.

        Raises msgspec.ValidationError. Fields that a later release added are passed over.
        """
        return msgspec.convert(data, cls)


@dataclass(frozen=True, slots=True)
class BaseChange(Record):
    """A meaningful difference."""

    path: RecordedPath
    file: str
    key: Pointer
    kind: Kind
    old: Value
    new: Value
    category: Category
    risk: Risk
    why: str
    item: str | None = None
    line: int | None = None
    aspect: Aspect = "content"
    local: bool = False
    role: Role | None = None
    # The address of the key or file that names the path.
    loaded_by: str | None = None
    # The folder of the plugin, and that of the skill, that the path lies in.
    plugin: str | None = None
    skill: str | None = None

    @property
    def id(self) -> str:
        """A short hash of the change's place and values.

        It survives insertions in a list, but not a second edit.
        """
        key = re.sub(r"/\d+$", "/", self.key) if self.kind != "changed" else self.key
        facts = [self.path, key, self.aspect, self.kind, self.old, self.new]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:ID_LENGTH]

    @property
    def address(self) -> str:
        return str(Address.of(self.path, self.key))

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    @property
    def is_work_product(self) -> bool:
        return self.role in ("work", "runtime")

    @property
    def needs_review(self) -> bool:
        """Whether only a person can settle it. A passing check settles the rest."""
        is_routine = self.is_work_product or self.category in ("memory", "health") or self.aspect == "first"
        return self.risk == "high" or not is_routine

    def stored(self) -> Json:
        """The JSON that the history keeps.

        It has no id, which could give away a value that is purged later.
        """
        return self.members()

    def to_json(self) -> Json:
        return self.stored() | {"id": self.id}

    def reaches(self, risk: Risk) -> bool:
        return RISKS.index(self.risk) >= RISKS.index(risk)


@dataclass(frozen=True, slots=True)
class ContentChange(BaseChange):
    """A change of content.

    `old` and `new` are the values at `key`, the lines at `line`, or the whole file.
    """

    aspect: Literal["content"] = "content"


@dataclass(frozen=True, slots=True)
class FirstRecord(BaseChange):
    """A path that is recorded from now on, and may have been there all along."""

    aspect: Literal["first"] = "first"


@dataclass(frozen=True, slots=True)
class Rename(BaseChange):
    """A path got a new name. `old` is the path that it had, which a mirror lacks for a `local` path."""

    old: RecordedPath | None
    aspect: Literal["name"] = "name"

    @property
    def old_path(self) -> str:
        return self.old or self.path

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.old) if self.old else (self.path,)


@dataclass(frozen=True, slots=True)
class EntryChange(BaseChange):
    """A change of mode, owner, link target or policy, as `aspect` says. `key` may name a table."""

    aspect: Literal["mode", "owner", "link", "policy"] = "mode"


@dataclass(frozen=True, slots=True)
class SetupChange(BaseChange):
    """A change of knowngood's own setup: a source's rules, into which `key` points, or the
    fingerprint key.
    """

    aspect: Literal["rules", "key"] = "rules"


@dataclass(frozen=True, slots=True)
class CheckFlip(BaseChange):
    """The check that `key` names began to fail or to pass."""

    aspect: Literal["check"] = "check"


Change = ContentChange | FirstRecord | Rename | EntryChange | SetupChange | CheckFlip
_BY_ASPECT: dict[str, type[Change]] = {
    aspect: kind for kind in get_args(Change) for aspect in get_args(kind.__annotations__["aspect"])
}


def change_from_json(data: Json) -> Change:
    return _BY_ASPECT.get(str(data.get("aspect")), ContentChange).from_json(data)


def new_change(*members: Value, **named: Value) -> Change:
    """A change of the type that `aspect` names."""
    return _BY_ASPECT[named["aspect"]](*members, **named)


def recast(change: Change, **members: Value) -> Change:
    """A copy with some fields replaced.

    Unlike `dataclasses.replace`, it can change the aspect and so the type.
    """
    return new_change(**change.members() | members)


@dataclass(frozen=True)
class Receipt(Record):
    """A difference that was skipped, and the proof. Repeats of one key and rule merge into one."""

    path: RecordedPath
    file: str
    key: Pointer
    skip_class: SkipClass
    rule: str
    why: str
    old: Value
    new: Value
    first: Time
    last: Time
    count: Annotated[int, Meta(ge=1, le=2**40)] = 1
    local: bool = False

    def to_json(self) -> Json:
        return {"class" if name == "skip_class" else name: value for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return super().from_json(data | {"skip_class": data.get("class")})


@dataclass(frozen=True)
class Problem(Record):
    """Something that a run could not read or do. The path's last recorded state is kept."""

    path: str
    error: str
    hint: str


@dataclass(frozen=True)
class Alert(Record):
    """Something that should be happening and is not."""

    kind: Literal["stalled", "overdue", "check"]
    # The address of the clock, or the name of the check.
    subject: str
    why: str
    hint: str


@dataclass(frozen=True)
class MirrorState(Record):
    name: str
    url: str
    # `behind` is what a mere look finds in a sound mirror that needs catching up.
    state: Literal["delivered", "behind", "offline", "blocked"]
    # The snapshots that it lacks.
    behind: int | None = 0
    why: str = ""
    hint: str = ""
    last_delivered: str | None = None
    # Offline for longer than its grace, or never reached at all.
    overdue: bool = False

    @property
    def in_trouble(self) -> bool:
        return self.state == "blocked" or self.overdue


@dataclass(frozen=True)
class Snapshot(Record):
    """The heading of one snapshot."""

    snapshot: Number
    time: Time
    trigger: str
    subject: str
    risk: Risk
    # Names the fingerprint key that its placeholders were made with.
    key_id: Annotated[str, Meta(pattern="^[0-9a-f]{4}$")]
    reason: str | None = None
    task: str | None = None


@dataclass(frozen=True)
class Mark(Record):
    """A known-good point, and who or what approved it."""

    snapshot: Number
    tag: Annotated[str, Meta(pattern="^good/")]
    time: Time
    by: str
    why: str
    revoked: Time | None = None
    # By checks or by time, which is no operator's acceptance.
    earned: bool = False


@dataclass(frozen=True)
class Purge(Record):
    """A record that the history was rewritten. It does not say what was taken out."""

    time: Time
    kind: Literal["path", "value", "before"]
    # The first and last number of each run of snapshots that went.
    dropped: list[Annotated[list[Number], Meta(min_length=2, max_length=2)]]
    # A keyed fingerprint of each address that went, so that a restore does not take it for new.
    paths: list[str] = field(default_factory=list)


def riskiest_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -RISKS.index(change.risk))


def merge_receipts(receipts: Iterable[Receipt]) -> list[Receipt]:
    """One receipt for each path, key and rule. They must come oldest first."""
    ends: dict[tuple[str, str, str], tuple[Receipt, Receipt, int]] = {}
    for receipt in receipts:
        identity = (receipt.path, receipt.key, receipt.rule)
        first, _, count = ends.get(identity) or (receipt, receipt, 0)
        ends[identity] = first, receipt, count + receipt.count
    return [
        last
        if last is first and count == last.count
        else replace(last, old=first.old, first=first.first, count=count)
        for first, last, count in ends.values()
    ]


def reversed_change(change: Change) -> Change:
    """The change that takes it back. Its category, risk and reason still describe what is taken back."""
    return replace(change, kind=_OPPOSITE[change.kind], old=change.new, new=change.old)
