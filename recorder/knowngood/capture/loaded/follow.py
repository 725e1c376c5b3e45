"""Walks from a source's folder to all that its profile's `loads` lead to."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, takewhile

from knowngood.capture.loaded.commands import ShellWord, words_of, words_of_list
from knowngood.capture.loaded.content import Mention, ReferringDatabase, ReferringFile
from knowngood.capture.loaded.disk import Disk, Reach
from knowngood.capture.loaded.graph import Gap, Graph, Loaded, LoadNode, LoadReason
from knowngood.capture.loaded.reach import IN_PROJECT, WHOLE, Fence, is_clutter
from knowngood.capture.loaded.spelling import expanded, filled, newest
from knowngood.config.model import Discover, Source
from knowngood.config.policy.generic import ORIGIN
from knowngood.config.policy.loads import COMMAND, HOME, PROJECT, SCRIPT, Load, LoadKind
from knowngood.config.policy.location import expand
from knowngood.config.policy.profile import Profile, load_profile
from knowngood.config.policy.roles import beside_code
from knowngood.model import limits
from knowngood.model.address import VERSION
from knowngood.model.system.files import is_within, way_to
from knowngood_filters.pointer import parse_key
from knowngood_filters.suffixes import PROSE_SUFFIXES, SCRIPT_SUFFIXES

# A shell's PATH is not a timer's, so a bare name is looked for only in these.
_OWN_PROGRAMS = ("~/.local/bin", "~/bin")
_NO_SYSTEM = "HOME is not this account's own. To read it, set discover.system_root"
_DEEP_PROJECT = "only its upper folders are searched for instructions. To cover all: knowngood init PATH"


class Follower:
    """For one agent and one source."""

    def __init__(
        self, source: Source, profile: Profile, discover: Discover, disk: Disk, fence: Fence, graph: Graph
    ) -> None:
        self._source, self._discover = source, discover
        self._disk, self._fence, self._graph = disk, fence, graph
        shared = load_profile(ORIGIN)
        self._kinds = shared.kinds | profile.kinds
        self._loads: dict[str, list[Load]] = {}
        for load in (*profile.loads, *shared.loads):
            for kind in load.within:
                self._loads.setdefault(kind, []).append(load)
        self._home = str(expand("~", os.environ))
        self._real_home = os.path.realpath(self._home)
        self._ahead: deque[LoadNode] = deque()
        # What can be told only once all settings are read and all projects known.
        self._later: deque[Callable[[], None]] = deque()
        self._seen: set[tuple[str, str]] = set()
        self._contents: dict[str, ReferringFile] = {}
        self._projects: list[LoadNode] = []
        self._reaches: dict[str, Reach] = {}
        self._searched = 0

    def follow(self, kind: str) -> None:
        top = str(self._source.path)
        self._ahead.append(LoadNode(top, kind, origin=top))
        while self._ahead or self._later:
            if self._ahead:
                self._visit(self._ahead.popleft())
            else:
                self._later.popleft()()

    def _visit(self, node: LoadNode) -> None:
        sort, kind = self._disk.find(node.path), self._kinds.get(node.kind, LoadKind())
        if not sort or (node.path, node.kind) in self._seen or not self._admits(node, kind, sort):
            return
        self._seen.add((node.path, node.kind))
        if sort == "file":
            self._record(node, kind)
        elif kind.variables or kind.marks or node.kind in (HOME, PROJECT):
            node = node._replace(scopes=(*node.scopes, (node.kind, node.path)))
            self._projects += [node] if node.kind == PROJECT else []
        for load in self._loads.get(node.kind, ()):
            if load.reads_content and sort == "file":
                for mention in self._content(node).mentions(load):
                    self._defer(load, partial(self._follow_mention, node, load, mention))
            elif load.gap and not load.reads_content:
                self._follow_gap(node, load)
            elif not load.reads_content and (sort == "file") == kind.is_marker:
                self._follow_paths(node, load, node.path if sort == "folder" else os.path.dirname(node.path))

    def _admits(self, node: LoadNode, kind: LoadKind, sort: str) -> bool:
        is_own = is_within(node.path, str(self._source.path))
        why = None if is_own and not node.reason else self._fence.why_closed(node.path)
        if node.kind == PROJECT and node.reason and not self._discover.projects:
            why = "discover.projects is off"
        elif node.kind not in (HOME, PROJECT) and sort == "folder" and self._holds_home(node.path):
            why = "it holds the whole home folder"
        elif kind.marks and sort == "folder" and not is_own and not node.is_expected:
            is_marked = any(self._disk.find(f"{node.path}/{mark}") for mark in kind.marks)
            why = why or (None if is_marked else f"it has no {kind.marks[0]}")
        if why:
            self._gap(Gap(node.path, why, node.reason))
        elif node.depth > limits.REFERENCES:
            why = f"it lies more than {limits.REFERENCES} references away"
            self._gap(Gap(node.path, why, node.reason, is_limit=True))
        elif len(self._graph.files) >= limits.SOURCE_FILES:
            why = f"it loads more than {limits.SOURCE_FILES:,} files"
            self._gap(Gap(str(self._source.path), why, is_limit=True))
        return not why

    def _record(self, node: LoadNode, kind: LoadKind) -> None:
        """Of several ways to one file, the first counts, but for what a later one knows better."""
        if not kind.role:
            return
        role = beside_code(node.path) if kind.role == "code" and node.is_expected else kind.role
        if first := self._graph.files.get(node.path):
            is_expected = node.is_expected or first.node.is_expected
            knows_better = (kind.read_as and not first.kind.read_as) or (
                node.kind == SCRIPT
                and not node.is_expected
                and (first.node.is_expected or first.role != role)
            )
            node, kind, role = (node, kind, role) if knows_better else first
            node = node._replace(is_expected=is_expected)
        self._graph.files[node.path] = Loaded(node, kind, role)

    def _content(self, node: LoadNode) -> ReferringFile:
        """Nothing, for a file that may be a private document: its words would be shown as gaps."""
        role = self._kinds.get(node.kind, LoadKind()).role
        if role in ("instructions", "memory") and not (
            node.is_expected or node.path.endswith(PROSE_SUFFIXES)
        ):
            return ReferringFile("", b"")
        if node.path not in self._contents:
            most = limits.SCRIPT_BYTES if role == "code" else limits.FILE_BYTES
            try:
                is_database = self._disk.is_database(node.path)
                content = (
                    ReferringDatabase(node.path)
                    if is_database
                    else ReferringFile(node.path, self._disk.read(node.path, most))
                )
            except OSError:  # the run says so, when it reads the file
                content = ReferringFile("", b"")
            self._contents[node.path] = content
            self._graph.referrers.add(node.path)
            if not node.reason:
                self._later.append(partial(self._note_doubt, self._contents[node.path]))
        return self._contents[node.path]

    def _note_doubt(self, content: ReferringFile) -> None:
        self._graph.is_doubtful |= content.is_broken

    def _defer(self, load: Load, step: Callable[[], None]) -> None:
        if load.when or load.unless or load.each_project or load.kind == COMMAND:
            self._later.append(step)
        else:
            step()

    def _gap(self, gap: Gap) -> None:
        self._graph.gaps[gap] = None

    def _holds_home(self, folder: str) -> bool:
        return is_within(self._real_home, os.path.realpath(folder))

    def _follow_gap(self, node: LoadNode, load: Load) -> None:
        found = [path for each in load.paths for path in self._matches(node, load, node.path, each)]
        for what in found if load.paths else [""]:
            self._gap(Gap(what, load.gap or "", node.reason))

    def _follow_paths(self, node: LoadNode, load: Load, folder: str) -> None:
        """Those that the profile itself gives."""
        if load.system and not self._discover.system_root:
            if self._kinds.get(load.kind, LoadKind()).read_as != VERSION:
                self._gap(Gap("system-wide settings", _NO_SYSTEM))
            return
        for base in self._upwards(folder, load):
            for template in load.paths:
                for path in self._matches(node, load, base, template):
                    if not (template.endswith("**") and is_clutter(path.removeprefix(f"{base}/"))):
                        is_system = node.is_system or load.system
                        self._ahead.append(
                            node._replace(
                                path=path,
                                kind=load.kind,
                                is_expected="$" not in template,
                                origin=base,
                                is_system=is_system,
                            )
                        )

    def _upwards(self, folder: str, load: Load) -> list[str]:
        way = [each or "/" for each in way_to(folder)][::-1] if load.up else [folder]
        if load.up == "repository":
            top = next((index for index, each in enumerate(way) if self._disk.sort(f"{each}/.git")), 0)
            return way[: top + 1]
        return way

    def _matches(self, node: LoadNode, load: Load, base: str, template: str) -> list[str]:
        if load.system:
            base, template = str(self._discover.system_root), template.lstrip("/")
        elif template.startswith("~/"):
            base, template = self._home, template[2:]
        elif template.startswith("$"):
            variable, _, template = template.partition("/")
            if not (found := expand(variable, os.environ)):
                return []
            base = str(found)
        elif base == str(self._source.path) and (place := self._source.places.get(template.split("/")[0])):
            base, template = str(place), template.partition("/")[2]
        return self._glob(node, load, base, template)

    def _reach_in(self, project: str) -> Reach:
        """The projects that were opened first use up the search, so a new one never pushes an old one out."""
        if project not in self._reaches:
            is_spent = self._searched >= limits.SEARCHED_FOLDERS or self._holds_home(project)
            self._reaches[project] = reach = IN_PROJECT._replace(folders=1) if is_spent else IN_PROJECT
            self._searched += len(self._disk.walk(project, reach)) - 1
        return self._reaches[project]

    def _glob(self, node: LoadNode, load: Load, base: str, pattern: str) -> list[str]:
        is_search = (node.kind == PROJECT or load.each_project) and pattern.startswith("**")
        reach = self._reach_in(base) if is_search else WHOLE
        if pattern.startswith("**") and not is_search and self._holds_home(base):
            return []
        found = list(self._disk.glob(base, pattern, reach))
        for folder in self._disk.refused:
            self._gap(Gap(folder, "it cannot be listed", node.reason))
            self._graph.is_doubtful |= not node.reason
        for folder in [*self._disk.cut, *([base] if len(found) > limits.LOADED_FILES else [])]:
            why = (
                _DEEP_PROJECT if is_search else f"it holds more than {limits.LOADED_FILES:,} files or folders"
            )
            self._gap(Gap(folder, why, node.reason, is_limit=not is_search))
        self._disk.refused.clear()
        self._disk.cut.clear()
        return newest(found) if load.newest else found[: limits.LOADED_FILES]

    def _follow_mention(self, node: LoadNode, load: Load, mention: Mention) -> None:
        if (load.when and not self._is_set(load.when, mention)) or (
            load.unless and self._is_set(load.unless, mention)
        ):
            return
        reason = LoadReason(node.path, tuple(takewhile(lambda name: not name.isdecimal(), mention.key)))
        named = LoadNode(
            "", load.kind, reason, False, os.path.dirname(node.path), node.scopes, node.depth + 1
        )
        values = mention.value if isinstance(mention.value, list) else [mention.value]
        texts = [each for each in values if isinstance(each, str) and each.strip() and "\0" not in each]
        if load.gap:
            for text in texts:
                self._gap(Gap(text, load.gap, reason))
        elif load.kind == COMMAND:
            self._follow_command(node, named, mention, texts)
        else:
            for text in texts:
                self._follow_value(node, named, load, mention._replace(value=text.strip()))

    def _is_set(self, template: str, mention: Mention) -> bool:
        """Whether any file that was read has a true value at that key."""
        key = tuple(filled(name, mention) for name in parse_key(template))
        return any(
            each.value
            for content in self._contents.values()
            if not isinstance(content, ReferringDatabase)
            for each in content.at(key)
        )

    def _follow_value(self, node: LoadNode, named: LoadNode, load: Load, mention: Mention) -> None:
        found = []
        for template in load.paths or ["{value}"]:
            text = filled(template, mention, escaped=not load.globs)
            scoped = self._in_each_project(named) if load.each_project else [named]
            for each in scoped:
                folder = each.scopes[-1][1] if load.each_project or load.from_top else named.origin
                if (path := expanded(text, self._variables(node, each))) is None:
                    continue
                for base in ["/"] if os.path.isabs(path) else self._upwards(folder, load):
                    self._graph.spelt.add(os.path.join(base, path))
                    origin = folder if load.each_project else each.origin
                    paths = self._glob(each, load, base, path.lstrip("/"))
                    found += [each._replace(path=match, origin=origin) for match in paths]
        self._ahead += found
        if "://" in mention.value and not mention.value.startswith("file://"):
            self._gap(Gap(mention.value, "it is not on this machine", named.reason))
        elif not found and not load.is_guess and re.search(r"/|\.\w+$", mention.value):
            self._gap(Gap(mention.value, "it is missing", named.reason))

    def _in_each_project(self, named: LoadNode) -> list[LoadNode]:
        """What a project's own file names is in that project. What another file names may be in any."""
        if any(kind == PROJECT for kind, _ in named.scopes):
            return [named]
        key = named.reason.key if named.reason else ()
        projects = [each for each in self._projects if each.path in key] or self._projects
        return [named._replace(scopes=(*named.scopes, (PROJECT, each.path))) for each in projects]

    def _variables(self, node: LoadNode, named: LoadNode) -> dict[str, str]:
        content = self._contents.get(node.path)
        is_script = self._kinds.get(node.kind, LoadKind()).role == "code"
        own = [] if is_script or not content else content.at(("env", "*"))
        return {
            **{each.key[-1]: each.value for each in own if isinstance(each.value, str)},
            "HOME": self._home,
            **dict.fromkeys(self._kinds.get(node.kind, LoadKind()).variables, named.origin),
            "userHome": self._home,
            **{
                name: path
                for kind, path in named.scopes
                for name in self._kinds.get(kind, LoadKind()).variables
            },
        }

    def _follow_command(self, node: LoadNode, named: LoadNode, mention: Mention, texts: list[str]) -> None:
        holder = mention.holder if isinstance(mention.holder, dict) else {}
        arguments = holder.get("args") if mention.key[-1:] in (("command",), ("cmd",)) else None
        if isinstance(mention.value, list) or not texts:
            words = list(words_of_list(texts))
        else:
            words = list(words_of(texts[0], list(map(str, arguments)) if isinstance(arguments, list) else ()))
        folders = [each.text for each in words if each.use == "folder"]
        folders += [holder["cwd"]] if isinstance(holder.get("cwd"), str) else []
        # A script's text is full of words that name no file.
        is_guess = not mention.key
        for word in dict.fromkeys(words):
            is_vague = word.use == "program" or ("*" in word.text and "/" not in word.text)
            if word.use == "folder" or (is_vague and (is_guess or "*" in word.text)) or "\0" in word.text:
                continue
            found = [] if word.use == "package" else list(self._files_of(node, named, word, folders))
            self._ahead += found
            if not found and word.use != "input" and not is_guess:
                self._gap(Gap(word.text, _why_not_found(word), named.reason))

    def _files_of(
        self, node: LoadNode, named: LoadNode, word: ShellWord, folders: list[str]
    ) -> Iterator[LoadNode]:
        """A relative path starts where the command is run, which differs by agent, so each place is tried."""
        kind = SCRIPT if word.use != "input" or word.text.endswith((*SCRIPT_SUFFIXES, ".jar")) else "input"
        alone = expanded(word.text, self._variables(node, named))
        is_settled = word.use == "program" or (alone and os.path.isabs(alone))
        for each in [named] if is_settled else [named, *self._in_each_project(named)]:
            variables = self._variables(node, each)
            if not (text := expanded(word.text, variables)):
                continue
            bases = [named.origin, *(path for _, path in each.scopes)]
            given = (
                expanded(path, variables) for path in (_OWN_PROGRAMS if word.use == "program" else folders)
            )
            moved = [os.path.join(base, folder) for folder in given if folder for base in bases]
            for base in dict.fromkeys(moved if word.use == "program" else [*moved, *bases]):
                path = os.path.normpath(os.path.join(base, text))
                self._graph.spelt.add(path)
                origin = each.scopes[-1][1] if each.scopes else base
                yield from (
                    each._replace(path=file, kind=kind, origin=origin) for file in self._files_at(path)
                )

    def _files_at(self, path: str) -> list[str]:
        """A shell expands `*` in a file's name. In a folder's, it is more likely a pattern of `case`."""
        folder, name = os.path.split(path)
        is_glob = "*" in name and bool(os.path.splitext(name)[1].strip(".*")) and folder != self._home
        paths = islice(self._disk.glob(folder, name, WHOLE), limits.LOADED_FILES) if is_glob else [path]
        return [each for each in paths if self._disk.find(each) == "file"]


def _why_not_found(word: ShellWord) -> str:
    if word.use == "package":
        return "it fetches a package when it runs"
    if word.use == "program":
        return "it is looked up on the agent's PATH"
    return "it is missing, or a variable hides where it is" if "$" in word.text else "it is missing"
