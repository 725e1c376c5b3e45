"""Works out the sources that `init` adds: the agents it finds, and the folders it is given."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from knowngood.config.draft import names_a_file
from knowngood.config.locations import absolute
from knowngood.config.model import Source
from knowngood.config.names import safe_name, unique_name
from knowngood.config.policy.profile import builtin_profiles, discover, load_profile, locate
from knowngood.config.validation import suggestion
from knowngood.model.errors import UsageError
from knowngood.model.system.files import with_tilde


@dataclass(frozen=True)
class Candidate:
    name: str
    path: Path
    profile: str
    # Where a found agent keeps its other parts. For a given folder, its profile decides on each run.
    places: dict[str, Path] | None = None


def new_sources(known: Collection[Source], folders: Sequence[Path], profile: str | None) -> dict[str, Any]:
    """The table of each source that is not yet known, by a name that is free."""
    chosen = _chosen_profile(profile, folders)
    candidates = {
        os.path.realpath(location.path): Candidate(name, location.path, agent, location.places)
        for name, agent, location in discover(os.environ)
    }
    for folder in map(_existing, folders):
        real = os.path.realpath(folder)
        candidate = candidates.setdefault(real, Candidate(folder.name, folder, _likely_profile(folder)))
        if chosen and chosen != candidate.profile:
            candidates[real] = replace(candidate, profile=chosen, places=None)

    recorded = {os.path.realpath(path) for source in known for path in (source.path, *source.places.values())}
    tables: dict[str, Any] = {}
    for real, candidate in candidates.items():
        if real not in recorded:
            taken = [*tables, *(source.name for source in known)]
            tables[unique_name(safe_name(candidate.name, "source"), taken)] = _table(candidate)
    return tables


def written_path(path: Path) -> str:
    text = with_tilde(path)
    if any("\ud800" <= char <= "\udfff" or char < " " for char in text):
        raise UsageError(f"a config can't hold the name {text!a}", "Rename it, or give a link to it instead.")
    return text


def _chosen_profile(profile: str | None, folders: Sequence[Path]) -> str | None:
    if profile is None:
        return None
    if not folders:
        raise UsageError("--profile needs a folder to apply to", "Run `knowngood init PATH --profile NAME`.")
    if names_a_file(profile):
        return written_path(absolute(profile))
    if profile not in builtin_profiles():
        raise UsageError("--profile names no known profile", suggestion(profile, builtin_profiles()))
    return profile


def _existing(folder: Path) -> Path:
    path = absolute(folder)
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise UsageError(
            f"there is no folder or file at {with_tilde(path)}", "Check the path, or create it first."
        )
    return path


def _likely_profile(folder: Path) -> str:
    """The profile for a folder: an agent's if it has that agent's name, else `project` or `generic`."""
    for name in builtin_profiles():
        # A plain name such as `goose` tells only together with the folder above it.
        ending = folder.parts[-1:] if folder.name.startswith(".") else folder.parts[-2:]
        if any(home.path.endswith("/".join(("", *ending))) for home in load_profile(name).whereabouts.homes):
            return name
    return "project" if any(os.path.lexists(folder / mark) for mark in (".git", ".hg", ".jj")) else "generic"


def _table(candidate: Candidate) -> dict[str, Any]:
    """The config table for a source.

    It always has the path, since a timer, a hook and a shell differ in variables.
    """
    table: dict[str, Any] = {"path": written_path(candidate.path), "profile": candidate.profile}
    if places := _moved_places(candidate):
        table["places"] = {inside: written_path(place) for inside, place in places.items()}
    return table


def _moved_places(candidate: Candidate) -> dict[str, Path]:
    """The places that a run without the user's variables would look for elsewhere."""
    if candidate.places is None:
        return {}
    usual = locate(load_profile(candidate.profile), {}, candidate.path).places
    actual = {inside: candidate.path / inside for inside in usual} | candidate.places
    return {inside: place for inside, place in actual.items() if usual.get(inside) != place}
