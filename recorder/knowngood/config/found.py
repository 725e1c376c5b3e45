"""The agents that are recorded although the config does not name them."""

import json
import os
import pwd
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from knowngood.config.draft import Draft
from knowngood.config.model import Config, Discover, Source
from knowngood.config.names import safe_name, unique_name
from knowngood.config.policy.location import expand
from knowngood.config.policy.profile import builtin_profiles, builtin_whereabouts
from knowngood.model import store_layout as layout
from knowngood.model.policy import TomlTable
from knowngood.model.system.files import write_atomically


def discover_from(draft: Draft) -> Discover:
    table = draft.table.get("discover", {})
    root = draft.resolve(table["system_root"]) if "system_root" in table else _own_system()
    return Discover(table.get("projects", True), tuple(map(draft.resolve, table.get("exclude", ()))), root)


def _own_system() -> Path | None:
    """`/`, if HOME is the account's own.

    Any other HOME is a test or a copy, which system settings don't bind.
    """
    with suppress(KeyError, OSError):
        if os.path.samefile(pwd.getpwuid(os.getuid()).pw_dir, os.path.expanduser("~")):
            return Path("/")
    return None


def find_agents(
    draft: Draft, named: Sequence[Source], discover: Discover
) -> tuple[dict[str, TomlTable], list[Path]]:
    """The config table of each agent that is found, by name, and the paths at which another would appear.

    One that was found before stays, so that the loss of its folder is a problem and can be restored.
    """
    has_agent = any(source.profile.whereabouts.homes for source in named)
    if not draft.table.get("discover", {}).get("agents", has_agent):
        return {}, []
    taken = [os.path.realpath(path) for source in named for path in (source.path, *source.places.values())]
    taken += map(os.path.realpath, discover.exclude)
    tables = {
        name: table for name, table in _remembered(draft.store).items() if name not in draft.table["sources"]
    }
    awaited = []
    for name, profile, path in _usual_folders():
        if not name or not os.path.isdir(path):
            awaited.append(path)
        elif (table := {"path": str(path), "profile": profile}) not in tables.values():
            tables[unique_name(safe_name(name, profile), [*tables, *draft.table["sources"]])] = table

    def is_free(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return not any(map(real.is_relative_to, taken)) and not draft.store.is_relative_to(path)

    return {name: table for name, table in tables.items() if is_free(Path(table["path"]))}, awaited


def _usual_folders() -> Iterator[tuple[str, str, Path]]:
    """Each agent's default folders, as (name, profile, folder), ignoring environment variables.

    A folder with no name is one in which more agents may appear.
    """
    for name in builtin_profiles():
        whereabouts = builtin_whereabouts(name)
        homes = [path for home in whereabouts.homes if (path := expand(home.path, {}))]
        yield from ((name, name, path) for path in homes)
        if any(map(os.path.isdir, homes)):
            yield from ((f"{name}-{label}", name, path) for label, path in whereabouts.other_folders({}))
            yield from (("", name, path.parent) for each in whereabouts.others if (path := expand(each, {})))


def remember_found(config: Config) -> None:
    found = (source for source in config.sources if source.name in config.discover.found)
    tables = {source.name: {"path": str(source.path), "profile": source.profile.name} for source in found}
    if tables != _remembered(config.store):
        write_atomically(config.store / layout.FOUND, json.dumps(tables).encode())


def _remembered(store: Path) -> dict[str, TomlTable]:
    try:
        tables = json.loads((store / layout.FOUND).read_bytes())
        return {name: table for name, table in tables.items() if table["profile"] in builtin_profiles()}
    except (OSError, ValueError, AttributeError, KeyError, TypeError):
        return {}
