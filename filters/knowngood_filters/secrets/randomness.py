"""Tells words and names from random strings, by how surprising each pair of neighbouring characters is."""

from functools import lru_cache
from itertools import pairwise

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords

# Bits of surprise (9 at most) when a letter from a to z follows the row's letter, counted over the
# vocabulary of English technical writing. Words average under 4, random letters about 7.
_SURPRISE = (
    "95449758596343959343667769",  # a
    "36563997359267469446399948",  # b
    "39673893594478279563589979",  # c
    "46752779288576479546478879",  # d
    "47435568798453757334967579",  # e
    "49664489299477379355498959",  # f
    "47682854499564579346479988",  # g
    "28862799398657389564598969",  # h
    "55455559998452469543959795",  # i
    "37752799499997357749296999",  # j
    "49652657398485567636585969",  # k
    "38752789297377379955579949",  # l
    "25762899397657339957599969",  # m
    "49433538496686479843669979",  # n
    "66448669696442549344455899",  # o
    "38763786498388349354598959",  # p
    "79769999777596969666097999",  # q
    "37552769396656369544678959",  # r
    "58473774396567548742497969",  # s
    "38672794299567469345587958",  # t
    "54564669599343649333999899",  # u
    "28991799398977479769899999",  # v
    "37653794399684478346987799",  # w
    "46363697399569629652899577",  # x
    "55554577499443529533766977",  # y
    "49771899398767399656899977",  # z
)
_CHANGE_OF_CLASS = 8
_DIGIT_AFTER_DIGIT = 5
_RANDOM_FROM = 5.5
# With no change of case to give it away, a long run of random letters is less surprising.
_LONG_RUN_RANDOM_FROM = 4.75
_WORD_UP_TO = 5.0
# From this length, about one word in a hundred is more surprising, and one random run in a hundred less.
_LONG_WORD = 10
_LONG_WORD_UP_TO = 4.5
# About one long word in thirty is more surprising, and one random run of eight letters in a hundred less.
_USUAL_WORD_UP_TO = 4.25
_SAMPLE = 64

_RUN = regex(rf"([A-Za-z0-9]{{8,{_SAMPLE}}})[A-Za-z0-9]*")
_HEX = regex(r"[0-9a-f]{16,}|[0-9A-F]{16,}")
_LETTERS = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LOWER_CASE = regex(r"[a-z]{8,}")
_WORDS = regex(r"(?:[^\W\d]|[ .'’-])+")
UUID = regex(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def looks_random(text: str) -> bool:
    """Whether some run of eight or more letters and digits in it is no word, name or number."""
    return any(map(_random_run, _RUN.findall(text)))


def looks_generated(text: str) -> bool:
    """Random, long and in mixed case: unlike a hash or a UUID, which is as likely an id as a secret."""
    return len(text) >= 20 and text != text.lower() and text != text.upper() and looks_random(text)


def is_wordy(text: str) -> bool:
    """Whether it is only words, as a sentence or an identifier is."""
    if not _WORDS.fullmatch(text) or looks_random(text):
        return False
    return all(map(_is_word, _LETTERS.findall(text)))


def is_odd_word(text: str) -> bool:
    """Whether it may be random letters. It errs that way, so it is for where a password is expected."""
    if text in keywords.ODD_WORDS or not _LOWER_CASE.fullmatch(text):
        return False
    return _surprise(text[:_SAMPLE]) > _USUAL_WORD_UP_TO


@lru_cache(maxsize=8192)
def _is_word(letters: str) -> bool:
    most = _WORD_UP_TO if len(letters) < _LONG_WORD else _LONG_WORD_UP_TO
    return len(letters) < 6 or _surprise(letters[:_SAMPLE]) <= most


@lru_cache(maxsize=8192)
def _random_run(run: str) -> bool:
    if len(run) >= _LONG_WORD and run.isalpha() and (run.islower() or run.isupper()):
        return _surprise(run) >= _LONG_RUN_RANDOM_FROM
    return not run.isdigit() and (_HEX.fullmatch(run) is not None or _surprise(run) >= _RANDOM_FROM)


def _surprise(run: str) -> float:
    return sum(_pair_surprise(one, other) for one, other in pairwise(run)) / (len(run) - 1)


@lru_cache(maxsize=62 * 62)
def _pair_surprise(one: str, other: str) -> int:
    if one.isdigit() and other.isdigit():
        return _DIGIT_AFTER_DIGIT
    if one.isdigit() or other.isdigit() or (one.islower() and other.isupper()):
        return _CHANGE_OF_CLASS
    return int(_SURPRISE[ord(one.lower()) - ord("a")][ord(other.lower()) - ord("a")])
