"""Loads what an agent's reference says of its settings, from its profile.

A user's profile has that under `settings`. A built-in one has profiles/settings/NAME.toml, which most runs
need not read.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import rtoml

from knowngood.config.policy.globs import Cursor, matching
from knowngood.config.policy.profile import BUILTIN_FOLDER, Profile
from knowngood.config.validation import error_line, schema_errors
from knowngood.model.policy import TomlTable
from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.risk.facts import Fact, Reference, Setting

FOLDER = BUILTIN_FOLDER / "settings"
# Where a profile does not say.
_GUESSED_PLUGINS = ("/**/plugins|extensions/*",)


def reference_for(profile: Profile, path: str) -> Reference:
    """What the profile knows of a file's settings.

    `path` is inside the source. The first entry of `files` that matches it decides.
    """

    def is_among(globs: list[str]) -> bool:
        return bool(matching(_cursor(tuple(globs), profile.nested), path))

    known = _facts_of(profile)
    reference = Reference(is_complete=known.get("complete", False))
    if is_among(known.get("on_demand", [])):
        reference = reference._replace(loading="on demand")
    elif is_among(known.get("always_loaded", [])):
        reference = reference._replace(loading="always")
    elif "on_demand" in known:
        reference = reference._replace(loading="at times")
    for entry in known.get("files", ()):
        if is_among(entry["match"]):
            return reference._replace(
                settings=tuple(each for use in entry.get("tables", ()) for each in _placed(known, use)),
                layered=is_among(entry.get("layered", [])),
                generated=entry.get("generated", False),
                inline_command=entry.get("inline_command"),
            )
    return reference


def plugin_of(profile: Profile, path: str) -> str | None:
    """The folder of the plugin that a path lies in."""
    folders = tuple(path.split("/")[:-1])
    patterns = (Setting(each, Fact("inside")) for each in _facts_of(profile).get("plugins", _GUESSED_PLUGINS))
    depth = next(filter(None, (each.depth_in(folders) for each in patterns)), None)
    return "/".join(folders[:depth]) if depth else None


def plugin_set_by(profile: Profile, key: Key, value: Value) -> str | None:
    """The name of the plugin that a value installs or switches on, without its marketplace or folder."""
    for pattern in _facts_of(profile).get("plugin_settings", ()):
        depth = Setting(pattern, Fact("inside")).depth_in(key)
        # A pattern that ends in a name is of a value or a list, and not of a section that is named alike.
        if depth and (pattern.endswith("*") or len(key) <= depth + 1):
            is_item = depth == len(key) and isinstance(value, str)
            name: str = value if is_item else key[depth - 1 - pattern.rpartition("*")[2].count("/")]
            return name.rpartition("/")[2].partition("@")[0]
    return None


@cache
def load_facts(name: str) -> dict[str, Any]:
    """A built-in profile's facts about settings. Empty if it has none."""
    file = next((each for each in FOLDER.iterdir() if each.name == f"{name}.toml"), None)
    return rtoml.load(file) if file else {}


def _facts_of(profile: Profile) -> TomlTable:
    facts: TomlTable = profile.table.get("settings") or load_facts(profile.name)
    return facts


def profile_errors(table: TomlTable) -> list[str]:
    """All that is wrong with a user's profile."""
    return schema_errors("profile", table) or [*_gaps_in(table.get("settings", {}))]


def _gaps_in(facts: TomlTable) -> Iterator[str]:
    """What a schema cannot tell."""
    for name, table in facts.get("tables", {}).items():
        for key, row in table.items():
            for gap in Fact(**row).gaps():
                yield error_line(("settings", "tables", name, key, gap), "is missing")
    for number, entry in enumerate(facts.get("files", ())):
        for use in entry.get("tables", ()):
            if _table(facts, use["name"]) is None:
                yield error_line(("settings", "files", number, "tables"), "names a table that is not there")


def _table(facts: TomlTable, name: str) -> TomlTable | None:
    """One of the profile's own or, as in `common.server`, of a built-in one."""
    owner, _, table = name.rpartition(".")
    found: TomlTable | None = (load_facts(owner) if owner else facts).get("tables", {}).get(table)
    return found


def _placed(facts: TomlTable, use: TomlTable) -> Iterator[Setting]:
    section = use.get("under", "")
    for key, row in (_table(facts, use["name"]) or {}).items():
        fact = Fact(**row)
        yield Setting(section + key, fact)
        for override in use.get("overrides", ()):
            yield Setting(override + key, fact, (section, len(parse_key(override))))


@cache
def _cursor(globs: tuple[str, ...], nested: tuple[str, ...]) -> Cursor:
    return Cursor.at_top([globs], nested)
