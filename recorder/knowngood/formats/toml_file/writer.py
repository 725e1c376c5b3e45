"""Writes new values and tables as TOML."""

from collections.abc import Sequence

import tomlkit

from knowngood.model.policy import TomlTable


def section(key: Sequence[str], table: TomlTable, *, in_array: bool = False) -> str:
    """A table under its header: `[a.b]` or, in an array of tables, `[[a.b]]`."""
    header = f"[{'.'.join(map(_key, key))}]"
    return "".join(f"{line}\n" for line in (f"[{header}]" if in_array else header, *_pairs(table)))


def sections(group: str, tables: TomlTable) -> str:
    """A `[group.name]` section for each table, each after a blank line."""
    return "".join("\n" + section((group, name), table) for name, table in tables.items())


def inline(value: object) -> str:
    """A value as TOML, on one line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str):
        # tomlkit writes an escape character as \e, which is newer than the TOML that Python reads.
        return (
            '"' + "\\u001b".join(tomlkit.string(part).as_string()[1:-1] for part in value.split("\x1b")) + '"'
        )
    return str(tomlkit.item(value).as_string())


def _pairs(table: TomlTable) -> list[str]:
    return [f"{_key(key)} = {inline(value)}" for key, value in table.items()]


def _key(name: str) -> str:
    return name if tomlkit.key(name).as_string() == name and name.isascii() else inline(name)
