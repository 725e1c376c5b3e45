"""The name of a source, folder, file or key: SOURCE/PATH#/json/pointer."""

from dataclasses import dataclass
from typing import Self

from knowngood_filters.model import Key
from knowngood_filters.pointer import format_key, parse_key


@dataclass(frozen=True)
class Address:
    """A source, a folder or a file, and perhaps a key in that file."""

    path: str
    key: Key = ()

    @classmethod
    def of(cls, path: str, pointer: str) -> Self:
        """From the two fields that records have."""
        return cls(path, parse_key(pointer))

    @property
    def source(self) -> str:
        return self.path.partition("/")[0]

    @property
    def pointer(self) -> str:
        return format_key(self.key)

    def __str__(self) -> str:
        return f"{self.path}#{self.pointer}" if self.key else self.path
