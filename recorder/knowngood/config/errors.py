"""Finds all that is wrong with a config: what its schema finds, and what no schema can express."""

import math
from collections.abc import Iterator
from typing import Any

from knowngood.config.draft import Draft, entries
from knowngood.config.policy.profile import Profile, builtin_profiles, load_profile
from knowngood.config.policy.reference import profile_errors
from knowngood.config.validation import error_line, schema_errors, suggestion
from knowngood.model.errors import ConfigError


def find_errors(draft: Draft) -> list[str]:
    table = draft.table
    found = [*schema_errors("config", table), *_schedule_errors(table), *_repeated_names(table)]
    for name, source in entries(table.get("sources")):
        found += _profile_errors(draft, name, source)
        found += _range_errors(name, source)
    return sorted(found)


def _schedule_errors(table: dict[str, Any]) -> Iterator[str]:
    schedule = table.get("schedule")
    if isinstance(schedule, dict) and {"every", "cron"} <= schedule.keys():
        yield error_line(["schedule"], "give every or cron, not both")


def _repeated_names(table: dict[str, Any]) -> Iterator[str]:
    sources = [name for name, _ in entries(table.get("sources")) if isinstance(name, str)]
    for index, name in enumerate(sources):
        if name.casefold() in map(str.casefold, sources[:index]):
            yield error_line(["sources", name], "differs from another source's name only in letter case")
    seen = []
    for index, check in entries(dict(entries(table)).get("known_good", {}).get("checks")):
        if "name" in check and check["name"] in seen:
            yield error_line(["known_good", "checks", index, "name"], "an earlier check has the same name")
        seen.append(check.get("name"))


def _profile_errors(draft: Draft, name: str, source: dict[str, Any]) -> list[str]:
    key, chosen = ["sources", name, "profile"], source.get("profile", "generic")
    if not isinstance(chosen, str):
        return []
    content = draft.profiles.get(chosen)
    if isinstance(content, ConfigError):
        return [error_line(key, f"{content.message}. {content.hint}")]
    if content is None and chosen not in builtin_profiles():
        return [error_line(key, f"unknown profile. {suggestion(chosen, builtin_profiles())}")]
    if content is not None and (wrong := profile_errors(content)):
        return [error_line(key, f"in its file, {line}") for line in wrong]
    profile = load_profile(chosen) if content is None else Profile.from_table(content)
    if "path" not in source and not profile.whereabouts.homes:
        return [
            error_line(["sources", name, "path"], "is missing, and the profile knows no folder of its own")
        ]
    return []


def _range_errors(name: str, source: dict[str, Any]) -> Iterator[str]:
    for index, rule in entries(source.get("noise")):
        key = ["sources", name, "noise", index]
        ends = {end: rule[end] for end in ("min", "max") if isinstance(rule.get(end), int | float)}
        for end, value in ends.items():
            if isinstance(value, float) and not math.isfinite(value):
                yield error_line([*key, end], "must be a finite number")
        if ends.get("min", -math.inf) > ends.get("max", math.inf):
            yield error_line([*key, "min"], "is more than max")
