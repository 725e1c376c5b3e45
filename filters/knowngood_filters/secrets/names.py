"""What a name says about the value that stands under it."""

from enum import IntEnum
from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.vocabulary import words

_LONGEST_NAME = 120
_PASSWORD_ENDINGS = tuple(keywords.PASSWORD_ENDINGS)
_TOKEN_ENDINGS = tuple(keywords.TOKEN_ENDINGS)
_DIGITS = "0123456789"
# Names of several words, and the one word that each amounts to.
COMPOUNDS = {name: word for word, names in keywords.under("COMPOUNDS").items() for name in sorted(names)}


class Sensitivity(IntEnum):
    """How little it takes for a value under a name to be hidden."""

    NONE = 0
    FAINT = 1  # long, random and in mixed case
    DOUBT = 2  # random
    KEY = 3  # random, or a UUID
    PIN = 4  # random, or digits
    COOKIE = 5  # each cookie's value
    AUTHORIZATION = 6  # what follows the scheme
    TOKEN = 7  # anything but a reference, a choice, a path, a URL or a small number
    PASSWORD = 8  # anything but a reference, a choice or a path


_WHOLE_WORDS = {
    word: sensitivity
    for group, sensitivity in (
        (keywords.FAINT, Sensitivity.FAINT),
        (keywords.DOUBTFUL | keywords.KEYS, Sensitivity.DOUBT),
        (keywords.PROOFS, Sensitivity.KEY),
        (keywords.PINS, Sensitivity.PIN),
        (keywords.COOKIES, Sensitivity.COOKIE),
        (keywords.AUTHORIZATION, Sensitivity.AUTHORIZATION),
        (keywords.SHORT_TOKENS, Sensitivity.TOKEN),
        (keywords.SHORT_PASSWORDS, Sensitivity.PASSWORD),
    )
    for word in group
}


@lru_cache(maxsize=16384)
def sensitivity_of(name: str) -> Sensitivity:
    parts = [] if name.isdigit() else _parts(name)
    if not parts:
        return Sensitivity.NONE
    sensitivity = Sensitivity.KEY if name in ("--key", "KEY") else _last_word_sensitivity(parts)
    if sensitivity:
        return min(sensitivity, Sensitivity.DOUBT) if parts[0] in keywords.QUESTIONS else sensitivity
    if parts[-1] in keywords.DESCRIPTORS and parts[-1] not in keywords.OWNERS:
        return Sensitivity.NONE
    # `API_KEY_STRIPE` is a secret and `token_refresh` is not; only the value can tell.
    earlier = max(
        (_last_word_sensitivity(parts[:end]) for end in range(1, len(parts))), default=Sensitivity.NONE
    )
    return min(earlier, Sensitivity.DOUBT)


@lru_cache(maxsize=16384)
def describes(name: str) -> bool:
    """Whether the name is that of a plain setting: a host, a mode, a file."""
    parts = _parts(name)
    return bool(parts) and parts[-1] in keywords.DESCRIPTORS and not _last_word_sensitivity(parts)


def is_carrier(name: str) -> bool:
    """Whether any entry of a map under it may be a secret, as in `http_headers` and `containerEnv`."""
    return not keywords.CARRIERS.isdisjoint(words(name[-_LONGEST_NAME:])[-1:])


def holds_variables(name: str) -> bool:
    return plain(name) in keywords.ENVIRONMENTS


@lru_cache(maxsize=16384)
def plain(name: str) -> str:
    """The name in lower case, with nothing between its words."""
    return "".join(words(name[-_LONGEST_NAME:]))


def _parts(name: str) -> list[str]:
    phrase = " ".join(word.rstrip(_DIGITS) for word in words(name[-_LONGEST_NAME:]))
    parts = _COMPOUND.sub(lambda match: COMPOUNDS[match[0]], phrase).split()
    while len(parts) > 1 and parts[-1] in keywords.QUALIFIERS:
        parts.pop()
    return parts


def _last_word_sensitivity(parts: list[str]) -> Sensitivity:
    word = parts[-1]
    before = parts[-2] if len(parts) > 1 else ""
    singular = word.removesuffix("s")
    if word.endswith(_PASSWORD_ENDINGS) or singular.endswith(_PASSWORD_ENDINGS):
        return Sensitivity.PASSWORD
    if singular in keywords.KEYS or singular == "token":
        return _key_sensitivity(word, before)
    if singular.endswith(_TOKEN_ENDINGS):
        return Sensitivity.DOUBT if word.endswith("tokens") else Sensitivity.TOKEN
    if word == "pass" and before in keywords.ROUNDS:
        return Sensitivity.NONE
    return _WHOLE_WORDS.get(word) or _WHOLE_WORDS.get(singular, Sensitivity.NONE)


def _key_sensitivity(word: str, before: str) -> Sensitivity:
    if word == "token":
        return Sensitivity.FAINT if before in keywords.HARMLESS_TOKENS else Sensitivity.TOKEN
    if word == "tokens":
        return Sensitivity.DOUBT
    if before in keywords.KEY_KINDS:
        return Sensitivity.TOKEN
    if before in keywords.PUBLISHED_KEYS:
        return Sensitivity.NONE
    if before in keywords.NAMING_KEYS:
        return Sensitivity.FAINT
    # Under a bare `key`, a UUID is nearly always an id.
    return Sensitivity.KEY if before else Sensitivity.DOUBT


def _mention() -> str:
    """Matches in every name that has a sensitivity. Short words match only where they stand alone."""
    long = {*keywords.PASSWORD_ENDINGS, *keywords.TOKEN_ENDINGS, *keywords.AUTHORIZATION}
    long |= {word for word in _WHOLE_WORDS if not word.isascii()}
    long |= {r"[\W_]*".join(compound.split()) for compound in COMPOUNDS}
    anywhere = "|".join(sorted(long))
    short = sorted(word for word in _WHOLE_WORDS if word.isascii())
    in_camel_case = "|".join(f"{word.capitalize()}|{word.upper()}" for word in short)
    # No groups: with them RE2 leaves its fastest engine.
    return (
        f"(?i:{anywhere}|{'|'.join(sorted(keywords.ACCENTED))})"
        rf"|(?:(?:\b|[_\d])(?i:{'|'.join(short)})|{in_camel_case})[sS]?(?:\b|[_\dA-Z])"
    )


_COMPOUND = regex(rf"\b(?:{'|'.join(COMPOUNDS)})\b")
MENTION = Pattern(_mention())
