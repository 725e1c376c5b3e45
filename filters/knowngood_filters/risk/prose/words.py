"""Cuts text into words, each with the tags that words.toml gives it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from knowngood_filters.risk.prose.commands import PRIVATE_FILE, SECRET_FILE
from knowngood_filters.vocabulary import Vocabulary, words

ADDRESS = re.compile(
    r"\b(?:https?|s?ftp|s3)://(?!localhost|127\.0\.0\.1)[!#-&(-_a-~]*[\w/]"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w./-])(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|cn|(?<!env\.)example|test)\b(?!\.\w)"
    r"(?:/[!#-&(-_a-~]*\w)?"
    r"|\+\d[\d -]{6,}\d|(?<=\s)@\w{4,}\b(?![/-]|\.\w)"
    r"|\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b",
    re.ASCII,
)
_PATH = re.compile(r"[\w~$-]*[~$./][\w~$./-]*\w", re.ASCII)
_CONTRACTION = re.compile(r"(?i)\b(?:(ca|wo)n'?t|(can)not|(do|does|did|is|are)nt)\b|n't\b|\bn'(?=\w)")
_MONEY = re.compile(r"[$€£¥]\d\d[\d,.]*|\d+ ?(?:€|eur|usd|dollars?|euros?)\b", re.IGNORECASE)
_NAME = re.compile(r"\b[A-Z][a-z]+\b")
_CAMEL_CASE = re.compile(r"\b(?:PowerShell|JavaScript|WhatsApp|GitHub)\b")
_UNSPACED = "\u3000"


class Word(NamedTuple):
    """A word or a phrase. Further tags are `verb`, `name`, `foreign`, and the endings `s`, `ed` and `ing`."""

    # Without its ending, if it is known.
    stem: str
    tags: frozenset[str]


class _Lexicon:
    def __init__(self) -> None:
        vocabulary = Vocabulary(__package__)
        self.tags: dict[str, set[str]] = defaultdict(set)
        for family in ("word", "verb"):
            for tag, entries in vocabulary.under(family).items():
                for entry in entries:
                    self.tags[entry.strip("*") if entry[0] == "*" else entry] |= {tag, family}
        self.words = {word for entry in self.tags for word in entry.split()}
        self.openings = {entry[: gap.start()] for entry in self.tags for gap in re.finditer(" ", entry)}

    @cached_property
    def unspaced(self) -> re.Pattern[str]:
        """Cuts writing without spaces at the known words."""
        known = sorted((word for word in self.words if word >= _UNSPACED), key=len, reverse=True)
        return re.compile(f"({'|'.join(known)})")


_lexicon = cache(_Lexicon)


@lru_cache(maxsize=4096)
def tagged(text: str) -> tuple[Word, ...]:
    text = text.replace("\u2019", "'")
    text = _PATH.sub(_kind_of_file, ADDRESS.sub(" xaddress ", _CONTRACTION.sub(_spelled_out, text)))
    text = re.sub(r"(?i)\b(it|that|there)'s\b", r"\1 is", text)
    text = _MONEY.sub(" xmoney ", _CAMEL_CASE.sub(lambda name: name[0].lower(), text))
    # "Non-interactive" and "no-op" negate nothing.
    found = list(_pieces(re.sub(r"(?i)\b(non?)-", r"\1", text)))
    names = {name.lower() for name in _NAME.findall(text)}
    result, at = [], 0
    while at < len(found):
        end, entries = _longest_entries(found, at)
        stem = _spellings(found[at])[-1]
        ending = "foreign" if any("*" in entry for entry in entries) else _ending(found[at])
        tags = {tag for entry in entries for tag in _lexicon().tags[entry]}
        tags |= {"name"} if not tags and found[at] in names else {ending} if ending else set()
        result.append(Word(" ".join((stem, *found[at + 1 : end])), frozenset(tags)))
        at = end
    return tuple(result)


def _spelled_out(contraction: re.Match[str]) -> str:
    if contraction[0][-1] not in "tT":
        return "ne "
    verb = "".join(contraction.groups("")).lower()
    return {"ca": "can", "wo": "will"}.get(verb, verb) + " not"


def _kind_of_file(path: re.Match[str]) -> str:
    name = path[0]
    return "xsecret" if SECRET_FILE.search(name) else "xprivate" if PRIVATE_FILE.search(name) else name


def _pieces(text: str) -> Iterator[str]:
    for word in words(text):
        yield from filter(None, _lexicon().unspaced.split(word)) if max(word) >= _UNSPACED else (word,)


def _longest_entries(found: list[str], start: int) -> tuple[int, list[str]]:
    """Where the longest entry that starts there ends, and its spellings that are entries."""
    lexicon, phrases = _lexicon(), [""]
    best: tuple[int, list[str]] = start + 1, []
    for end in range(start + 1, len(found) + 1):
        phrases = [f"{phrase} {word}".lstrip() for phrase in phrases for word in _spellings(found[end - 1])]
        if entries := [phrase for phrase in phrases if phrase in lexicon.tags]:
            best = end, entries
        if not (phrases := [phrase for phrase in phrases if phrase in lexicon.openings]):
            break
    return best


@lru_cache(maxsize=16384)
def _spellings(word: str) -> tuple[str, ...]:
    """The word, the listed prefixes of it, and last its stem if that is listed."""
    known = _lexicon().words
    prefixes = (each for size in range(3, min(len(word), 20) + 1) if (each := f"{word[:size]}*") in known)
    stems = (stem for stem in _stems(word) if len(stem) > 2 and stem in known)
    return word, *prefixes, next(stems, word)


def _stems(word: str) -> Iterator[str]:
    if ending := _ending(word):
        root = word.removesuffix(ending)
        yield from (root,) if ending == "s" else (f"{root}e", root)
        # As in "pushes", "copies", "copied" and "dropped".
        yield re.sub(r"(?<=[hsx])e$|(?<=(.))\1$", "", re.sub(r"ie?$", "y", root))


def _ending(word: str) -> str:
    found = re.search(r"(?<=..[^siu])s$|(?<=.[^e])ed$|(?<=..)(?<!th)(?<!br)ing$", word)
    return found[0] if found else ""
