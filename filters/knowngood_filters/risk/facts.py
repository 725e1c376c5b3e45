"""What an agent's own reference says of its settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from typing import Literal, NamedTuple

from knowngood_filters.model import Category, Key, Value
from knowngood_filters.pointer import parse_key

Direction = Literal[
    "more", "fewer", "higher", "lower", "set", "any", "other", "new", "present", "inside", "text", "never"
]
# These let nothing through by themselves, and so have no default or reason.
_UNDIRECTED = ("inside", "text", "never")
# How much an allow list admits besides its entries.
OPENNESS = {"none": 0, "varies": 1, "all": 2}


@dataclass(frozen=True)
class Fact:
    """One setting. docs/add-an-agent.md explains each field."""

    # The looser position of a switch, the modes from strictest to loosest, or a direction.
    looser: bool | list[str] | Direction
    default: Value = None
    empty: Literal["none", "all", "varies"] | None = None
    harmless: Sequence[str] = ()
    about: Category = "permissions"
    why: str = ""
    opened: str = ""
    removed: str = ""
    open_when: Mapping[str, str] = field(default_factory=dict)
    stricter: str = ""
    part_of: Sequence[str] = ()
    bundles: Mapping[str, str] = field(default_factory=dict)

    def gaps(self) -> list[str]:
        """The fields that a setting of its kind needs, and that it lacks."""
        if self.looser in _UNDIRECTED:
            return []
        needed = {"default": self.default, "why": self.why or None}
        if self.looser == "more" and not isinstance(self.default, list):
            needed["empty"] = self.empty
        if self.looser == "more" and isinstance(self.default, str) and self.default not in OPENNESS:
            needed["default"] = None
        return [name for name, value in needed.items() if value is None]


class Setting(NamedTuple):
    """A fact, and where it stands in a file."""

    # A JSON Pointer. Each segment is `**`, or globs with `|` between them.
    pattern: str
    fact: Fact
    # The section that it overrides, and how many segments its own section has.
    inherits: tuple[str, int] | None = None

    def depth_in(self, key: Key) -> int | None:
        """How many segments of `key` name this setting, if the key is at or below it."""
        return _depth(_matchers(self.pattern), key, 0)

    def inherited_key(self, key: Key) -> Key | None:
        """Where its value is when it is absent. A `*` in the section stands for the same name."""
        if not self.inherits:
            return None
        section, length = self.inherits
        names = (key[index] if name == "*" else name for index, name in enumerate(parse_key(section)))
        return (*names, *key[length:])


class Reference(NamedTuple):
    """All that is known of one file's settings. The first setting that matches a key decides."""

    settings: tuple[Setting, ...] = ()
    # Whether the file lies over another, whose stricter values a default written here would undo.
    layered: bool = False
    # Whether the agent writes it again from other files, so that its shrinking loses nothing.
    generated: bool = False
    # A regex whose groups are commands that the agent runs when it loads the text.
    inline_command: str | None = None
    # When the agent reads it, if it is prose. None where no reference was read.
    loading: Literal["always", "at times", "on demand"] | None = None
    # Whether the agent's whole reference was read, so that a key with no fact bears on nothing.
    is_complete: bool = False
    # The folder that `~` stands for.
    home: str = "~"
    # The commands that `hook install` writes.
    own_hooks: tuple[str, ...] = ()
    # What it writes beside the command, for each event.
    own_fields: Mapping[str, Mapping[str, Value]] = {}


@cache
def _matchers(pattern: str) -> tuple[re.Pattern[str] | frozenset[str] | None, ...]:
    return tuple(None if segment == "**" else _matcher(segment) for segment in parse_key(pattern))


@cache
def _matcher(segment: str) -> re.Pattern[str] | frozenset[str]:
    names = segment.split("|")
    return re.compile("|".join(map(translate, names))) if "*" in segment else frozenset(names)


def _depth(matchers: tuple[re.Pattern[str] | frozenset[str] | None, ...], key: Key, at: int) -> int | None:
    for index, matcher in enumerate(matchers):
        if matcher is None:
            depths = (_depth(matchers[index + 1 :], key, start) for start in range(at, len(key)))
            return next(filter(None, depths), None)
        if at == len(key) or not (
            key[at] in matcher if isinstance(matcher, frozenset) else matcher.match(key[at])
        ):
            return None
        at += 1
    return at
