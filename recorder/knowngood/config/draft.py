"""A config that has been read, with the profile files that it names, but not yet checked."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from knowngood.config.file import TomlFile, read_toml
from knowngood.config.locations import absolute, default_store
from knowngood.model.errors import ConfigError
from knowngood.version import __version__


class Draft(NamedTuple):
    file: TomlFile
    table: dict[str, Any]
    # By the `profile` value that names each: its content, or why it has none.
    profiles: dict[str, dict[str, Any] | ConfigError]

    @classmethod
    def of(cls, file: TomlFile) -> Self:
        table = file.parse()
        named = (source.get("profile") for _, source in entries(table.get("sources")))
        paths = {name for name in named if isinstance(name, str) and names_a_file(name)}
        return cls(file, table, {name: _read_profile(name, file.path.parent) for name in sorted(paths)})

    @property
    def store(self) -> Path:
        store = self.table.get("store")
        return self.resolve(store) if isinstance(store, str) and "\0" not in store else default_store()

    @property
    def checksum(self) -> str:
        return digest_of(__version__, self.file.path, self.file.text, self.profiles)

    def resolve(self, path: str) -> Path:
        return absolute(path, self.file.path.parent)


def names_a_file(profile: str) -> bool:
    return "\0" not in profile and ("/" in profile or profile.lower().endswith(".toml"))


def digest_of(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def entries(container: object) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The tables in a table or a list, by key or index. Anything else is the schema's to report."""
    if isinstance(container, dict | list):
        pairs = container.items() if isinstance(container, dict) else enumerate(container)
        yield from ((key, value) for key, value in pairs if isinstance(value, dict))


def _read_profile(name: str, base: Path) -> dict[str, Any] | ConfigError:
    path = absolute(name, base)
    try:
        return {
            "name": path.stem,
            **read_toml(path, "A relative path starts at the config's folder.").parse(),
        }
    except ConfigError as error:
        return error
