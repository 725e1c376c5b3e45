"""Gives each loaded file one name in one source, however many agents load it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from knowngood.capture.loaded.disk import Disk
from knowngood.capture.loaded.follow import Follower
from knowngood.capture.loaded.graph import Graph, Loaded, LoadReason
from knowngood.capture.loaded.reach import Fence
from knowngood.capture.scan import Named
from knowngood.config.model import Config, Source
from knowngood.config.policy.loads import HOME, PROJECT
from knowngood.config.policy.profile import builtin_profiles, load_profile
from knowngood.config.policy.resolve import Policies
from knowngood.model import address
from knowngood.model.address import Address
from knowngood.model.system.files import is_within

# A text that points into one of these from elsewhere names a person's own document.
_PERSONAL = frozenset({
    "documents", "desktop", "downloads", "dropbox", "mail", "private", "personal", "diary", "journal",
})  # fmt: skip


class _Root(NamedTuple):
    source: Source
    prefix: str
    path: str


@dataclass
class Survey:
    """What the agents of all sources load."""

    disk: Disk = field(default_factory=Disk)
    graphs: dict[str, Graph] = field(default_factory=dict)
    # By source and name in it, the files that its scan must take or knows too little of.
    named: dict[str, dict[str, Named]] = field(default_factory=dict)
    # SOURCE/PATH by absolute path, for each loaded file and each gap at a limit.
    paths: dict[str, str] = field(default_factory=dict)

    def address(self, reason: LoadReason | None) -> str | None:
        return reason and str(Address(self.paths.get(reason.file, reason.file), reason.key))


def survey_loaded(config: Config, policies: Mapping[str, Policies]) -> Survey:
    survey, fence = Survey(), Fence(config)
    for source in (each for each in config.sources if each.profile.follows):
        graph = survey.graphs[source.name] = Graph()
        agents = [load_profile(name) for name in source.profile.project_of if name in builtin_profiles()]
        for profile, kind in [(source.profile, HOME), *((agent, PROJECT) for agent in agents)]:
            Follower(source, profile, config.discover, survey.disk, fence, graph).follow(kind)
    if survey.graphs:
        _Assigner(config, policies, fence, survey).assign()
    return survey


class _Assigner:
    def __init__(
        self, config: Config, policies: Mapping[str, Policies], fence: Fence, survey: Survey
    ) -> None:
        self._sources = {source.name: source for source in config.sources}
        self._policies, self._fence, self._survey = policies, fence, survey
        roots = (
            _Root(source, prefix or ("" if not path.is_file() else path.name), spelling)
            for source in config.sources
            for prefix, path in {"": source.path, **source.places}.items()
            for spelling in dict.fromkeys((str(path), os.path.realpath(path)))
        )
        self._roots = sorted(roots, key=lambda root: -len(root.path))
        # By real path, so that two spellings are one file.
        self._claimed: dict[str, tuple[Source, str]] = {}

    def assign(self) -> None:
        for name, graph in self._survey.graphs.items():
            loader = self._sources[name]
            placed = {
                path: self._place(loader, path, each.node.is_system) for path, each in graph.files.items()
            }
            limits = {gap.what: self._place(loader, gap.what, False) for gap in graph.gaps if gap.is_limit}
            read = {path: held for path in graph.referrers if (held := self._holder(path))}
            for path, (owner, inside) in (read | placed | limits).items():
                self._survey.paths[path] = f"{owner.name}/{inside}".rstrip("/")
            for path, (owner, inside) in placed.items():
                if named := self._named(loader, owner, inside, graph.files[path]):
                    taken = self._survey.named.setdefault(owner.name, {})
                    if inside not in taken or (named.role == "code" and taken[inside].role != "code"):
                        taken[inside] = named

    def _place(self, loader: Source, path: str, is_system: bool) -> tuple[Source, str]:
        """In the source that holds it, or else outside the first that loads it."""
        real = self._fence.real(path)
        if (held := self._holder(path)) and (real == path or self._is_scanned(*held)):
            return held
        if real not in self._claimed:
            self._claimed[real] = self._holder(real) or (
                loader,
                self._outside_name(loader, path, real, is_system),
            )
        return self._claimed[real]

    def _holder(self, path: str) -> tuple[Source, str] | None:
        root = next((each for each in self._roots if is_within(path, each.path)), None)
        return (root.source, (root.prefix + path[len(root.path) :]).strip("/")) if root else None

    def _is_scanned(self, source: Source, name: str) -> bool:
        return not address.is_outside(name) and not self._policies[source.name].passes_over(name)

    def _named(self, loader: Source, owner: Source, name: str, loaded: Loaded) -> Named | None:
        """None where the source's own rules know all there is to know."""
        node, kind, role = loaded
        read_as = kind.read_as if owner.profile is loader.profile or kind.read_as == address.VERSION else None
        if loader.profile.project_of and read_as != address.VERSION:
            read_as = None
        is_known = self._policies[owner.name].role(name) not in ("work", "runtime")
        is_run = role == "code" and node.reason is not None
        if node.is_expected and is_known and not is_run and self._is_scanned(owner, name):
            return None
        real, origin = self._fence.resolved(node.path), self._fence.resolved(node.origin)
        # A link in a skill or a plugin can lead anywhere, as a text can.
        is_namesake = os.path.basename(real) == os.path.basename(node.path) and bool(kind.read_as)
        is_expected = node.is_expected and (is_within(real, origin) or is_namesake)
        way = [] if is_expected or is_within(real, origin) else os.path.relpath(real, origin).split("/")[:-1]
        is_personal = not _PERSONAL.isdisjoint(map(str.lower, way))
        return Named(
            self._fence.real(node.path),
            role,
            self._survey.address(node.reason) or f"the profile {loader.profile.name}",
            read_as if read_as != name else None,
            is_expected,
            kind.hashed or (is_personal and role != "code"),
        )

    def _outside_name(self, source: Source, path: str, real: str, is_system: bool) -> str:
        if is_system and address.SYSTEM in source.outside:
            return f"{address.SYSTEM}/{os.path.relpath(path, source.outside[address.SYSTEM])}"
        home = self._fence.resolved(str(source.outside[address.HOME]))
        is_at_home = home != "/" and is_within(real, home)
        return f"{address.HOME}{real[len(home) :]}" if is_at_home else f"{address.ROOT}{real}"
