"""Random strings that stand near the name of a secret, in the same sentence or in the block it opens."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.names import Sensitivity, describes
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import UUID, looks_generated, looks_random
from knowngood_filters.secrets.spans import Span
from knowngood_filters.secrets.values import is_path, is_reference

_REACH = 100
# No name is further than this from a string that it tells of, a heading between them included.
FURTHEST = 2 * _REACH
_LONGEST_BLOCK = 16_000
_CANDIDATE = regex(r"(?<![\w+/.$%@~\\-])[A-Za-z0-9][\w+/!#$%^&@~-]{9,}+={0,2}(?![\w(]|\.\w)")
# Turns each character that a candidate may hold into "x". A "?" stands for all that is not ASCII.
_MASK = bytes(ord("x" if chr(byte).isalnum() or byte in b"_+/!#$%^&@~-?" else " ") for byte in range(256))
_SENTENCE_END = regex(r"""[.!?]\s|\n\s*\n|\n(?=\s*(?:[-*#|]|\S+[ ]?[:=]))|["'],\s*["']\w+["']:""")
_SENTENCE_START = regex(r"\s[.!?]|\n|[,:=]")
_HEADING = regex(r"\w{0,20}[:* \t]{0,8}\r?\n\s{0,8}(?:```\w{0,12}\s{1,8})?")
_LABEL = regex(r"([A-Za-z_][\w-]*)\W{1,5}$")
_PUBLIC = regex(r"(?i)ssh-\w+ $|nistp\d+ $|sha\d*[:-]$|public|fingerprint")
_HASH = regex(r"[0-9a-f]{7,31}|[0-9a-f]{40}|0x[0-9a-fA-F]{40}|sha\d+-.*")
_MARGIN = regex(r"[ \t]*(?P<comment>(?:#|//)[ \t]*)?")
_NEXT_HEADING = regex(r"\n#+ (?!-)")
SECRETS_HEADING = Pattern(
    r"(?im)^#+ (?:[\w&]+ ){0,3}(?:credentials?|secrets|passwords|tokens|keys|logins):?\r?$"
)
_OF_TOKENS = regex(r"(?i)tokens|keys")
_TABLE_END = regex(r"\n[ \t]*[\[`\r\n]")
_CLOSING = {"[": "]", "{": "}", "(": ")"}


def random_words(text: str) -> Iterator[Span]:
    """The stretches outside which no candidate looks random. Only long words cost more than a pass in C."""
    mask = text.encode("ascii", "replace").translate(_MASK) + b" "
    end = 0
    while (start := mask.find(b"x" * 10, end)) >= 0:
        end = mask.index(b" ", start)
        if looks_random(text[start:end]):
            yield start, end


def is_near(words: Sequence[Span], start: int, end: int) -> bool:
    """Whether one of the sorted words is in reach of the name at `start`."""
    following = bisect_left(words, (end + FURTHEST, 0))
    return following > 0 and words[following - 1][1] > start - _REACH


def random_nearby(text: str, start: int, end: int, sensitivity: Sensitivity) -> list[Span]:
    if sensitivity < Sensitivity.DOUBT:
        return []
    heading = _HEADING.match(text, end)
    after = heading.end() if heading else end
    stop = _SENTENCE_END.search(text, after, after + _REACH)
    begin = _SENTENCE_START.search(text[max(0, start - _REACH) : start][::-1])
    first = start - begin.start() if begin else max(0, start - _REACH)
    found = [*_random(text, first, stop.start() if stop else after + _REACH, sensitivity)]
    if sensitivity >= Sensitivity.TOKEN and text.startswith(
        " ", end
    ):  # right after its name, a hex string is no commit
        found += _random(text, end, end + len(" `x"), sensitivity, hashes=True)
    return [(left, right) for left, right in found if right <= start or left >= end]


def random_in_block(text: str, name: int, start: int, sensitivity: Sensitivity) -> tuple[list[Span], int]:
    """The random strings in the brackets, indented lines or TOML table at `start`, and where those end."""
    limit = min(len(text), start + _LONGEST_BLOCK)
    if closing := _CLOSING.get(text[start]):
        end = text.find(closing, start, limit)
    elif text[start] == "]":
        end = table.start() if (table := _TABLE_END.search(text, start, limit)) else -1
    else:
        end = _end_of_indented(text, name, start, limit)
    end = limit if end < 0 else end
    return list(
        _random(text, start, end, sensitivity, hashes=True)
    ) if sensitivity >= Sensitivity.DOUBT else [], end


def random_under_heading(text: str) -> Iterator[Span]:
    """The random strings in a Markdown section such as "## Credentials"."""
    for heading, start in SECRETS_HEADING.spans(text):
        # Passwords are shorter than tokens.
        sensitivity = Sensitivity.DOUBT if _OF_TOKENS.search(text, heading, start) else Sensitivity.PASSWORD
        limit = min(len(text), start + _LONGEST_BLOCK)
        following = _NEXT_HEADING.search(text, start, limit)
        yield from _random(text, start, following.start() if following else limit, sensitivity)


def _end_of_indented(text: str, name: int, start: int, limit: int) -> int:
    line = text[max(0, name - 200) : name].rpartition("\n")[2]
    margin = _MARGIN.match(line)
    assert margin
    # A block that is commented out goes on for as long as the comment does, further in.
    ending = (
        rf"(?!{re.escape(margin[0])}[ \t-])" if margin["comment"] else rf"[ \t]{{0,{margin.end()}}}[^\s-]"
    )
    outdented = re.compile(rf"\n{ending}").search(text, start, limit)
    return outdented.start() if outdented else -1


def _random(
    text: str, start: int, end: int, sensitivity: Sensitivity, hashes: bool = False
) -> Iterator[Span]:
    # A candidate that begins in reach is taken whole.
    for candidate in _CANDIDATE.finditer(text, start, end + 4 * _REACH):
        if candidate.start() >= end:
            break
        whole = _CANDIDATE.match(text, candidate.start()) or candidate
        before = text[max(0, whole.start() - 30) : whole.start()]
        if _is_random(whole[0], sensitivity, hashes) and not _is_explained(before):
            yield whole.span()


def _is_random(word: str, sensitivity: Sensitivity, hashes: bool) -> bool:
    if UUID.search(word) or (not hashes and _HASH.fullmatch(word)) or is_reference(word) or is_path(word):
        return False
    if sensitivity is Sensitivity.PASSWORD:
        return looks_random(word)
    longest = max(re.split(r"[\W_]", word), key=len)
    return (len(longest) >= 16 and looks_random(longest)) or (len(longest) >= 12 and looks_generated(word))


def _is_explained(before: str) -> bool:
    """Whether the words before it say that it is a commit, an id or a public key."""
    label = _LABEL.search(before)
    return _PUBLIC.search(before) is not None or (label is not None and describes(label[1]))
