"""Addresses (SOURCE/PATH#/json/pointer), and how files outside a source's folder are named in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from knowngood.model.system.files import is_within
from knowngood_filters.model import Key
from knowngood_filters.pointer import format_key, parse_key

HOME = "@home"
ROOT = "@root"
# Policy for the whole machine, which an administrator sets.
SYSTEM = "@system"
PLACES = (HOME, ROOT, SYSTEM)
# What `Entry.read_as` holds for a file of which only the agent's version is kept.
VERSION = "@version"
_ADMINISTERED = ("etc", "usr", "opt", "bin", "sbin", "lib", "nix", "Library", "System", "Applications")


@dataclass(frozen=True)
class Address:
    """A source, a folder or a file, and perhaps a key in that file."""

    path: str
    key: Key = ()

    @classmethod
    def of(cls, path: str, pointer: str) -> Self:
        """The address for a record's `path` and `key` fields."""
        return cls(path, parse_key(pointer))

    @classmethod
    def parse(cls, text: str) -> Self:
        """The reverse of `str`. What people type is resolved against the record, by `find_address`."""
        path, mark, pointer = text.partition("#/")
        return cls.of(path, mark[1:] + pointer)

    @property
    def source(self) -> str:
        return self.path.partition("/")[0]

    @property
    def pointer(self) -> str:
        return format_key(self.key)

    def __str__(self) -> str:
        return f"{self.path}#{self.pointer}" if self.key else self.path


def key_starts(text: str) -> list[int]:
    """Where the path of a typed address may end, longest first, since a name may have `#` in it."""
    return [len(text), *(index for index in reversed(range(len(text))) if text[index] == "#")]


def is_outside(name: str) -> bool:
    """Whether a path inside a source names a file outside its folder, such as `@home/bin/guard.sh`."""
    return name.partition("/")[0] in PLACES


def is_system(name: str) -> bool:
    """Whether a path inside a source names a file that an administrator manages."""
    return is_within(name, SYSTEM) or any(is_within(name, f"{ROOT}/{top}") for top in _ADMINISTERED)


def places_of(description: Mapping[str, Any]) -> dict[str, str]:
    """All of a source's places, by their names in it."""
    return {**description.get("places", {}), **description.get("outside", {})}
