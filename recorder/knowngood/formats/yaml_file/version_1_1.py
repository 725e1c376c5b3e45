"""YAML as PyYAML reads it, which many agents use: `no` is false, `22:30` a number, and a date no string."""

from contextlib import suppress
from datetime import date
from typing import Any

import yaml

from knowngood.formats.errors import Unparsable
from knowngood.formats.yaml_file.parser import locate
from knowngood_filters.model import Value

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Beside its own errors, PyYAML lets through those of making a value, as for the date 2026-02-30.
_REFUSALS = (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError)


def refused_line(text: str) -> int | None:
    """Where reading the text as one document stops, if it does. Raises ReadError for one past a limit."""
    with suppress(Unparsable):
        locate(text)  # for its limits on nesting and aliases, which PyYAML lacks
    try:
        yaml.load(text, _LOADER)
    except _REFUSALS as error:
        mark = getattr(error, "problem_mark", None)
        return mark.line + 1 if mark else 1
    return None


def read(text: str) -> Value:
    """The value of a text that our own reader has accepted. None if PyYAML refuses it."""
    try:
        documents = [_plain(each) for each in yaml.load_all(text, _AnyTagLoader)]
    except _REFUSALS:
        return None
    return documents[0] if len(documents) == 1 else documents


class _AnyTagLoader(_LOADER):  # type: ignore[misc]
    """Passes over what stands under a program's own tags."""


_AnyTagLoader.add_multi_constructor("", lambda *_: None)


def _plain(value: object) -> Value:
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, date):
        return f"{value.isoformat()} (a date, not text)"
    return None if isinstance(value, bytes | set) else value
