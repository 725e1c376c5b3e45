"""How files outside a source's folder are named in it: SOURCE/@home/bin/guard.sh."""

from collections.abc import Mapping
from typing import Any

from knowngood.model.system.files import is_within

HOME = "@home"
ROOT = "@root"
# Policy for the whole machine, which an administrator sets.
SYSTEM = "@system"
PLACES = (HOME, ROOT, SYSTEM)

# What `Entry.read_as` holds for a file of which only the agent's version is kept.
VERSION = "@version"
NOT_LOADED = "it is still there, but no longer loaded"
NOW_RECORDED = "now recorded"

_ADMINISTERED = ("etc", "usr", "opt", "bin", "sbin", "lib", "nix", "Library", "System", "Applications")


def is_outside(name: str) -> bool:
    return name.partition("/")[0] in PLACES


def is_system(name: str) -> bool:
    return is_within(name, SYSTEM) or any(is_within(name, f"{ROOT}/{top}") for top in _ADMINISTERED)


def places_of(description: Mapping[str, Any]) -> dict[str, str]:
    """All of a source's places, by their names in it."""
    return {**description.get("places", {}), **description.get("outside", {})}
