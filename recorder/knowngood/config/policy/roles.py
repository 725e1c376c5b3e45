"""What the agent does with a file: known from what names it or from the profile, or guessed from its name."""

from functools import cache
from typing import NamedTuple

from knowngood.config.policy import generic
from knowngood.config.policy.globs import Cursor, matching
from knowngood.config.policy.profile import load_profile
from knowngood.model.address import is_outside
from knowngood.model.state import Entry
from knowngood_filters.model import Role
from knowngood_filters.suffixes import DATA_SUFFIXES, PROSE_SUFFIXES

_READING = (*PROSE_SUFFIXES, ".txt", ".png", ".jpg", ".gif", ".svg", "/license", "/notice", "ignore")


class FileRole(NamedTuple):
    role: Role
    is_guessed: bool


def role_of(path: str, entry: Entry, by_profile: Role | None) -> FileRole:
    """What the agent does with a file.

    `path` is inside the source. A reference comes first, so nothing that is loaded is work or runtime.
    """
    is_read = by_profile in ("settings", "instructions", "memory") and beside_code(path) != "code"
    if by_profile and is_read and not is_outside(path):  # a script that names it does not run it
        return FileRole(by_profile, is_guessed=False)
    if entry.role and (
        entry.role == "code" or is_outside(path) or by_profile in (None, "work", "runtime", "code")
    ):
        return FileRole(entry.role, is_guessed=False)
    if by_profile and not entry.role and _is_copy(path):
        return FileRole("runtime", is_guessed=False)
    if by_profile:
        return FileRole(beside_code(path) if by_profile == "code" else by_profile, is_guessed=False)
    if entry.policy.is_ignored or (entry.kind == "file" and entry.policy.figures_only):
        return FileRole("runtime", is_guessed=False)
    return FileRole(guess_role(path), is_guessed=True)


def guess_role(path: str) -> Role:
    """The role that generic's names suggest. What they don't cover may well be settings."""
    if _is_copy(path):
        return "runtime"
    files = load_profile(generic.ORIGIN).files
    return next(filter(None, (files[number].role for number in matching(_names(), path.lower()))), "settings")


def beside_code(path: str) -> Role:
    """A folder of code also holds its manifests and its prose."""
    name = f"/{path.lower()}"
    return (
        "settings" if name.endswith(DATA_SUFFIXES) else "instructions" if name.endswith(_READING) else "code"
    )


def _is_copy(path: str) -> bool:
    """`SOUL.md.bak` is one. `nightly-backup` is a program, and no copy of `nightly`."""
    name = path.rpartition("/")[2]
    original = generic.original_name(name)
    return original != name and "." in name


@cache
def _names() -> Cursor:
    return Cursor.at_top(facts.match for facts in load_profile(generic.ORIGIN).files)
