"""Where an agent keeps its state, worked out from a profile's templates and the environment."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from knowngood.model.errors import ReadError
from knowngood.model.policy import TomlTable
from knowngood_filters.lazy import regex
from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import parse_key

Environment = Mapping[str, str]

VARIABLE = regex(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Location:
    """An agent's folder, and its files and folders elsewhere, by the names they get in the source."""

    path: Path
    places: dict[str, Path] = field(default_factory=dict)


class Home(NamedTuple):
    """One place where the folder may be. It counts only if its variables are set."""

    path: str
    # Names that stand beside the folder, not in it.
    beside: tuple[str, ...]
    # Values of its variables that mean "not set".
    unless: tuple[str, ...]
    # Whether it counts only if it exists, as where each system has its own.
    if_present: bool


class Link(NamedTuple):
    """Keys in one of the agent's files whose values name further folders."""

    file: str
    keys: tuple[str, ...]


class Whereabouts(NamedTuple):
    """A profile's `location` table."""

    homes: tuple[Home, ...]
    # Parts that a variable moves out of the folder: name in the source, and template.
    moved: tuple[tuple[str, str], ...]
    # Templates of further folders of the same agent. The last name in each holds one `*`.
    others: tuple[str, ...]
    links: tuple[Link, ...]

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        return cls(
            tuple(
                Home(
                    home["path"],
                    tuple(home.get("beside", ())),
                    tuple(home.get("unless", ())),
                    home.get("if_present", False),
                )
                for home in table.get("homes", ())
            ),
            tuple(table.get("moved", {}).items()),
            tuple(table.get("others", ())),
            tuple(Link(link["file"], tuple(link["keys"])) for link in table.get("links", ())),
        )

    def locate(self, environ: Environment, path: Path | None = None) -> Location | None:
        for home in self.homes:
            folder = expand(home.path, environ, home.unless)
            if folder and (not home.if_present or os.path.exists(folder)):
                if path is None or path == folder:
                    return Location(folder, _beside(home, folder) | self._moved(folder, environ))
                break
        if path is None:
            return None
        # The variables speak of another copy of the agent, so only this folder's name can tell its layout.
        like = next((home for home in self.homes if home.path.endswith(f"/{path.name}")), None)
        return Location(path, _beside(like, path) if like else {})

    def discover(self, environ: Environment) -> list[tuple[str, Location]]:
        """Each folder of the agent that exists, with a label that tells it from the main one."""
        main = self.locate(environ)
        found = {"": main} if main and os.path.exists(main.path) else {}
        for label, folder in self.other_folders(environ):
            _add(found, label, folder)
        for label, location in list(found.items()):
            for folder in self._linked(location, environ):
                _add(found, f"{label}-{folder.name.strip('.')}", folder)
        return list(found.items())

    def _moved(self, folder: Path, environ: Environment) -> dict[str, Path]:
        places = ((name, expand(template, environ)) for name, template in self.moved)
        return {name: place for name, place in places if place and not _overlap(place, folder)}

    def other_folders(self, environ: Environment) -> Iterator[tuple[str, Path]]:
        for template in self.others:
            if pattern := expand(template, environ):
                prefix, _, suffix = pattern.name.partition("*")
                for folder in sorted(pattern.parent.glob(pattern.name)):
                    yield folder.name.removeprefix(prefix).removesuffix(suffix), folder

    def _linked(self, location: Location, environ: Environment) -> Iterator[Path]:
        for link in self.links:
            settings = _read_settings(location.places.get(link.file, location.path / link.file))
            for key in link.keys:
                folders = (expand(text, environ) for text in _strings_at(settings, parse_key(key)))
                # A whole home folder is never taken for an agent's own.
                yield from (folder for folder in folders if folder and folder != expand("~", environ))


def expand(template: str, environ: Environment, unless: tuple[str, ...] = ()) -> Path | None:
    """The path that a template gives, or None if one of its variables is not set."""
    if any(environ.get(name, "").strip() in ("", *unless) for name in VARIABLE.findall(template)):
        return None
    path = VARIABLE.sub(lambda variable: environ[variable[1]].strip(), template)
    if path == "~" or path.startswith("~/"):
        path = (environ.get("HOME") or os.path.expanduser("~")) + path[1:]
    return Path(os.path.abspath(path))


def _beside(home: Home, folder: Path) -> dict[str, Path]:
    return {
        name: folder.parent / name
        for name in home.beside
        if os.path.lexists(folder.parent / name) or not os.path.lexists(folder / name)
    }


def _add(found: dict[str, Location], label: str, folder: Path) -> None:
    taken = [path for location in found.values() for path in (location.path, *location.places.values())]
    if not os.path.isdir(folder) or any(_overlap(folder, path) for path in taken):
        return
    label = re.sub(r"[^a-z0-9_]+", "-", label.lower()).strip("-") or "other"
    found[f"{label}-{len(found)}" if label in found else label] = Location(folder)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _read_settings(path: Path) -> Value:
    """A file's value. If it has none, the snapshot that follows will say why."""
    if not os.path.isfile(path):
        return None
    from knowngood.formats.encoding import decode
    from knowngood.formats.formats import Unparsable, detect_format, parse

    try:
        decoded = decode(path.read_bytes())
        return parse(decoded.text, detect_format(path.name, decoded.text)).value if decoded else None
    except (OSError, Unparsable, ReadError):
        return None


def _strings_at(value: Value, key: Key) -> Iterator[str]:
    if not key:
        if isinstance(value, str) and value.startswith(("/", "~", "$")):
            yield value
    elif isinstance(value, dict | list):
        for name, child in value.items() if isinstance(value, dict) else enumerate(value):
            if key[0] in ("*", str(name)):
                yield from _strings_at(child, key[1:])
