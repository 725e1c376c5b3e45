"""What following the references finds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from knowngood.config.policy.loads import LoadKind
from knowngood_filters.model import Key, Role


class LoadReason(NamedTuple):
    """The file that names another, and where in it. A list index would shift, so the key ends before one."""

    file: str
    key: Key = ()


class LoadNode(NamedTuple):
    """A file or folder that is loaded as some kind. Paths are absolute, and as the agent spells them."""

    path: str
    kind: str
    # None if the profile alone leads to it.
    reason: LoadReason | None = None
    # Whether its name comes from the profile or from a walk, and not from the text of a file.
    is_expected: bool = True
    # The folder from which it was reached.
    origin: str = ""
    # The plugin or project that it is part of, outermost first, as (kind, path).
    scopes: tuple[tuple[str, str], ...] = ()
    depth: int = 0
    is_system: bool = False


class Gap(NamedTuple):
    """Something that can change what the agent does, and is not recorded."""

    what: str
    why: str
    reason: LoadReason | None = None
    # Whether it is a path at which a limit ended the search.
    is_limit: bool = False


class Loaded(NamedTuple):
    node: LoadNode
    kind: LoadKind
    role: Role


@dataclass
class Graph:
    """All that one source's agent loads."""

    files: dict[str, Loaded] = field(default_factory=dict)
    gaps: dict[Gap, None] = field(default_factory=dict)
    # The files in which references were looked for.
    referrers: set[str] = field(default_factory=set)
    # Paths that a file's text gave, and so may hold a secret.
    spelt: set[str] = field(default_factory=set)
    # Whether one of the referrers could not be read, as when it is half-written.
    is_doubtful: bool = False
