"""Finds known words in names and in running text. Each package keeps its words in a `words.toml`.

A table there is one group: its `reason` says what the words have in common, and `entries` lists them.
An entry is a whole word, `a_phrase`, a `prefix*`, or a `*part*` of a word, for compounds and for languages
without spaces. Entries are lower case, and Latin ones have no accents. A word's plural matches too, and so
does a phrase written as one word, unless the file says `exact = true`. A list in place of the string holds
literal entries, which are for `in` alone.
"""

import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import rtoml

from knowngood_filters.lazy import regex
from knowngood_filters.strays import searchable

_CASE_CHANGE = regex(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = regex(r"[a-z]+|[0-9]+|[^\W\d_a-z]+")
_LATIN_ACCENT = regex(r"(?<=[A-Za-z])[\u0300-\u036f]+")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any style, without accents: `lastRunAt` is `LAST_RUN_AT`."""
    if not name.isascii():
        name = unicodedata.normalize(
            "NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", searchable(name)))
        )
    return tuple(_WORD.findall(_CASE_CHANGE.sub(" ", name).casefold()))


@lru_cache(maxsize=8192)
def spaced(name: str) -> str:
    """A name's words with spaces between: `autoApprove` and `AUTO_APPROVE` are both `auto approve`."""
    return " ".join(words(name))


class Terms(frozenset[str]):
    """Words that mean the same to a rule. As a set, it holds its entries with spaces in their phrases."""

    reason: str
    _exact: bool

    def __new__(cls, reason: str, entries: str | list[str], *, exact: bool = False) -> Self:
        if isinstance(entries, str):
            entries = [entry.replace("_", " ") for entry in entries.split()]
        terms = super().__new__(cls, entries)
        terms.reason, terms._exact = reason, exact
        return terms

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self, self._exact)

    def is_in(self, name: str) -> bool:
        return bool(_matches(self._index, name))

    def starts(self, name: str) -> bool:
        return any(start == 0 for start, _ in _matches(self._index, name))

    def ends(self, name: str) -> bool:
        """Whether the name's last word, which in English says what a thing is, is one of these."""
        return any(end == len(words(name)) for _, end in _matches(self._index, name))

    def is_all_of(self, name: str) -> bool:
        return (0, len(words(name))) in _matches(self._index, name)

    def find(self, name: str) -> list[tuple[int, int]]:
        """Where entries stand among the words of `name`: from the left, longest first, with no overlap."""
        return _without_overlap(_matches(self._index, name))

    def trim(self, name: str) -> str:
        """`name`, spaced, without the entries at its end."""
        kept = list(words(name))
        for start, end in reversed(self.find(name)):
            if end == len(kept):
                del kept[start:]
        return " ".join(kept)


class Vocabulary:
    """The groups in a package's `words.toml`, as attributes. The file is read when one is first needed."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._families: dict[str, dict[str, Terms]] = {}

    @cached_property
    def _tables(self) -> dict[str, Any]:
        # From the package's loader: importing `importlib.resources` takes longer than the parse.
        package = sys.modules[self._package]
        loader: Any = package.__loader__
        return rtoml.loads(loader.get_data(f"{package.__path__[0]}/words.toml").decode())

    def __getattr__(self, name: str) -> Terms:
        if name.startswith("_") or name not in self._tables:
            raise AttributeError(f"no group {name} in words.toml")
        terms = vars(self)[name] = self._group(self._tables[name])
        return terms

    def under(self, name: str) -> dict[str, Terms]:
        """The groups `[name.one]`, `[name.other]`, in the order of the file."""
        if name not in self._families:
            self._families[name] = {key: self._group(table) for key, table in self._tables[name].items()}
        return self._families[name]

    def _group(self, table: dict[str, Any]) -> Terms:
        return Terms(**table, exact=self._tables.get("exact", False))


class _Index:
    """Every spelling of a group's entries, for look-up word by word."""

    def __init__(self, entries: Iterable[str], exact: bool) -> None:
        self.whole: set[str] = set()
        self.prefixes: tuple[str, ...] = ()
        self.parts: tuple[str, ...] = ()
        for entry in entries:
            spellings = [entry] if exact else _spellings(entry.strip("*"))
            if entry.startswith("*"):
                self.parts += tuple(spellings)
            elif entry.endswith("*"):
                self.prefixes += tuple(spellings)
            else:
                self.whole.update(spellings)
        # "Is" and "as" are no plurals.
        self.whole |= {f"{each}s" for each in self.whole if not exact and len(each) > 2}
        self.longest = 1 + max((each.count(" ") for each in (*self.whole, *self.prefixes)), default=0)
        self.first_words = {each.partition(" ")[0] for each in self.whole}
        self.first_letters = tuple({each.partition(" ")[0] for each in self.prefixes})

    def phrases_in(self, found: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The first word and the word after, of each whole entry and prefix."""
        for start, word in enumerate(found):
            if word in self.first_words or word.startswith(self.first_letters):
                for end in range(start + 1, min(len(found), start + self.longest) + 1):
                    phrase = " ".join(found[start:end])
                    if phrase in self.whole or self._ends_in_prefix(phrase):
                        yield start, end

    def parts_in(self, text: str) -> Iterator[tuple[int, int]]:
        """The first character and the character after, of each part."""
        for part in self.parts:
            start = text.find(part)
            while start >= 0:
                yield start, start + len(part)
                start = text.find(part, start + 1)

    def _ends_in_prefix(self, phrase: str) -> bool:
        return phrase.startswith(self.prefixes) and any(
            phrase.startswith(prefix) and " " not in phrase[len(prefix) :] for prefix in self.prefixes
        )


def _spellings(phrase: str) -> list[str]:
    """A phrase with and without its spaces: `up time` and `uptime`."""
    first, _, rest = phrase.partition(" ")
    return [first + gap + each for each in _spellings(rest) for gap in (" ", "")] if rest else [first]


@lru_cache(maxsize=65536)
def _matches(index: _Index, name: str) -> tuple[tuple[int, int], ...]:
    """Every run of the name's words that an entry matches."""
    text = spaced(name)
    parts = [(text.count(" ", 0, start), text.count(" ", 0, end) + 1) for start, end in index.parts_in(text)]
    return (*index.phrases_in(words(name)), *parts)


def _without_overlap(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    kept: list[tuple[int, int]] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept
