"""Passwords and tokens among a command's arguments, whatever the program.

An ordinary argument names something: a file, a host, a version, a test. A secret is a made-up word. How
made-up it must look depends on what the words before it say.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.environment import is_plain_value
from knowngood_filters.secrets.names import Sensitivity, describes, plain, sensitivity_of
from knowngood_filters.secrets.patterns import END, START, Pattern
from knowngood_filters.secrets.randomness import UUID, is_wordy, looks_random
from knowngood_filters.secrets.spans import Span, shifted
from knowngood_filters.secrets.values import is_path, is_reference
from knowngood_filters.vocabulary import words

# Words of the trade that have digits in them.
_NUMBERED_TERMS = (
    r"(?:sha|md|aes|rsa|crc|base|utf|ucs|iso|rfc|ipv|tls|ssl|http|oauth|u?int|float|fp|bf|win|arm|amd|aarch|lib[xh]"
    r"|python|py|node|java|jdk|net|es|sqlite|ext|fat|cp|mp|pkcs|pbkdf|argon|chacha|poly|nistp|secp|ed|curve|yuv"
    r"|route|web|boto|qwen|llama|gpt|gemma|phi|ubuntu|debian)(?:\d|1[0-9]|2[0-4]|32|53|64|128|192|256|26[45]"
    r"|384|4[24][024]|512|521|1252|1305|2048|3339|4096|8601|25519|31\d|20\d\d(?=\D))"
    r"|x86|x64|x509|[hx]26[45]|k8s|i18n|l10n|a11y|e2e|p2p|b2b|2fa|log4j|neo4j|ec2"
)


class _Hint(IntEnum):
    """What the words before an argument say of it."""

    SETTING = auto()  # --model X
    NONE = auto()  # X, -n X
    TOKEN = auto()  # -t X, where a UUID or a hash is no id
    POSSIBLE = auto()  # -p X, which is a password to some programs and a project to others
    KEY = auto()  # -k X, which is both of those
    PASSWORD = auto()  # -u bob -p X, login -p X


# A whole value such as `Bash(make test)`, which is how allow lists name a command.
PERMISSION = Pattern(rf"{START}\w+\(([\w./~$][^\n\x00(]* [^\x00]*)\){END}")
# In free text, what shows that a command line stands here.
_GAP = r"""(?:[ \t]|["'], ?["'])"""
COMMAND_SIGN = Pattern(rf"""{_GAP}--?[A-Za-z]|\w{_GAP}(?i:{"|".join(sorted(keywords.LOGIN_VERBS))})[ "']""")
# Where none of this occurs, parsing shows no command.
TELLING_TEXT = Pattern(rf"""(?i)(?:{"|".join(sorted(keywords.COMMAND_FIELDS))})[^\s"]*"?\s*:|\w\(""")

_SHORTEST = 6
_SHORTEST_UNHINTED = 8
_LONGEST = 512
# How far a command in free text is taken to reach from a sign of it.
_REACH = 200
_WORD = regex(
    r"""(?x) \\?"([^"\n]*?)\\?"(?!\w) | '([^'\n]*)'(?!\w)      # quoted
    | ([|;&]+ | [A-Za-z_]+\((?=[a-z]+[ ]))                     # where a command starts
    | ([^\s"'`|;(\[](?:[^\s"'`|;]|;(?=\S))*)"""
)
# What follows an argument: a wildcard of an allow list, a bracket, or the punctuation of a sentence.
_TAIL = regex(r"(?::\*|[)\],.\\]|&&)+$")
_REST_OF_COMMAND = regex(r"(?:\\\r?\n|[^\n`]){0,2000}[^\s`]{0,512}")
_BLOB = regex(r"\w[^\s=:]{19,}=*")
_VERB = regex(r"[A-Za-z_-]{4,30}")
# As a password manager makes them. A regular expression, a query or a call has such signs too.
_SCRAMBLED = regex(
    r"(?!.*(?:[\\|\s]|\.[*+]|\w-\w\]|://|\$[{(]|[\])}]$)|[\w./-]+\*$)(?=.*[!#%^&*()<>\[\]{}?~]).{8,}"
)
_INTERLEAVED = regex(r"(?=(?:.*[a-z]){6})[a-z]+\d+[a-z]+\d[a-z\d]*")
_OPTION = regex(r"--?[A-Za-z][A-Za-z_-]*=?|/[A-Za-z]+")
_NAMED_VALUE = regex(r"((?:--?|/)?[A-Za-z_][\w.@\\-]*)[=:%,](?!//)")
_NAME_OF_A_THING = regex(
    r"""(?x) .*:// | .*[(){}\[\]<>\\] | [*@^~.] | .*\*$
    | [a-z-]+@(?:v?\d\d?$|latest) | .*@(?:v?\d+\.\d|[a-z0-9-]+\.[a-z])
    | .*\.[a-z][a-z0-9]{0,4}$ | [\d:.,/TZ+-]+(?:tcp|udp)?$ | sha\d+[:-]"""
)
_TECHNICAL = regex(rf"(?i)(?:{_NUMBERED_TERMS})(?!\d)|(?<![a-z])v\d+|(?-i:(?<=[a-z])V\d+)")
_HEX = regex(r"(?:0x)?[0-9a-f]+|(?:0x)?[0-9A-F]+")
_HASH_LENGTHS = (40, 64)
_SIGN = regex(r"[!#$%^&*@?+]")
_PIECE = regex(r"[^._/,-]+")
_WORD_AND_DIGITS = regex(r"[A-Za-z]{4}\d|\d[A-Za-z]{4}")
_CAPITALISED = regex(r"[A-Z][a-z]{2}")


@lru_cache(maxsize=16384)
def holds_command(name: str) -> bool:
    """Whether a field of this name holds a command line, or a list of arguments or of commands."""
    parts = words(name)
    is_about_one = bool(parts) and parts[-1] not in keywords.COMMAND_FIELDS and describes(name)
    return not is_about_one and not keywords.COMMAND_FIELDS.isdisjoint(
        parts[-1:] if "run" in parts else parts
    )


def in_permission(text: str) -> Iterator[Span]:
    for start, end in PERMISSION.spans(text):
        yield from shifted(in_command(text[start:end]), start)


def in_free_text(text: str) -> Iterator[Span]:
    """Around each sign of a command, as far as its line or its inline code goes."""
    done = 0
    for sign, after in COMMAND_SIGN.spans(text):
        if after > done:
            start = max(done, sign - _REACH, *(text.rfind(edge, done, sign) + 1 for edge in "\n`"))
            line = _REST_OF_COMMAND.match(text, after)
            done = line.end() if line else after
            yield from shifted(in_command(text[start:done], is_sure=False), start)


def in_command(line: str, *, is_sure: bool = True) -> Iterator[Span]:
    """The secrets in a command line.

    Unless it `is_sure` to be a command, a long random word needs an option before it: it may be an id.
    """
    found = [match for match in _WORD.finditer(line) if match[0].strip("\\,")]
    arguments = [_TAIL.sub("", match[4]) if match[4] else match[match.lastindex or 0] for match in found]
    for index, span in in_arguments(arguments, is_sure=is_sure):
        yield from shifted([span], found[index].start(found[index].lastindex or 0))


def in_arguments(arguments: Sequence[str], *, is_sure: bool = True) -> Iterator[tuple[int, Span]]:
    """Each secret, as the index of its argument and its span there."""
    logs_in = expects_password = False
    for index, argument in enumerate(arguments):
        before = arguments[max(0, index - 3) : index]
        is_led = is_sure or logs_in or (bool(before) and before[-1].startswith("-"))
        if len(argument) >= _SHORTEST and (is_led or not _BLOB.fullmatch(argument)):
            hint = _hint(before, logs_in)
            if hint is _Hint.NONE and is_sure and expects_password:
                hint = _Hint.POSSIBLE
            yield from ((index, span) for span in _in_argument(argument, hint, is_sure))
        goes_on = argument not in ("|", ";", "&&", "||")
        logs_in = goes_on and (logs_in or argument.lower() in keywords.LOGIN_VERBS)
        expects_password = goes_on and (expects_password or logs_in or _speaks_of_an_account(argument))


def _speaks_of_an_account(argument: str) -> bool:
    """As `passwd` and `add_user` do, or `<<<`, which feeds a prompt. An option has its own value."""
    if argument.startswith("-") or not _VERB.fullmatch(argument):
        return argument == "<<<"
    return not keywords.ACCOUNT_WORDS.isdisjoint([*words(argument), plain(argument)])


def _hint(before: Sequence[str], logs_in: bool) -> _Hint:
    option = before[-1] if before else ""
    if not _OPTION.fullmatch(option) or "mkdir" in before:  # its `-p` is the commonest, and takes no value
        return _Hint.SETTING if option.endswith(":") and describes(option) else _Hint.NONE
    follows_user = len(before) == 3 and before[0] in keywords.USER_OPTIONS
    if option in keywords.PASSWORD_OPTIONS and (logs_in or follows_user):
        return _Hint.PASSWORD
    return _hint_of(option)


@lru_cache(maxsize=4096)
def _hint_of(name: str) -> _Hint:
    if name in keywords.KEY_OPTIONS:
        return _Hint.KEY if name in keywords.PASSWORD_OPTIONS else _Hint.TOKEN
    if (
        name in keywords.PASSWORD_OPTIONS | keywords.RARER_PASSWORD_OPTIONS
        or sensitivity_of(name) > Sensitivity.FAINT
    ):
        return _Hint.POSSIBLE
    is_setting = describes(name) or not keywords.NAMING_OPTIONS.isdisjoint(words(name))
    return _Hint.SETTING if is_setting else _Hint.NONE


def _in_argument(argument: str, hint: _Hint, is_sure: bool) -> list[Span]:
    if len(argument) > _LONGEST and " " not in argument:
        return []
    if argument[:2] in keywords.PASSWORD_OPTIONS and _is_secret(argument[2:], _Hint.NONE):
        return [(2, len(argument))]
    named = _NAMED_VALUE.match(argument)
    if hint >= _Hint.POSSIBLE and _is_scrambled(argument) and not (named and named[0][0] == "-"):
        return [(0, len(argument))]
    if named and not _is_secret(named[1], min(hint, _Hint.POSSIBLE)):
        # NAME=value, --option=value, or a user's name and password.
        is_user = named[0][-1] != "=" and named[1][0] not in "-/"
        inner = _Hint.NONE if is_user else _hint_of(named[1].replace("/", "-"))
        return shifted(_in_argument(argument[named.end() :], inner, is_sure), named.end())
    if argument.startswith("-"):
        return []
    if " " in argument and hint is not _Hint.PASSWORD:  # as after `sh -c` or `ssh HOST`
        return list(in_command(argument, is_sure=is_sure))
    return [(0, len(argument))] if _is_secret(argument, hint) else []


@lru_cache(maxsize=8192)
def _is_secret(word: str, hint: _Hint) -> bool:
    if hint is _Hint.SETTING or len(word) < _SHORTEST or word[0] == "-":
        return False
    if is_reference(word) or is_path(word) or is_plain_value(word) or _NAME_OF_A_THING.match(word):
        return False
    if hint is _Hint.PASSWORD:
        return (
            word.lower() not in keywords.SENTENCE_WORDS
            and "/" not in word.strip("/")[:12]
            and " or " not in word
        )
    if hint in (_Hint.TOKEN, _Hint.KEY) and len(word) >= 16 and _HEX.fullmatch(word.replace("-", "")):
        return True
    if UUID.search(word) or word[0] == "$" or " " in word or "=" in word.rstrip("="):
        return False
    if _HEX.fullmatch(word):
        return len(word) >= 32 and len(word) not in _HASH_LENGTHS
    if "/" in word:
        return _is_base64(word)
    word = _TECHNICAL.sub("-", word) if len(word) < 20 or not looks_random(word) else word
    pieces = [piece for piece in _PIECE.findall(word) if not _HEX.fullmatch(piece)]
    if hint >= _Hint.POSSIBLE:
        return _may_be_password(word, pieces)
    return any(map(_is_made_up, pieces)) or (len(word) >= 10 and bool(_INTERLEAVED.fullmatch(word)))


def _is_scrambled(word: str) -> bool:
    return _has_all_classes(word) and _SCRAMBLED.fullmatch(word) is not None and not is_reference(word)


def _is_base64(word: str) -> bool:
    """Unlike a path or a branch, no part of it is a word."""
    parts = [part for part in word.split("/") if len(part) > 3]
    return len(word) >= 20 and word[0] != "/" and bool(parts) and all(map(_has_all_classes, parts))


def _may_be_password(word: str, pieces: list[str]) -> bool:
    if len(word) < _SHORTEST_UNHINTED - 1:
        return False
    if _has_all_classes(word) and _CAPITALISED.search(word):
        return True
    if len(pieces) == 1 and pieces[0] == word and (_WORD_AND_DIGITS.search(word) or _SIGN.search(word)):
        return True
    return any(_is_made_up(piece) or (looks_random(piece) and not is_wordy(piece)) for piece in pieces)


def _is_made_up(piece: str) -> bool:
    if len(piece) < _SHORTEST_UNHINTED:
        return False
    digits = sum(map(str.isdigit, piece))
    if digits and digits < len(piece) - 3 and _SIGN.search(piece):
        return True
    if _has_all_classes(piece) and digits >= 2 and len(piece) - digits >= 5:
        return True
    return len(piece) >= 16 and looks_random(piece)


def _has_all_classes(text: str) -> bool:
    return text != text.lower() and text != text.upper() and any(map(str.isdigit, text))
