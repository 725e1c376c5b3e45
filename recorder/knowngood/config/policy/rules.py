"""The rules of a config or profile, as its TOML tables give them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

from knowngood.model.policy import Policy, Syntax, TomlTable, UsageSpec
from knowngood_filters.model import KeyRule, KeyVerdict, Role, Topic

NO_REASON_GIVEN = "a rule in the config"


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
