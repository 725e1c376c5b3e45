"""Profiles: the data files that say what each of an agent's paths and tables is."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import rtoml

from knowngood.config.policy.loads import HOME, Load, LoadKind
from knowngood.config.policy.location import Environment, Location, Whereabouts
from knowngood.config.policy.rules import FileFacts, PathRule
from knowngood.model.errors import ConfigError

BUILTIN_FOLDER = Path(__file__).parents[2] / "profiles"


@dataclass(frozen=True)
class Profile:
    """All that is known of one agent."""

    name: str
    rules: tuple[PathRule, ...]
    files: tuple[FileFacts, ...]
    whereabouts: Whereabouts
    # Folders that are laid out as the source itself is, such as an agent's named profiles.
    nested: tuple[str, ...]
    # The reason for ignoring all that no rule names. Without one, `generic` decides the rest.
    ignore_rest: str | None
    loads: tuple[Load, ...]
    kinds: dict[str, LoadKind]
    # The built-in agents that load its folder as a project.
    project_of: tuple[str, ...]
    # The profile as it was written.
    table: dict[str, Any] = field(compare=False, repr=False)

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> Self:
        return cls(
            table["name"],
            tuple(PathRule.from_table(rule) for rule in table.get("rules", ())),
            tuple(FileFacts.from_table(facts) for facts in table.get("files", ())),
            Whereabouts.from_table(table.get("location", {})),
            tuple(table.get("nested", ())),
            table.get("ignore_rest"),
            tuple(Load.from_table(load) for load in table.get("loads", ())),
            {name: LoadKind.from_table(kind) for name, kind in table.get("kinds", {}).items()},
            tuple(table.get("project_of", ())),
            table,
        )

    @property
    def follows(self) -> bool:
        """Whether it says where to start. Generic's loads only carry on from there."""
        return bool(self.project_of) or any(HOME in load.within for load in self.loads)


@cache
def builtin_profiles() -> tuple[str, ...]:
    names = (name for name in os.listdir(BUILTIN_FOLDER) if name.endswith(".toml"))
    return tuple(sorted(name.removesuffix(".toml") for name in names))


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile by its name, or a user's by its path."""
    if isinstance(name_or_path, str) and name_or_path in builtin_profiles():
        return _builtin_profile(name_or_path)
    return _user_profile(Path(os.path.expanduser(name_or_path)))


def locate(profile: Profile, environ: Environment, path: Path | None = None) -> Location:
    """Where the agent keeps its state: at `path`, or else where its variables or its habits put it."""
    location = profile.whereabouts.locate(environ, path)
    if location is None:
        raise ConfigError(
            f"the profile {profile.name} does not know where its folder is", "Give the source a `path`."
        )
    return location


def discover(environ: Environment) -> list[tuple[str, str, Location]]:
    """The source name, profile name and location of each agent that is found."""
    return [
        (f"{name}-{label}" if label else name, name, location)
        for name in builtin_profiles()
        for label, location in builtin_whereabouts(name).discover(environ)
    ]


def builtin_whereabouts(name: str) -> Whereabouts:
    return Whereabouts.from_table(_builtin_table(name).get("location", {}))


@cache
def _builtin_profile(name: str) -> Profile:
    return Profile.from_table(_builtin_table(name))


@cache
def _builtin_table(name: str) -> dict[str, Any]:
    return rtoml.load(BUILTIN_FOLDER / f"{name}.toml")


def _user_profile(path: Path) -> Profile:
    from knowngood.config.file import read_toml
    from knowngood.config.policy.reference import profile_errors

    hint = f"Give the path of a profile, or one of {', '.join(builtin_profiles())}."
    table = {"name": path.stem, **read_toml(path, hint).parse()}
    if found := profile_errors(table):
        raise ConfigError(
            f"the profile {path} is wrong:", "docs/add-an-agent.md describes the format.", found
        )
    return Profile.from_table(table)
