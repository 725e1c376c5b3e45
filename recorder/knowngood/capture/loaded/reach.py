"""Where a search for loaded files may go."""

import os
from functools import cache

from knowngood.capture.loaded.disk import Reach
from knowngood.capture.scan import is_ours
from knowngood.config.model import Config, Source
from knowngood.config.policy.generic import ORIGIN
from knowngood.config.policy.resolve import Policies
from knowngood.model import limits
from knowngood.model.system.files import is_within
from knowngood_filters.suffixes import PROSE_SUFFIXES, SCRIPT_SUFFIXES

_NO_FILES = ("/proc", "/sys", "/dev")
# Holds ordinary files, and is a favourite place to hide a script.
_SHARED_MEMORY = "/dev/shm"


@cache
def _rules(profile: str) -> Policies:
    return Policies(Source.from_description(profile, {"path": "/", "profile": profile}))


@cache
def _is_projects_own(folder: str) -> bool:
    return os.path.basename(folder).startswith(".") or bool(_rules("project").for_folder(folder, ()))


def is_clutter(path: str) -> bool:
    """Whether a file in a skill or a plugin is a cache or an editor's. Code may be called anything."""
    is_kept = path.endswith((*SCRIPT_SUFFIXES, *PROSE_SUFFIXES)) and not os.path.basename(path).startswith(
        "."
    )
    return not is_kept and bool(_rules(ORIGIN).ignored(path))


IN_PROJECT = Reach(limits.PROJECT_DEPTH, limits.PROJECT_FOLDERS, _is_projects_own, follows_links=False)
WHOLE = Reach(limits.NESTING, limits.LOADED_FILES, _rules(ORIGIN).is_sealed, follows_links=True)


class Fence:
    def __init__(self, config: Config) -> None:
        own = (config.store, *(mirror.folder for mirror in config.mirrors))
        self._closed = {
            **{os.path.realpath(each): "the config excludes it" for each in config.discover.exclude},
            **{os.path.realpath(each): "it is knowngood's own" for each in own if each},
        }
        self._resolved: dict[str, str] = {}

    def real(self, path: str) -> str:
        """The path, with the links among its folders followed."""
        folder, name = os.path.split(path)
        return os.path.join(self.resolved(folder), name)

    def resolved(self, path: str) -> str:
        """As `os.path.realpath`, but each folder on the way is looked at only once."""
        if path not in self._resolved:
            is_plain = os.path.basename(path) not in ("", ".", "..") and path.count("/") <= limits.NESTING
            is_plain = is_plain and not os.path.islink(path)
            self._resolved[path] = self.real(path) if is_plain else os.path.realpath(path)
        return self._resolved[path]

    def why_closed(self, path: str) -> str | None:
        ends = {self.real(path), self.resolved(path)}
        if any(map(is_ours, ends)):
            return "it is knowngood's own"
        if any(
            is_within(end, top) and not is_within(end, _SHARED_MEMORY) for top in _NO_FILES for end in ends
        ):
            return "it is no ordinary file"
        return next((why for top, why in self._closed.items() for end in ends if is_within(end, top)), None)
