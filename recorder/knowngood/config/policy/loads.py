"""A profile's account of what its agent loads: kinds of files and folders, and what each kind names."""

from typing import Literal, NamedTuple, Self

from knowngood.config.policy.rules import one_or_more
from knowngood.model.policy import TomlTable
from knowngood_filters.model import Key, Role
from knowngood_filters.pointer import parse_key

# The kinds that the engine knows: the source's folder, an opened project, a command line, and a script.
HOME, PROJECT, COMMAND, SCRIPT = "home", "project", "command", "script"


class LoadKind(NamedTuple):
    """A sort of file or folder. Only a file whose kind has a role is recorded."""

    role: Role | None = None
    # A name in the agent's own folder. What the profile knows of that file holds for these too.
    read_as: str | None = None
    hashed: bool = False
    # The variables in which the agent gives this folder's path to what it runs.
    variables: tuple[str, ...] = ()
    # A folder outside the source is entered only if it holds one of these.
    marks: tuple[str, ...] = ()
    # Whether it is a file that stands for the folder it is in, as SKILL.md does.
    is_marker: bool = False

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        variables, marks = (tuple(table.get(name, ())) for name in ("variables", "marks"))
        return cls(
            table.get("role"),
            table.get("read_as"),
            table.get("hashed", False),
            variables,
            marks,
            table.get("marker", False),
        )


class Load(NamedTuple):
    """One way in which a file or folder leads to others. docs/add-an-agent.md describes each key."""

    within: tuple[str, ...]
    kind: str
    paths: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    names: bool = False
    pattern: str | None = None
    imports: bool = False
    mentions: Literal["scripts", "entered", "reading"] | None = None
    globs: bool = False
    system: bool = False
    up: Literal["root", "repository"] | None = None
    each_project: bool = False
    from_top: bool = False
    newest: bool = False
    when: str | None = None
    unless: str | None = None
    beside: TomlTable | None = None
    gap: str | None = None

    @classmethod
    def from_table(cls, table: TomlTable) -> Self:
        plain = {name: value for name, value in table.items() if name not in ("in", "as", "path", "keys")}
        return cls(
            one_or_more(table.get("in", HOME)),
            table.get("as", ""),
            one_or_more(table.get("path", [])),
            tuple(map(parse_key, one_or_more(table.get("keys", [])))),
            **plain,
        )

    @property
    def reads_content(self) -> bool:
        return bool(self.keys or self.pattern or self.imports or self.mentions)

    @property
    def is_guess(self) -> bool:
        """Whether what it names need not exist, so that a miss is no gap."""
        is_searched = self.pattern or self.mentions or self.globs or self.each_project
        return bool(is_searched) or len(self.paths) > 2 or self.kind == PROJECT
