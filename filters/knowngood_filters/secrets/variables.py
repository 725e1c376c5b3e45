"""Environment variables in a script or a code fence, where a random value needs no telling name."""

import re
from collections.abc import Iterator

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import Sensitivity, describes
from knowngood_filters.secrets.nearby import random_in_block
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import UUID, looks_random
from knowngood_filters.secrets.spans import Span
from knowngood_filters.vocabulary import words

# After "?" or "&" it is a URL's parameter.
ASSIGNMENT = Pattern(
    r"""(?:^|[^\w?&])([A-Z][A-Z0-9_]+(?:=["']?|(?:["']\])? = ["'])[\w+][^\s"'`\\;|,)<>]{11,})"""
)
_PARTS = regex(r"""(\w+)["'\]]* ?= ?["']?(.+)""")
_PIECE = regex(r"[A-Za-z0-9]{12,}")
_SOMETHING_ELSE = regex(
    r"""
      ^(?:[0-9a-f]{,15}|[0-9a-f]{40}|0x[0-9a-fA-F]+)$ | \bsha\d+[:-]    # commit, address, digest
    | ^[a-z]{1,8}-[0-9a-f]{17}$ | ^\d{8}T\d{4}                          # cloud resource, time
    | ^[^A-Z/]*+/[^A-Z]*+$ | \.[a-z]{2,5}$                              # path, file or host
    | [(\[{] | :// | :[\w.-]{1,64}$                                     # code, URL, image
    """,
    re.VERBOSE,
)

# Its last character opens the entries of an `env` map: in JSON, YAML or TOML.
MAP = Pattern(
    r"""(?m)\benv(?:ironment)?(?:["']?[ ]?[:=][ ]?\{|:[ ]*\r?\n)|^[ \t]*\[(?:\S*\.)?env(?:ironment)?\]"""
)


def assigned_secrets(text: str) -> Iterator[Span]:
    for start, end in ASSIGNMENT.spans(text):
        parts = _PARTS.match(text, start, end)
        assert parts
        if _is_random(parts[2]) and not _is_public(parts[1]):
            yield parts.span(2)


def mapped_secrets(text: str) -> Iterator[Span]:
    done = 0
    for start, end in MAP.spans(text):
        if start >= done:
            found, done = random_in_block(text, start, end - 1, Sensitivity.DOUBT)
            yield from found


def _is_random(value: str) -> bool:
    if _SOMETHING_ELSE.search(value) or UUID.search(value):
        return False
    return any(map(looks_random, _PIECE.findall(value)))


def _is_public(name: str) -> bool:
    return describes(name) or not keywords.PUBLIC_THINGS.isdisjoint(words(name))
