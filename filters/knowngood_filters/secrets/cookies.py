"""Cookie jars, known by their content. Whoever has a cookie's value is signed in, whatever it is called."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.environment import is_plain_word
from knowngood_filters.secrets.names import plain
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import looks_random
from knowngood_filters.secrets.spans import Span
from knowngood_filters.secrets.values import is_reference

# How the names of well-known cookies start.
_COOKIE_NAMES = (
    r"__secure-|__host-|__cf|cf_clearance|_ga\b|_gid\b|phpsessid|jsessionid|csrftoken|sapisid|ct0\b|li_at\b"
)
_SHORTEST = 6
_FLAG = r"[ \t]+(?i:true|false)[ \t]+"
# Netscape's format, as curl, wget and yt-dlp write it, and Perl's and Python's LWP format.
JAR_LINE = Pattern(
    rf"\S{_FLAG}/\S*{_FLAG}(?:[\d.-]*\t[^\t\n]*\t([^\t\r\n]+)|[\d.-]+ +\S+ +(\S+))"
    r"""|Set-Cookie3: [^=\n]+=(?:"((?:[^"\\\n]|\\.)+)"|([^;\s]+))"""
)
# A header's value without its name, as it is copied from a browser.
BARE_HEADER = Pattern(r"""(?m)^[\w.-]+=[^\s;]+(?:; [\w.-]+=[^\s;]*)+;?\r?$""")
# A cookie as an object in code, in a note or in a file that no longer parses.
OBJECT_FIELD = Pattern(r"""(?i)\b(?:domain|http_?only|same_?site)["']? ?[:=]""")
# Where none of this occurs, parsing shows no cookie.
TELLING_TEXT = Pattern(
    rf"""(?i)http[_ ]?only|same_?site|(?:local|session)_?storage|\b(?:domain|host|expir\w+|secure)\b"""
    rf"|{_COOKIE_NAMES}"
)

_PAIR_VALUE = regex(r"=([^\s;]+)")
_OBJECT = regex(r"[{(][^{}()]{1,8000}(?:[})]|\Z)")
_FIELD = regex(r"""\b(\w{1,40})["']?\s?[:=]\s*(?:"([^"\n]*)|'([^'\n]*)|[\w.-]+)""")
_COOKIE_NAME = regex(rf"(?i)(?:{_COOKIE_NAMES}).*")


def value_fields(fields: Iterable[str]) -> frozenset[str]:
    """Those that hold the value, if these are the fields of a cookie or the columns of a table of them."""
    return _value_fields(tuple(fields))


@lru_cache(maxsize=1024)
def _value_fields(fields: tuple[str, ...]) -> frozenset[str]:
    names = {field: plain(field).removesuffix("raw").removeprefix("is") for field in fields}
    present = set(names.values())
    has_scope = not present.isdisjoint(("domain", "host", "hostkey"))
    is_cookie = not present.isdisjoint(("name", "key")) and (
        not present.isdisjoint(keywords.COOKIE_ONLY_FIELDS)
        or (has_scope and not present.isdisjoint(keywords.COOKIE_FIELDS))
        or present == {"name", "value", "domain"}
    )
    return frozenset(field for field, name in names.items() if is_cookie and name in keywords.COOKIE_VALUES)


def is_jar(entries: Mapping[str, object]) -> bool:
    """Whether it maps the names of cookies to their values."""
    return any(map(_COOKIE_NAME.match, entries)) and all(isinstance(each, str) for each in entries.values())


def is_private(value: object) -> bool:
    """Whether a cookie's value is worth hiding.

    A language or a time zone is not. If it were hidden here, it would be hidden in every setting too.
    """
    text = str(value)
    return len(text) >= _SHORTEST and not is_plain_word(text) and not is_reference(text)


def in_jar_lines(text: str) -> Iterator[Span]:
    return ((start, end) for start, end in JAR_LINE.spans(text) if is_private(text[start:end]))


def in_bare_headers(text: str) -> Iterator[Span]:
    for start, end in BARE_HEADER.spans(text):
        yield from (pair.span(1) for pair in _PAIR_VALUE.finditer(text, start, end) if looks_random(pair[1]))


def in_objects(text: str) -> Iterator[Span]:
    for found in _OBJECT.finditer(text):
        fields = {field[1]: field for field in _FIELD.finditer(text, *found.span())}
        for name in value_fields(fields):
            group = fields[name].lastindex or 0
            if group > 1 and is_private(fields[name][group]):
                yield fields[name].span(group)
