"""Folders that show what they are by their entries, whatever they are called."""

from collections.abc import Collection

from knowngood.config.policy.generic import ORIGIN
from knowngood.model.policy import Policy, PolicyDecision


def by_entries(names: Collection[str]) -> PolicyDecision | None:
    if all(name in names for name in ("HEAD", "objects", "refs")):
        return PolicyDecision(Policy.IGNORE, "a git directory", ORIGIN)
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return PolicyDecision(Policy.IGNORE, "a virtual environment", ORIGIN)
    if "CACHEDIR.TAG" in names:
        return PolicyDecision(Policy.IGNORE, "tagged as a cache", ORIGIN)
    return None
