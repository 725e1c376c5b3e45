"""What the agent does with a file: known from what names it or from the profile, or guessed from its name."""

from functools import cache
from typing import NamedTuple

from knowngood.config.policy import generic
from knowngood.config.policy.globs import Cursor, matching
from knowngood.config.policy.profile import load_profile
from knowngood.model.state import Entry
from knowngood_filters.model import Role

_DATA = (".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".env", ".ini")
_PROSE = (".md", ".markdown", ".mdc", ".mdx", ".rst", "/license", "/notice")


class FileRole(NamedTuple):
    role: Role
    is_guessed: bool


def role_of(path: str, entry: Entry, by_profile: Role | None) -> FileRole:
    """`path` is inside the source. A reference comes first, so nothing that is loaded is work or runtime."""
    if known := entry.role or by_profile:
        return FileRole(_beside_code(path) if known == "code" else known, is_guessed=False)
    if entry.policy == "ignore" or (entry.kind == "file" and entry.policy == "summarize"):
        return FileRole("runtime", is_guessed=False)
    return FileRole(guess_role(path), is_guessed=True)


def guess_role(path: str) -> Role:
    """By generic's names. What they don't cover may well be settings."""
    if generic.original_name(path) != path:
        return "runtime"
    files = load_profile(generic.ORIGIN).files
    return next(filter(None, (files[number].role for number in matching(_names(), path.lower()))), "settings")


def _beside_code(path: str) -> Role:
    """A folder of code also holds its manifests and its prose."""
    name = f"/{path.lower()}"
    return "settings" if name.endswith(_DATA) else "instructions" if name.endswith(_PROSE) else "code"


@cache
def _names() -> Cursor:
    return Cursor.at_top(facts.match for facts in load_profile(generic.ORIGIN).files)
