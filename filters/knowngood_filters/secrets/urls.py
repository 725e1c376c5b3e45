"""Secrets in URLs: the user and password, webhook paths, and random values in the query or fragment."""

import re
from collections.abc import Iterator

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import Sensitivity, describes, sensitivity_of
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import UUID, looks_random
from knowngood_filters.secrets.spans import Span, shifted
from knowngood_filters.secrets.values import is_reference, secret_parts

SCHEME_END = Pattern("://")

# A password may hold any character, so it runs to the last "@" before the query.
_USERINFO = regex(
    r"""(?P<user>[^\s:/?#"<>\[]{0,512})
        (?: :(?!\d{1,5}(?:[/?,"'\s)]|$))
            (?P<password>(?:(?!://|<br|\?\w{1,40}=[^@]{0,80}@\w+\.)[^\s"]){1,2048}) )?
        @(?=[\w\[$/{%<])""",
    re.VERBOSE,
)
_REST = regex(r"""(?:(?!://)[^\s"'<>`\\|)])*+""")
_PARAMETER = regex(r"[?&#;]([\w.\[\]-]{1,80})=([^&#;]+)")
_SEGMENT = regex(r"/([^/]{12,})")
# Whoever knows such an address may use it.
_CAPABILITY = regex(
    r"(?i)hook|hc-ping|ntfy|/(?:mcp|sse|ping|push|trigger|invoke)\b|^mcp\.|[/-](?:token|key|secret)s?/"
    r"|infura|alchemy|quiknode|^[^/]*\brpc\b|/private-"
)
_SLACK = regex(r"hooks\.slack\.com/(?:services|workflows|triggers)/(\S+)")
_NOTIFIERS = tuple(f"{scheme}://" for scheme in keywords.NOTIFIERS)
_PIECE = regex(r"[^/@:?#&=]{12,}")
_NOT_A_PASSWORD = frozenset({"x-oauth-basic", "password", "pass"})


def url_secrets(text: str, *, capability: bool = False) -> Iterator[Span]:
    """The secrets in the text's URLs.

    With `capability`, the address is known to be a secret one, whatever its host.
    """
    for _, start in SCHEME_END.spans(text):
        if text.endswith(_NOTIFIERS, 0, start) and (rest := _REST.match(text, start)):
            yield from (
                piece.span() for piece in _PIECE.finditer(text, *rest.span()) if looks_random(piece[0])
            )
        if userinfo := _USERINFO.match(text, start):
            yield from _credentials(userinfo)
            start = userinfo.end()
        if rest := _REST.match(text, start):
            yield from shifted(_after_userinfo(rest[0].rstrip(".,;:]*"), capability), start)


def _credentials(userinfo: re.Match[str]) -> Iterator[Span]:
    user, password = userinfo["user"], userinfo["password"]
    if len(user) >= 16 and looks_random(user) and "@" not in user and not is_reference(user):
        yield userinfo.span("user")
    if password and password not in _NOT_A_PASSWORD:
        yield from shifted(secret_parts(password, Sensitivity.PASSWORD), userinfo.start("password"))


def _after_userinfo(rest: str, capability: bool) -> Iterator[Span]:
    address = re.split("[?#]", rest, maxsplit=1)[0]
    if (slack := _SLACK.match(address)) and not is_reference(slack[1]):
        yield slack.span(1)
    elif capability or _CAPABILITY.search(address):
        for segment in _SEGMENT.finditer(address):
            if UUID.search(segment[1]) or looks_random(segment[1]):
                yield segment.span(1)
    for parameter in _PARAMETER.finditer(rest):
        yield from shifted(
            secret_parts(parameter[2], _parameter_sensitivity(parameter[1])), parameter.start(2)
        )


def _parameter_sensitivity(name: str) -> Sensitivity:
    if name.lower() == "key":
        return Sensitivity.KEY
    if name.lower() in ("code", "appid", "k", "t", "ticket"):
        return Sensitivity.DOUBT
    return sensitivity_of(name) or (Sensitivity.NONE if describes(name) else Sensitivity.FAINT)
