"""Where on disk a recorded path is written. Only links that the snapshot recorded are followed."""

import os
from pathlib import Path

from knowngood.capture.observe import real_location
from knowngood.config.model import Config, Source
from knowngood.model.address import is_outside, is_system
from knowngood.model.errors import KnowngoodError
from knowngood.model.state import State, split_path
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.restore.secrets import Secrets
from knowngood_filters.secrets.placeholder import fill

_MOST_LINKS = 40


class Targets:
    def __init__(self, config: Config, recorded: State, secrets: Secrets) -> None:
        self._sources = {source.name: source for source in config.sources}
        self._recorded = recorded
        self._secrets = secrets
        own = (config.store, *(mirror.folder for mirror in config.mirrors))
        self._off_limits = [os.path.realpath(folder) for folder in own if folder]
        # Links and files that the plan takes away before it writes anything.
        self.cleared: set[Path] = set()
        self._links = self._trusted_links()

    def home(self, name: str) -> Path:
        """The source's folder or, for a source that is one file, the folder around it."""
        source, described = self._sources[name], self._recorded.sources[name]
        is_file = bool(described.get("is_file"))
        real = real_location(source.path, is_file=is_file)
        # A source that the config has moved since, or whose link is gone, is where the config says.
        if described["path"] == str(source.path) and real not in (described["path"], described.get("real")):
            raise _planted(source.path)
        return Path(real).parent if is_file else Path(real)

    def place(self, path: str) -> Path:
        """The path itself, even if it is a link."""
        start, names = self._start(path)
        return self._checked(self._walk(start, names[:-1]) / names[-1])

    def destination(self, path: str) -> Path:
        """What the path leads to, by the link that is recorded for it."""
        place, link = self.place(path), self._recorded.entries[path].link
        if link is None:
            return place
        return self._checked(self._walk(place.parent, list(Path(self.link_text(link)).parts)))

    def link_text(self, recorded: str) -> str:
        return fill(recorded, self._secrets.required)

    def is_cleared(self, target: Path) -> bool:
        return not self.cleared.isdisjoint((target, *target.parents))

    def _start(self, path: str) -> tuple[Path, list[str]]:
        name, inside = split_path(fill(path, self._secrets.required))
        if any(part in ("", ".", "..") or "\0" in part for part in inside.split("/")):
            raise KnowngoodError("its path is not one that a source can have", "Run `knowngood verify`.")
        source = self._sources[name]
        if is_outside(inside):
            place, *below = inside.split("/")
            if is_system(inside) or place not in source.outside or not below:
                raise KnowngoodError("its place is not one that knowngood writes", "Use `restore --to DIR`.")
            return Path(os.path.realpath(source.outside[place])), below
        for place, location in source.places.items():
            if is_within(inside, place):
                below = inside[len(place) :].split("/")[1:]
                return Path(os.path.realpath(location.parent)), [location.name, *below]
        if self._recorded.sources[name].get("is_file"):
            return self.home(name), [source.path.name]
        if any(is_within(inside, place) for place in self._recorded.sources[name].get("places", {})):
            raise KnowngoodError("its place is no longer part of the source", "Use `restore --to DIR`.")
        return self.home(name), inside.split("/")

    def _walk(self, here: Path, names: list[str]) -> Path:
        followed = 0
        while names:
            name, *names = names
            here = here.parent if name == ".." else here / name
            if here.is_symlink() and not self.is_cleared(here):
                text, followed = os.readlink(here), followed + 1
                if self._links.get(here) != text or followed > _MOST_LINKS:
                    raise _planted(here)
                here, names = here.parent, [*Path(text).parts, *names]
        return here

    def _checked(self, target: Path) -> Path:
        if any(is_within(str(target), folder) for folder in self._off_limits):
            raise KnowngoodError("it leads into the store or a mirror", "Nothing was written there.")
        return target

    def _trusted_links(self) -> dict[Path, str]:
        """Those that the snapshot recorded, the rest of their chains, and those on the way to a source."""
        links = {
            _unlinked_above(link): os.readlink(link)
            for source in self._sources.values()
            for link in self._way_to(source)
            if link.is_symlink()
        }
        for path, entry in self._recorded.entries.items():
            if entry.link is not None and split_path(path)[0] in self._sources:
                try:
                    start, names = self._start(path)
                    place, text = _unlinked_above(start.joinpath(*names)), self.link_text(entry.link)
                    links[place] = text
                    if entry.real and os.path.realpath(place.parent / text) == self.link_text(entry.real):
                        links = _links_on_the_way(place.parent / text) | links
                except KnowngoodError:
                    continue  # It is refused when its own turn comes.
        return links

    def _way_to(self, source: Source) -> list[Path]:
        if source.name not in self._recorded.sources:
            return []
        try:
            self.home(source.name)
        except KnowngoodError:
            return []
        return [
            *source.path.parents,
            *([] if self._recorded.sources[source.name].get("is_file") else [source.path]),
        ]


def _links_on_the_way(path: Path) -> dict[Path, str]:
    links: dict[Path, str] = {}
    ahead = [path]
    while ahead:
        here = ahead.pop()
        for link in (_unlinked_above(each) for each in (here, *here.parents) if each.is_symlink()):
            if link not in links:
                links[link] = os.readlink(link)
                ahead.append(link.parent / links[link])
    return links


def _unlinked_above(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name)


def _planted(link: Path) -> KnowngoodError:
    return KnowngoodError(
        f"{with_tilde(link)} leads to a place that the snapshot did not record",
        "Nothing was written through it. Restore or remove that link, or use `restore --to DIR`.",
    )
