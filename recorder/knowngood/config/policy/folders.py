"""Folders that show what they are by their entries, whatever they are called."""

from collections.abc import Collection

from knowngood.config.policy.generic import ORIGIN
from knowngood.model.policy import Decision


def by_entries(names: Collection[str]) -> Decision | None:
    if all(name in names for name in ("HEAD", "objects", "refs")):
        return Decision("ignore", "a git directory", ORIGIN)
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return Decision("ignore", "a virtual environment", ORIGIN)
    if "CACHEDIR.TAG" in names:
        return Decision("ignore", "tagged as a cache", ORIGIN)
    return None
