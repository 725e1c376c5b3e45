"""The config of a lost machine, made again from the sources that its mirror describes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from knowngood.config.discover import written_path
from knowngood.config.file import TomlFile
from knowngood.config.policy.profile import builtin_profiles
from knowngood.config.setup import first_text
from knowngood.model.jsontext import Json
from knowngood.model.policy import TomlTable
from knowngood.model.system.files import is_within


@dataclass(frozen=True)
class RebuiltConfig:
    file: TomlFile
    # The user's own profiles, which the config names.
    profiles: list[TomlFile]


def rebuild_config(path: Path, sources: Mapping[str, Json], url: str, branch: str | None) -> RebuiltConfig:
    """A new config for the sources.

    Only places and rules are taken over: never a command, a mirror, or the name of a file to load.
    """
    tables, profiles = {}, []
    for name, source in sources.items():
        profile = source.get("profile", "generic")
        if isinstance(profile, dict):
            profiles.append(
                TomlFile(path.with_name(f"{path.stem}-{name}.profile.toml"), tomlkit.dumps(profile))
            )
            profile = written_path(profiles[-1].path)
        elif profile not in builtin_profiles():
            profile = "generic"
        tables[name] = _table(source, profile)
    return RebuiltConfig(TomlFile(path, first_text(tables, url, branch)), profiles)


def moved_home(source: Json, former_home: str | None) -> Json:
    """The source, with paths in the lost machine's home moved to this one's unless they exist here too."""
    if not former_home or (is_within(source["path"], former_home) and os.path.lexists(source["path"])):
        return source

    def moved(path: str) -> str:
        is_lost = is_within(path, former_home) and not os.path.lexists(path)
        return os.path.expanduser("~" + path.removeprefix(former_home)) if is_lost else path

    places = {inside: moved(place) for inside, place in source.get("places", {}).items()}
    return source | {"path": moved(source["path"]), "places": places}


def _table(source: Json, profile: str) -> TomlTable:
    places = source.get("places", {})
    table = {
        "path": written_path(Path(source["path"])),
        "profile": profile,
        "places": {inside: written_path(Path(place)) for inside, place in places.items()},
        **{kind: source.get(kind) for kind in ("rules", "noise", "signal")},
        "secrets": {kind: patterns for kind, patterns in source.get("secrets", {}).items() if patterns},
    }
    return {key: value for key, value in table.items() if value}
