"""Patterns that are compiled on first use, since most runs need few of them."""

import re
from typing import Any, AnyStr, cast


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """A pattern like that of `re.compile`, compiled when it is first used."""
    return cast("re.Pattern[AnyStr]", _Regex(source, flags))


class _Regex:
    def __init__(self, source: Any, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return found
