"""Gitignore-style globs, matched one name at a time as a walk goes down a tree.

A library would compile each of some hundred globs on every run, and could not say whether one may
still match further down. The tests hold this module to pathspec's answers.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from knowngood_filters.lazy import regex

_WILD = regex(r"\\.|\[[!^]?\]?[^\]]*\]|[*?]", re.DOTALL)


class _Node:
    """A point that some globs have reached, with the names that lead on from it."""

    __slots__ = ("after", "by_ending", "deep", "ends", "folder_ends", "loose", "plain", "reach", "wild")

    def __init__(self) -> None:
        self.plain: dict[str, _Node] = {}
        self.wild: dict[str, _Node] = {}
        # The wild names by their suffix or last letter, or loose. Each is beside some text that it needs.
        self.by_ending: dict[str, list[tuple[str, str, _Node]]] = {}
        self.loose: list[tuple[str, str, _Node]] = []
        # Whether this is a `**`, which holds for any number of names.
        self.deep = False
        # The nodes that are reached along with this one, with no name between.
        self.after: list[_Node] = []
        # Numbers of the rules that end here, that end here only for a folder, and that end further on.
        self.ends: list[int] = []
        self.folder_ends: list[int] = []
        self.reach: set[int] = set()

    def grow(self, segment: str) -> "_Node":
        if segment == "**":
            if not self.after or not self.after[0].deep:
                self.after.insert(0, _Node())
                self.after[0].deep = True
            return self.after[0]
        pieces = _WILD.split(segment)
        if len(pieces) == 1:
            return self.plain.get(segment) or self.plain.setdefault(segment, _Node())
        if segment not in self.wild:
            self.wild[segment] = _Node()
            _, dot, suffix = pieces[-1].rpartition(".")
            bucket = (
                self.by_ending.setdefault(suffix if dot else suffix[-1], []) if pieces[-1] else self.loose
            )
            bucket.append((max(pieces, key=len), _for_fnmatch(segment), self.wild[segment]))
        return self.wild[segment]

    def follow(self, name: str) -> "list[_Node]":
        found = [self.plain[name]] if name in self.plain else []
        if not self.wild:
            return found
        ending = self.by_ending.get
        for bucket in (ending(name.rpartition(".")[2], ()), ending(name[-1:], ()), self.loose):
            for piece, glob, node in bucket:
                if piece in name and _matches(name, piece, glob):
                    found.append(node)
        return found


class Cursor(NamedTuple):
    """Numbered rules' globs, as they stand inside one folder."""

    nodes: tuple[_Node, ...] = ()
    # The rules that match this folder or one above it, and so all that is in it. In order.
    inherited: tuple[int, ...] = ()
    # Where the globs that match at any depth wait for their first name.
    floating: _Node | None = None

    @classmethod
    def at_top(cls, rules: Iterable[Iterable[str]], nested: Iterable[str] = ()) -> Self:
        """A cursor at the top folder.

        In a `nested` folder, every glob applies again as if that were the top.
        """
        top = _Node()
        for number, globs in enumerate(rules):
            for glob in globs:
                segments, folders_only = _segments(glob)
                node = top
                for segment in segments:
                    node.reach.add(number)
                    node = node.grow(segment)
                (node.folder_ends if folders_only else node.ends).append(number)
        for glob in nested:
            node = top
            for segment in glob.strip("/").split("/"):
                node = node.grow(segment)
            node.after.append(top)
        return cls(_with_followers([top]), (), top.after[0] if top.after else None)

    def matches(self, name: str) -> tuple[int, ...]:
        """The rules that match a file of this name, in order."""
        found = self.inherited
        for node in self.nodes:
            for reached in node.follow(name):
                found += tuple(reached.ends)
        return found if found is self.inherited else tuple(sorted(set(found)))

    def enter(self, name: str) -> Self:
        reached = [found for node in self.nodes for found in node.follow(name)]
        return self._at([*reached, *(node for node in self.nodes if node.deep)], reached, self.inherited)

    def enter_by_name(self, name: str) -> Self:
        """Enters a folder with only those globs that name it."""
        reached = [
            found for node in self.nodes for found in node.follow(name) if found is not node.wild.get("*")
        ]
        return self._at(reached, reached, ())

    def pending(self, *, floating: bool) -> set[int]:
        """The rules that may match further down. `floating` admits those that would match in any folder."""
        return {rule for node in self.nodes if floating or node is not self.floating for rule in node.reach}

    def _at(self, nodes: list[_Node], reached: list[_Node], inherited: tuple[int, ...]) -> Self:
        ended = {*inherited, *(rule for node in reached for rule in (*node.ends, *node.folder_ends))}
        return type(self)(_with_followers(nodes), tuple(sorted(ended)), self.floating)


def matching(top: Cursor, path: str) -> tuple[int, ...]:
    """The rules that match a file, for a caller that is not walking."""
    *folders, name = path.split("/")
    for folder in folders:
        top = top.enter(folder)
    return top.matches(name)


def _segments(glob: str) -> tuple[list[str], bool]:
    """A glob's names from the top down, and whether it matches folders only."""
    anchored = "/" in glob.rstrip("/")
    segments = [segment for segment in glob.split("/") if segment]
    folders_only = glob.endswith("/")
    if segments[-1:] == ["**"]:
        while segments[-1:] == ["**"]:
            segments.pop()
        # All that is in a folder is the same as the folder, which can then be left unwalked.
        if segments and not folders_only:
            return segments, True
        segments.append("*")
    return (segments or ["*"]) if anchored else ["**", *(segments or ["*"])], folders_only


def _for_fnmatch(segment: str) -> str:
    def respell(wild: re.Match[str]) -> str:
        if wild[0].startswith("\\"):
            return f"[{wild[0][1]}]" if wild[0][1] in "*?[" else wild[0][1]
        return "[!" + wild[0][2:] if wild[0].startswith("[^") else wild[0]

    return _WILD.sub(respell, segment) if "\\" in segment or "[^" in segment else segment


def _matches(name: str, piece: str, glob: str) -> bool:
    """The commonest shapes are answered without compiling anything."""
    if len(glob) == len(piece) + 1:
        if glob[0] == "*":
            return name.endswith(piece)
        if glob[-1] == "*":
            return name.startswith(piece)
    return fnmatchcase(name, glob)


def _with_followers(nodes: Iterable[_Node]) -> tuple[_Node, ...]:
    return tuple(dict.fromkeys(found for node in nodes for found in _closure(node)))


def _closure(node: _Node) -> Iterator[_Node]:
    if node.plain or node.wild:
        yield node
    for follower in node.after:
        yield from _closure(follower)
