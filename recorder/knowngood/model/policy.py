"""Policies, the rules that give them, and the decisions that follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

from knowngood_filters.model import KeyRule, Role, Topic

SyntaxName = Literal[
    "json", "jsonc", "json5", "yaml", "toml", "lines", "front-matter", "skill",
    "shell", "python", "code", "text",
]  # fmt: skip

Format = Literal["json", "jsonl", "yaml", "toml", "ini", "env", "markdown", "text"]

# What a file's content showed it to be, where that decided its policy. An opaque one is hashed whole.
Shape = Literal["binary", "transcript", "opaque"]
KeyVerdict = Literal["noise", "activity", "signal", "judge"]
# A table of a config or profile, already checked against its schema.
TomlTable = Mapping[str, Any]

NO_REASON_GIVEN = "a rule in the config"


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
    """Where one line of a transcript has its token usage, as JSON Pointers. Of lines with one id, the last
    counts.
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


class TableRule(NamedTuple):
    """A policy for the tables whose names match any of some globs."""

    match: tuple[str, ...]
    # A profile's `generic` judges the table as if no rule spoke of its file.
    policy: Policy | Literal["generic"]
    why: str
    watch: tuple[str, ...] = ()
    usage: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: TomlTable, why: str) -> Self:
        return cls(
            one_or_more(table["match"]),
            _policy(table["policy"]),
            table.get("why", why),
            tuple(table.get("watch", ())),
            tuple(table.get("usage", ())),
        )


class PathRule(NamedTuple):
    """A policy for the paths that match any of some gitignore-style globs."""

    match: tuple[str, ...]
    # A profile's `generic` passes over its later rules, and leaves the path to that profile.
    # With none, the rule speaks only of the tables that it names.
    policy: Policy | Literal["generic"] | None
    why: str
    tables: tuple[TableRule, ...] = ()
    usage: UsageSpec | None = None
    # Whether a folder that it ignores stays shut to every rule that doesn't name that folder.
    sealed: bool = False

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        why = table.get("why") or NO_REASON_GIVEN
        return cls(
            one_or_more(table["match"]),
            _policy(table["policy"]) if "policy" in table else None,
            why,
            tuple(TableRule.from_table(entry, why) for entry in _table_entries(table.get("tables", ()))),
            UsageSpec.from_table(table["usage"]) if "usage" in table else None,
            table.get("sealed", False),
        )


class FileKeyRule(NamedTuple):
    """Rules for some keys of the files that match."""

    match: tuple[str, ...]
    rules: tuple[KeyRule, ...]

    @classmethod
    def from_table(
        cls, table: TomlTable, verdict: KeyVerdict, origin: Literal["user", "profile"] = "user"
    ) -> Self:
        """Builds it from a config or profile table. With no `key`, the rule covers the whole file."""
        rules = tuple(
            KeyRule(
                key,
                verdict,
                table.get("why") or NO_REASON_GIVEN,
                origin,
                kinds=tuple(table.get("kinds", ())),
                minimum=table.get("min"),
                maximum=table.get("max"),
                pattern=table.get("pattern"),
                rising=table.get("rising", False),
                guard=verdict == "signal" and table.get("guard", False),
            )
            for key in one_or_more(table.get("key", ""))
        )
        return cls(one_or_more(table["match"]), rules)


class FileFacts(NamedTuple):
    """What a profile knows of the insides of the files that match."""

    match: tuple[str, ...]
    key_rules: tuple[KeyRule, ...]
    topics: tuple[Topic, ...]
    secrets: tuple[str, ...]
    # Whether they are there only while the agent runs.
    transient: bool = False
    syntax: Syntax | None = None
    # Whether they hold what people set, and no tallies.
    settings: bool = False
    role: Role | None = None

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        key_rules = tuple(
            rule
            for entry in table.get("keys", ())
            for rule in FileKeyRule.from_table({**table, **entry}, entry["class"], "profile").rules
        )
        if table.get("guard"):
            guard = KeyRule("", "signal", table.get("why", "its profile says so"), "profile", guard=True)
            key_rules = (guard, *key_rules)
        topics = [
            Topic(key, category)
            for category, keys in table.get("topics", {}).items()
            for key in one_or_more(keys)
        ]
        # The deepest key comes first, so that the order of a table's entries never matters.
        topics.sort(key=lambda topic: (-topic.key.count("/"), topic.key))
        if "category" in table:
            topics.append(Topic("", table["category"]))
        secrets, transient = tuple(table.get("secrets", ())), table.get("transient", False)
        syntax = Syntax(table["syntax"], table.get("bom", False)) if "syntax" in table else None
        match, settings = one_or_more(table["match"]), table.get("settings", False)
        return cls(match, key_rules, tuple(topics), secrets, transient, syntax, settings, table.get("role"))


def stricter(a: PolicyDecision, b: PolicyDecision) -> PolicyDecision:
    """The decision that keeps less, or `a` if they keep the same."""
    return b if is_stricter(b.policy, a.policy) else a


def is_stricter(one: Policy, other: Policy) -> bool:
    return one.strictness > other.strictness


def _policy(name: str) -> Policy | Literal["generic"]:
    return "generic" if name == "generic" else Policy(name)


def one_or_more(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _table_entries(tables: TomlTable | list[TomlTable]) -> list[TomlTable]:
    """The table rules in the order they apply.

    A list keeps its order. A map has none to trust, so plain names go first, then the longest globs.
    """
    if not isinstance(tables, Mapping):
        return list(tables)
    names = sorted(tables, key=lambda name: (any(mark in name for mark in "*?["), -len(name), name))
    return [
        {"match": name, **({"policy": tables[name]} if isinstance(tables[name], str) else tables[name])}
        for name in names
    ]
