"""RE2 patterns, which take linear time on any text. Each is compiled on first use."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from knowngood_filters.secrets.spans import Span

# Stands between values that are searched as one text. A pattern must match there too, so for the start
# or end of the whole text it uses these, never a bare `^` or `$`.
BETWEEN = "\n\0\0\n"
START = r"(?:^|\x00\n)"
END = r"(?:$|\n\x00)"
# How many characters of patterns share one automaton.
_AUTOMATON_SOURCE = 2500


class Pattern:
    """An RE2 pattern. Where it has groups, the first that took part is the match."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        import re2

        return re2.compile(self.source.encode(), _options())

    def spans(self, text: str, *, whole: bool = False) -> Iterator[Span]:
        data = _utf8(text)
        groups, matches = 0 if whole else self._compiled.groups, self._compiled.finditer(data)
        found = (_first_group(match, groups) if groups else match.span() for match in matches)
        return found if len(data) == len(text) else _in_characters(found, data)

    def matches_all_of(self, text: str) -> bool:
        return self._compiled.fullmatch(_utf8(text)) is not None


class PatternSet:
    """Says in a few passes which of many patterns occur in a text.

    RE2 builds its automaton as it reads, and the states of patterns multiply. So a few small ones are
    quicker than one for all, although each reads the whole text.
    """

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._patterns = tuple(patterns)

    @cached_property
    def _automata(self) -> list[tuple[Any, list[int]]]:
        """Each with the indexes of its patterns."""
        import re2

        automata: list[tuple[Any, list[int]]] = []
        room = 0
        for index, pattern in enumerate(self._patterns):
            if len(pattern.source) > room:
                automata.append((re2.Set.SearchSet(_options()), []))
                room = _AUTOMATON_SOURCE
            automaton, indexes = automata[-1]
            automaton.Add(pattern.source.encode())
            indexes.append(index)
            room -= len(pattern.source)
        for automaton, _ in automata:
            automaton.Compile()
        return automata

    def occurring(self, text: str) -> Sequence[int]:
        data = _utf8(text)
        return [
            indexes[each] for automaton, indexes in self._automata for each in automaton.Match(data) or ()
        ]


def _first_group(match: Any, groups: int) -> Span:
    span: Span = next((match.span(n) for n in range(1, groups + 1) if match.start(n) >= 0), match.span())
    return span


def _options() -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


def _utf8(text: str) -> bytes:
    # RE2's own handling of str is slow and refuses lone surrogates. Here each becomes one "?".
    return text.encode("utf-8", "replace")


def _in_characters(spans: Iterable[Span], data: bytes) -> Iterator[Span]:
    byte = character = 0
    for start, end in spans:
        first = character + len(data[byte:start].decode("utf-8", "ignore"))
        byte, character = end, first + len(data[start:end].decode("utf-8", "ignore"))
        yield first, character
