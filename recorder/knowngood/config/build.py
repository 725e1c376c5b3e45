"""Turns a checked draft into a Config."""

import os
from dataclasses import replace
from typing import Any

from knowngood.config.draft import Draft, digest_of
from knowngood.config.found import discover_from, find_agents
from knowngood.config.model import (
    Check,
    Checkpoints,
    Config,
    Discover,
    KnownGood,
    Mirror,
    Notify,
    Retention,
    Schedule,
    Source,
)
from knowngood.config.names import safe_name
from knowngood.config.policy.location import Environment, expand
from knowngood.config.policy.profile import Profile, load_profile, locate
from knowngood.model import address
from knowngood.model.clock import parse_duration
from knowngood.model.policy import TomlTable
from knowngood.model.system.files import with_tilde
from knowngood_mirror.urls import is_path

_DURATIONS = frozenset({"every", "grace", "journal", "min_gap", "settled", "timeout"})


def build_config(draft: Draft) -> Config:
    table, checksum = draft.table, draft.checksum
    discover = discover_from(draft)
    named = [_source(draft, name, source, discover) for name, source in table["sources"].items()]
    found, awaited = find_agents(draft, named, discover)
    sources = (*named, *(_source(draft, name, source, discover, {}) for name, source in found.items()))
    return Config(
        path=draft.file.path,
        digest=digest_of(checksum, [(source.path, source.places, source.outside) for source in sources]),
        store=draft.store,
        name=table.get("name") or host_name(),
        sources=sources,
        mirrors=tuple(_mirror(draft, name, mirror) for name, mirror in table.get("mirrors", {}).items()),
        schedule=_schedule(table.get("schedule", {})),
        known_good=_known_good(draft, table.get("known_good", {})),
        retention=Retention(**_with_seconds(table.get("retention", {}))),
        notify=_notify(draft, table.get("notify", {})),
        checkpoints=Checkpoints(**table.get("checkpoints", {})),
        discover=replace(discover, found=tuple(found), awaited=tuple(awaited)),
        files=(draft.file.path, *map(draft.resolve, draft.profiles)),
        checksum=checksum,
    )


def host_name() -> str:
    return safe_name(os.uname().nodename, "host")


def _source(
    draft: Draft, name: str, table: TomlTable, discover: Discover, environ: Environment = os.environ
) -> Source:
    chosen = table.get("profile", "generic")
    own = draft.profiles.get(chosen)
    profile = Profile.from_table(own) if isinstance(own, dict) else load_profile(chosen)
    location = locate(profile, environ, draft.resolve(table["path"]) if "path" in table else None)
    places = location.places | {
        inside: draft.resolve(path) for inside, path in table.get("places", {}).items()
    }
    scopes = (draft.table.get("secrets", {}), table.get("secrets", {}))
    resolved: dict[str, Any] = {
        "path": location.path,
        "profile": own or chosen,
        # A place that points into the source takes back one that the profile would put elsewhere.
        "places": {inside: path for inside, path in places.items() if path != location.path / inside},
        "secrets": {
            kind: [one for scope in scopes for one in scope.get(kind, ())] for kind in ("patterns", "allow")
        },
    }
    if profile.follows:
        roots = {
            address.HOME: expand("~", os.environ),
            address.ROOT: "/",
            address.SYSTEM: discover.system_root,
        }
        resolved["outside"] = {inside: path for inside, path in roots.items() if path}
        resolved["discover"] = {
            "projects": discover.projects,
            "exclude": list(map(with_tilde, discover.exclude)),
        }
    return Source.from_description(name, {**table, **resolved})


def _mirror(draft: Draft, name: str, table: TomlTable) -> Mirror:
    url = str(draft.resolve(table["url"])) if is_path(table["url"]) else table["url"]
    return Mirror(name, **_with_seconds(table, url=url))


def _schedule(table: TomlTable) -> Schedule:
    if "cron" in table:
        return Schedule(every=None, cron=" ".join(table["cron"].split()))
    return Schedule(**_with_seconds(table))


def _known_good(draft: Draft, table: TomlTable) -> KnownGood:
    checks = tuple(
        Check(**_with_seconds(check, run=_command(draft, check["run"]))) for check in table.get("checks", ())
    )
    return KnownGood(**_with_seconds(table, checks=checks))


def _notify(draft: Draft, table: TomlTable) -> Notify:
    lists = {"command": _command(draft, table.get("command", [])), "urls": tuple(table.get("urls", ()))}
    return Notify(**{**table, **lists})


def _command(draft: Draft, words: list[str]) -> tuple[str, ...]:
    """A command's words, with a program that has a slash in its name made absolute."""
    if words and "/" in words[0]:
        return (str(draft.resolve(words[0])), *words[1:])
    return tuple(words)


def _with_seconds(table: TomlTable, **resolved: object) -> dict[str, Any]:
    fields = {key: parse_duration(value) if key in _DURATIONS else value for key, value in table.items()}
    return fields | resolved
