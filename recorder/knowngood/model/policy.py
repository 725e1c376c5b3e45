"""Policies, and the decisions that give one to a path or table."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

SyntaxName = Literal[
    "json", "jsonc", "json5", "yaml", "toml", "lines", "front-matter", "skill",
    "shell", "python", "code", "text",
]  # fmt: skip

Format = Literal["json", "jsonl", "yaml", "toml", "ini", "env", "markdown", "text"]

# What a file's content showed it to be, where that decided its policy. An opaque one is hashed whole.
Shape = Literal["binary", "transcript", "opaque"]
# A table of a config or profile, already checked against its schema.
TomlTable = Mapping[str, Any]


class Policy(StrEnum):
    """What is kept of a path or table. In order, from the one that lets the most leave the machine."""

    LFS = "lfs"
    TRACK = "track"
    LOCAL = "local"
    SUMMARIZE = "summarize"
    FINGERPRINT = "fingerprint"
    UNCLASSIFIED = "unclassified"
    IGNORE = "ignore"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def strictness(self) -> int:
        return list(Policy).index(self)

    @property
    def is_read(self) -> bool:
        return self not in (Policy.UNCLASSIFIED, Policy.IGNORE)

    @property
    def is_comparable(self) -> bool:
        """Whether enough is kept for any edit to show."""
        return self.holds_content or self.hashes_only

    @property
    def holds_content(self) -> bool:
        """Whether its content is kept, so that it can be restored."""
        return self.holds_text or self.holds_raw_bytes

    @property
    def holds_text(self) -> bool:
        """Whether its text is kept: redacted, and compared by key or line."""
        return self in (Policy.TRACK, Policy.LOCAL)

    @property
    def holds_raw_bytes(self) -> bool:
        return self is Policy.LFS

    @property
    def mirrors_text(self) -> bool:
        return self is Policy.TRACK

    @property
    def stays_local(self) -> bool:
        return self is Policy.LOCAL

    @property
    def hashes_only(self) -> bool:
        return self is Policy.FINGERPRINT

    @property
    def figures_only(self) -> bool:
        return self is Policy.SUMMARIZE

    @property
    def is_unclaimed(self) -> bool:
        """Whether no rule matches it, so that only its name is recorded."""
        return self is Policy.UNCLASSIFIED

    @property
    def is_ignored(self) -> bool:
        return self is Policy.IGNORE

    @property
    def is_for_runtime(self) -> bool:
        """Whether it is one that logs and caches get."""
        return self.is_ignored or self.figures_only

    @property
    def mirrors_content(self) -> bool:
        return self.holds_content and not self.stays_local

    @property
    def withholds_content(self) -> bool:
        """Whether it is read, and no mirror gets its content."""
        return self.is_read and not self.mirrors_content


class Syntax(NamedTuple):
    """How an agent reads a file."""

    name: SyntaxName
    # Whether its parser passes over a UTF-8 byte order mark.
    bom: bool = False

    @property
    def is_code(self) -> bool:
        return self.name in ("shell", "python", "code")


@dataclass(frozen=True)
class UsageSpec:
    """Where one line of a transcript has its token usage, as JSON Pointers.

    Of lines with one id, the last counts.
    """

    id: str | None
    model: str | None
    input: str
    output: str
    cache_read: str | None = None
    cache_write: str | None = None
    input_includes_cache: bool = False

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        fields: dict[str, Any] = {"id": None, "model": None, **table}
        return cls(**fields)


@dataclass(frozen=True)
class PolicyDecision:
    """A path's policy. Its origin is `config`, or the name of a profile."""

    policy: Policy
    why: str
    origin: str
    usage: UsageSpec | None = None
    shape: Shape | None = None


@dataclass(frozen=True)
class TableFacts:
    """What is known of a table before its rows are read."""

    name: str
    columns: tuple[str, ...]
    # Over 5,000 rows, or about 5 MB.
    large: bool = False
    # A virtual table, one of its shadow tables, or one of SQLite's own.
    derived: bool = False
    # Its primary key. None if it has no rowid, and so no order of arrival.
    key: tuple[str, ...] | None = ()


@dataclass(frozen=True)
class TableDecision:
    """A table's policy. A summary keeps the distinct values of `watch` columns and the sums of `usage`."""

    policy: Policy
    why: str
    origin: str
    watch: tuple[str, ...] = ()
    usage: tuple[str, ...] = ()
    # Whether its rows are runs, so that the summary notes where they begin to fail.
    runs: bool = False
    # Whether its summary has a digest even when it is large.
    digested: bool = False


def stricter(a: PolicyDecision, b: PolicyDecision) -> PolicyDecision:
    """The decision that keeps less, or `a` if they keep the same."""
    return b if is_stricter(b.policy, a.policy) else a


def is_stricter(one: Policy, other: Policy) -> bool:
    return one.strictness > other.strictness
