"""What a name says about the value that stands under it."""

from enum import IntEnum
from functools import lru_cache

from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.patterns import Pattern, regex
from knowngood_filters.vocabulary import words

_LONGEST_NAME = 120
_PASSWORD_ENDINGS = tuple(keywords.PASSWORD_ENDINGS)
_TOKEN_ENDINGS = tuple(keywords.TOKEN_ENDINGS)
_DIGITS = "0123456789"
# Names of several words, and the one word that each amounts to.
COMPOUNDS = {name: word for word, names in keywords.under("COMPOUNDS").items() for name in sorted(names)}


class Sense(IntEnum):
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
    word: sense
    for group, sense in (
        (keywords.FAINT, Sense.FAINT),
        (keywords.DOUBTFUL | keywords.KEYS, Sense.DOUBT),
        (keywords.PROOFS, Sense.KEY),
        (keywords.PINS, Sense.PIN),
        (keywords.COOKIES, Sense.COOKIE),
        (keywords.AUTHORIZATION, Sense.AUTHORIZATION),
        (keywords.SHORT_TOKENS, Sense.TOKEN),
        (keywords.SHORT_PASSWORDS, Sense.PASSWORD),
    )
    for word in group
}


@lru_cache(maxsize=16384)
def sense_of(name: str) -> Sense:
    parts = [] if name.isdigit() else _parts(name)
    if not parts:
        return Sense.NONE
    sense = Sense.KEY if name in ("--key", "KEY") else _last_word_sense(parts)
    if sense:
        return min(sense, Sense.DOUBT) if parts[0] in keywords.QUESTIONS else sense
    if parts[-1] in keywords.DESCRIPTORS and parts[-1] not in keywords.OWNERS:
        return Sense.NONE
    # `API_KEY_STRIPE` is a secret and `token_refresh` is not; only the value can tell.
    earlier = max((_last_word_sense(parts[:end]) for end in range(1, len(parts))), default=Sense.NONE)
    return min(earlier, Sense.DOUBT)


@lru_cache(maxsize=16384)
def describes(name: str) -> bool:
    """Whether the name is that of a plain setting: a host, a mode, a file."""
    parts = _parts(name)
    return bool(parts) and parts[-1] in keywords.DESCRIPTORS and not _last_word_sense(parts)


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


def _last_word_sense(parts: list[str]) -> Sense:
    word = parts[-1]
    before = parts[-2] if len(parts) > 1 else ""
    singular = word.removesuffix("s")
    if word.endswith(_PASSWORD_ENDINGS) or singular.endswith(_PASSWORD_ENDINGS):
        return Sense.PASSWORD
    if singular in keywords.KEYS or singular == "token":
        return _key_sense(word, before)
    if singular.endswith(_TOKEN_ENDINGS):
        return Sense.DOUBT if word.endswith("tokens") else Sense.TOKEN
    if word == "pass" and before in keywords.ROUNDS:
        return Sense.NONE
    return _WHOLE_WORDS.get(word) or _WHOLE_WORDS.get(singular, Sense.NONE)


def _key_sense(word: str, before: str) -> Sense:
    if word == "token":
        return Sense.FAINT if before in keywords.HARMLESS_TOKENS else Sense.TOKEN
    if word == "tokens":
        return Sense.DOUBT
    if before in keywords.KEY_KINDS:
        return Sense.TOKEN
    if before in keywords.PUBLISHED_KEYS:
        return Sense.NONE
    if before in keywords.NAMING_KEYS:
        return Sense.FAINT
    # Under a bare `key`, a UUID is nearly always an id.
    return Sense.KEY if before else Sense.DOUBT


def _mention() -> str:
    """Matches in every name that has a sense. Short words match only where they stand alone."""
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
