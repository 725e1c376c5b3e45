"""Writes TOML tables, and adds them to a text or takes them out with its comments and layout kept."""

import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from knowngood.model.policy import TomlTable

_DROPPED = '"knowngood: dropped item"'


def add_tables(text: str, group: str, tables: TomlTable) -> str:
    """`text` with further tables under `group`."""
    if not tables:
        return text
    document = tomlkit.parse(text)
    existing = document.get(group)
    if not isinstance(existing, InlineTable):
        return text.removesuffix("\n") + "\n" + sections(group, tables)
    for name, table in tables.items():
        existing[name] = tomlkit.value(inline(table))
    return document.as_string()


def splice(text: str, key: tuple[str, ...], item: TomlTable, index: int, drop: Collection[int]) -> str:
    """Puts `item` into the list at `key`, before the one at `index`, and takes out those at `drop`."""
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    headers = {number: header for number in range(len(lines)) if (header := _header(lines, number))}
    starts = [number for number, header in headers.items() if header == key]
    if not starts:
        return _splice_inline(text, key, item, index, drop)

    def own_lines(start: int) -> list[int]:
        below = {number for number, header in headers.items() if header[: len(key)] == key != header}
        end = min((number for number in headers.keys() - below if number > start), default=len(lines))
        return [number for number in range(start, end) if lines[number].strip()[:1] not in ("", "#")]

    block = f"[[{dotted(key)}]]\n" + "".join(f"{pair}\n" for pair in pairs(item))
    dropped = [number for position in drop for number in own_lines(starts[position])]
    if index in drop:
        at = starts[index]
    elif index < len(starts):
        at, block = _above_comments(lines, starts[index]), block + "\n"
    else:
        at, block = own_lines(starts[-1])[-1] + 1, "\n" + block
    for number in dropped:
        lines[number] = ""
    return "".join([*lines[:at], block, *lines[at:]])


def _splice_inline(
    text: str, key: tuple[str, ...], item: TomlTable, index: int, drop: Collection[int]
) -> str:
    document = tomlkit.parse(text)
    holder: Any = document
    for name in key[:-1]:
        holder = holder[name]
    if key[-1] not in holder:
        line = inline(item)
        holder[key[-1]] = tomlkit.array(
            f"[{line}]" if isinstance(holder, InlineTable) else f"[\n  {line},\n]"
        )
        return document.as_string()
    items = holder[key[-1]]
    # Deleting an item would take the comment beside it too, so it is marked and then cut from the text.
    for position in drop:
        items[position] = tomlkit.value(_DROPPED)
    if index in drop:
        items[index] = tomlkit.value(inline(item))
    else:
        items.insert(index, tomlkit.value(inline(item)))
    cut = f"{_DROPPED}[ \t]*,?[ \t]*"
    return re.sub(f"(?m)^[ \t]*{cut}\n|{cut}", "", document.as_string())


def _header(lines: list[str], number: int) -> tuple[str, ...]:
    """The key of the table that starts on that line, if one does."""
    key: list[str] = []
    if re.match(r"\s*\[", lines[number]):
        with suppress(tomllib.TOMLDecodeError):
            # What comes before is whole unless the line is inside a string or a list.
            tomllib.loads("".join(lines[:number]))
            level: Any = tomllib.loads(lines[number])
            while level and isinstance(level, dict):
                name, level = level.popitem()
                key.append(name)
    return tuple(key)


def _above_comments(lines: list[str], number: int) -> int:
    while number and lines[number - 1].lstrip().startswith("#"):
        number -= 1
    return number


def sections(group: str, tables: TomlTable) -> str:
    """A `[group.name]` section for each table."""
    return "".join(
        f"\n[{dotted((group, name))}]\n" + "".join(f"{pair}\n" for pair in pairs(table))
        for name, table in tables.items()
    )


def inline(value: object) -> str:
    """A value as TOML, on one line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(pairs(value))} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str):
        # tomlkit writes an escape character as \e, which is newer than the TOML that Python reads.
        return (
            '"' + "\\u001b".join(tomlkit.string(part).as_string()[1:-1] for part in value.split("\x1b")) + '"'
        )
    return str(tomlkit.item(value).as_string())


def pairs(table: TomlTable) -> list[str]:
    return [f"{_key(key)} = {inline(value)}" for key, value in table.items()]


def dotted(key: tuple[str, ...]) -> str:
    return ".".join(map(_key, key))


def _key(name: str) -> str:
    return name if tomlkit.key(name).as_string() == name and name.isascii() else inline(name)
