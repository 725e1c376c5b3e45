"""The values that pass between the filters and their caller."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# None, bool, int, float, str, a list of values, or a dict of them with str keys. Times are strings.
Value = Any
# One segment a level. A list item is its index, or `field=value` where it has an identity.
Key = tuple[str, ...]

Kind = Literal["added", "removed", "changed"]
SkipClass = Literal["noise", "activity"]
Risk = Literal["low", "medium", "high"]
Category = Literal[
    "permissions", "hooks", "tools", "endpoint", "credentials", "instructions",
    "memory", "model", "schedule", "health", "schema", "other",
]  # fmt: skip
KeyVerdict = Literal["noise", "activity", "signal", "judge"]
# What the agent does with a file. `work` is its own output, and `runtime` its caches and dependencies.
Role = Literal["settings", "code", "instructions", "memory", "work", "runtime"]

RISKS: tuple[Risk, ...] = ("low", "medium", "high")


class Document(NamedTuple):
    """A file as the filters see it: parsed and already redacted."""

    value: Value = None
    # The prose, without line ends: all of a text file, the body under front matter, or the comments.
    lines: tuple[str, ...] = ()
    # Where each of those lines stands in the file, counted from 1. Empty when they are 1, 2, 3 and so on.
    line_numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class Difference:
    """One key or one hunk that differs. A hunk has an empty key, a `line`, and whole lines as values."""

    key: Key
    kind: Kind
    old: Value = None
    new: Value = None
    line: int | None = None
    # The name of the list item or row that holds it.
    item: str | None = None
    # Whether it is about the order of a list or map. What changed inside that is a difference of its own.
    is_order: bool = field(default=False, compare=False)
    # The containers around it on each side, outermost first, so that a rule can read its neighbours.
    old_parents: tuple[Value, ...] = field(default=(), compare=False, repr=False)
    new_parents: tuple[Value, ...] = field(default=(), compare=False, repr=False)

    @property
    def values(self) -> list[Value]:
        """The sides that exist: one for an addition or a removal, and two for a change."""
        return {"added": [self.new], "removed": [self.old], "changed": [self.old, self.new]}[self.kind]


class Skip(NamedTuple):
    """Proof that a difference needs no snapshot."""

    skip_class: SkipClass
    rule: str
    why: str


@dataclass(frozen=True)
class Assessment:
    """What a meaningful difference is about, and how much it matters."""

    category: Category
    risk: Risk
    why: str
    # The words of the file that decided it. They are content, so `why` alone is shown for a local file.
    quote: str = ""


class KeyRule(NamedTuple):
    """A user's or a profile's rule for some keys of a file. The first rule that applies decides."""

    # A JSON Pointer whose segments are globs, with `**` for any depth. It covers all below it too.
    key: str
    # `signal` is never skipped; `judge` leaves the key to the built-in rules.
    verdict: KeyVerdict
    why: str
    origin: Literal["user", "profile"] = "user"
    # Conditions. The rule applies only where all that are set hold.
    kinds: tuple[Kind, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    pattern: str | None = None
    rising: bool = False
    # Whether every change that it covers is high-risk.
    guard: bool = False


class Topic(NamedTuple):
    """The category that a profile gives to a file, or to some keys of it."""

    key: str
    category: Category


class Context(NamedTuple):
    """What is known about a file, beyond its two versions."""

    # Its path inside the source.
    path: str
    # When each version was written, in seconds since the epoch.
    old_mtime: float
    new_mtime: float
    rules: tuple[KeyRule, ...] = ()
    topics: tuple[Topic, ...] = ()
    # Whether keys read /TABLE/ROW/COLUMN.
    database: bool = False
    # Whether it is a program, in which every byte counts.
    code: bool = False
    # Whether a profile knows it to hold what people set, so that no number in it is a tally.
    settings: bool = False
    # What the agent does with it, and whether that is only guessed from its name.
    role: Role = "settings"
    role_is_guessed: bool = True
