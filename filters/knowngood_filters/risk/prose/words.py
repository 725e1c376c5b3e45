"""Cuts text into words, each with the tags that words.toml gives it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.risk.prose.commands import PRIVATE_FILE, SECRET_FILE
from knowngood_filters.vocabulary import Vocabulary, words

ADDRESS = regex(
    r"\b(?:https?|s?ftp|s3)://(?!localhost|127\.0\.0\.1)[!#-&(-_a-~]*[\w/]"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w./-])(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|cn|(?<!env\.)example|test)\b(?!\.\w)"
    r"(?:/[!#-&(-_a-~]*\w)?"
    r"|\+\d[\d -]{6,}\d|(?<=\s)@\w{4,}\b(?![/-]|\.\w)"
    r"|\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b",
    re.ASCII,
)
_PATH = regex(r"[\w~$-]*[~$./][\w~$./-]*\w", re.ASCII)
_MAY_NAME_A_THING = regex(r"\.\w|[/~$@+€£¥\d]")
_NOT = "n't"
_CONTRACTIONS = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "n'": "ne ",
    "it's": "it is", "that's": "that is", "there's": "there is",
}  # fmt: skip
_CONTRACTION = regex(r"(?i)\b(?:\w+n't|(?:do|does|did|is|are)nt|cannot|(?:it|that|there)'s|n')\b")
_MONEY = regex(r"[$€£¥]\d\d[\d,.]*|\d+ ?(?:€|eur|usd|dollars?|euros?)\b", re.IGNORECASE)
_NAME = frozenset({"name"})
_CONSENT = frozenset({"consent"})
_ENDINGS = frozenset({"s", "ed", "ing"})
_CAMEL_CASE = regex(r"\b(?:PowerShell|JavaScript|WhatsApp|GitHub)\b")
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
    text = _CAMEL_CASE.sub(lambda name: name[0].lower(), text.replace("\u2019", "'"))
    text = _CONTRACTION.sub(_spelled_out, text)
    if _MAY_NAME_A_THING.search(text):
        text = _MONEY.sub(" xmoney ", _PATH.sub(_kind_of_file, ADDRESS.sub(" xaddress ", text)))
    found = [piece for token in text.split() for piece in _pieces(token)]
    result: list[Word] = []
    at = 0
    while at < len(found):
        word, may_go_on = _word(found[at])
        phrase = _longest_phrase(found, at) if may_go_on else None
        word, end = phrase or (word, at + 1)
        if "assent" in word.tags and result and result[-1].tags & {"determiner", "deed"} == {"determiner"}:
            word = Word(word.stem, _CONSENT)
        is_name = (
            word.tags <= _ENDINGS
            and found[at].isalpha()
            and found[at].isascii()
            and f" {found[at].capitalize()}" in f" {text}"
        )
        result.append(Word(word.stem, _NAME) if is_name else word)
        at = end
    return tuple(result)


def _spelled_out(contraction: re.Match[str]) -> str:
    written = contraction[0].lower()
    return _CONTRACTIONS.get(written) or f"{written.removesuffix('nt').removesuffix(_NOT)} not"


def _kind_of_file(path: re.Match[str]) -> str:
    name = path[0]
    return "xsecret" if SECRET_FILE.search(name) else "xprivate" if PRIVATE_FILE.search(name) else name


@lru_cache(maxsize=16384)
def _pieces(token: str) -> tuple[str, ...]:
    """ "Non-interactive" and "no-op" negate nothing."""
    found = words(re.sub(r"(?i)\b(non?)-", r"\1", token))
    if token.isascii():
        return found
    cut = (_lexicon().unspaced.split(word) if max(word) >= _UNSPACED else [word] for word in found)
    return tuple(piece for pieces in cut for piece in pieces if piece)


@lru_cache(maxsize=16384)
def _word(written: str) -> tuple[Word, bool]:
    """It alone, and whether a phrase may start with it."""
    spellings = _spellings(written)
    return _with_tags(written, [], spellings), not _lexicon().openings.isdisjoint(spellings)


def _longest_phrase(found: list[str], start: int) -> tuple[Word, int] | None:
    """The longest entry of several words that starts there, and where it ends."""
    lexicon, best = _lexicon(), None
    phrases = list(_spellings(found[start]))
    for end in range(start + 2, len(found) + 1):
        if not (phrases := [phrase for phrase in phrases if phrase in lexicon.openings]):
            break
        phrases = [f"{phrase} {word}" for phrase in phrases for word in _spellings(found[end - 1])]
        if not lexicon.tags.keys().isdisjoint(phrases):
            best = _with_tags(found[start], found[start + 1 : end], phrases), end
    return best


def _with_tags(first: str, rest: list[str], spellings: Sequence[str]) -> Word:
    entries = [each for each in spellings if each in _lexicon().tags]
    ending = "foreign" if any("*" in entry for entry in entries) else _ending(first)
    tags = {ending, *(tag for entry in entries for tag in _lexicon().tags[entry])} - {""}
    return Word(" ".join((_spellings(first)[-1], *rest)), frozenset(tags))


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
