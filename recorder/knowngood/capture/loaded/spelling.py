"""From a path as a file spells it to one on the disk."""

import glob
import os
import re
from collections.abc import Mapping
from urllib.parse import unquote

from knowngood.capture.loaded.content import Mention
from knowngood_filters.lazy import regex

_VARIABLE = regex(r"\$\{(?:env:)?(\w+|/)(?::?-([^}]*))?\}|\$(\w+)|\{env:(\w+)\}")
_LONGEST = 4096


def expanded(text: str, variables: Mapping[str, str]) -> str | None:
    """The path with `~` and variables filled in.

    None if one is unknown: a timer does not have the agent's.
    """
    known = {"/": "/", "pathSeparator": "/", **variables}

    def value(found: re.Match[str]) -> str:
        return known.get(found[1] or found[3] or found[4]) or found[2] or "$"

    text = unquote(text.removeprefix("file://")) if text.startswith("file://") else text
    path = _VARIABLE.sub(value, _VARIABLE.sub(value, text))
    if path == "~" or path.startswith("~/"):
        path = variables["HOME"] + path[1:]
    is_sound = "$" not in path and len(path) < _LONGEST and path.isprintable()
    return path if is_sound else None


def filled(template: str, mention: Mention, *, escaped: bool = True) -> str:
    """The template with `{value}`, a pattern's named groups, and the key's names by number filled in."""
    fields = {str(index): name for index, name in enumerate(mention.key)}
    fields |= {"value": str(mention.value), **(mention.groups or {})}

    def field(found: re.Match[str]) -> str:
        text = fields.get(found[1], found[0])
        return glob.escape(text) if escaped else text

    return re.sub(r"\{(\w+)\}", field, template)


def newest(paths: list[str]) -> list[str]:
    """The folder of the live version: `local`, else the highest. A release is above its pre-releases."""

    def rank(path: str) -> tuple[bool, list[int], bool, str]:
        name = os.path.basename(path)
        release, _, early = name.partition("-")
        return name == "local", [int(each) for each in re.findall(r"[0-9]+", release)], not early, early

    return sorted(filter(os.path.isdir, paths), key=rank)[-1:]
