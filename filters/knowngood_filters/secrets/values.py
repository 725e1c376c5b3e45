"""Which part of a value is secret, given what its name says."""

import re

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import Sensitivity
from knowngood_filters.secrets.randomness import UUID, is_wordy, looks_generated, looks_random
from knowngood_filters.secrets.spans import Span, shifted

_REFERENCE = regex(
    r"""
      \$?\{\{[^{}]{1,200}\}\} | \$\{[\w.:/!\[\]@]{1,200}(?::?[-?][^{}]{0,200})?\} | \$\([^()]{1,200}\)
    | \$(?:env:)?(?:[A-Z_][A-Z0-9_]*+|\d)(?![a-z]) | %[A-Z_]\w{0,80}% | <%.{1,200}?%> | %\(\w{1,80}\)s
    | \{[a-z_][a-z_.]{2,60}(?:[(\[][^{}]{0,80})?\}
    """,
    re.VERBOSE,
)
# A reference, or a hint to the reader, only if the name in it is made of words.
_NAMED = regex(
    r"\$([a-z_]\w*)|[#$]?\{([^{}]+)\}|<([^<>]+)>|\[([^\[\]]+)\]|([A-Z]+(?:_[A-Z]+)+)|(?i:your[-_ ](.+))"
)
_STORED_ELSEWHERE = regex(
    r"(?:op|vault|keychain|keyring|secretref|ref\+\w+|sm|gcpsm|awssm|file)://\S.*"
    r"|(?:env|file|vault|keychain|keyring|cmd|exec|secret):(?P<name>[\w./~#:-]+)"
    r"|arn:aws\S+|os\.environ/\w+|projects/[\w-]+/secrets/\S+"
)
_DEFAULT = regex(r"\$\{\w+:?[-=]([^{}]+)\}")
_MASK = regex(r"[\W_xX]+|%s|[\w-]{0,12}(?:\.\.\.|…|\*{3,})")
_SCHEME = regex(r"(?i:bearer|basic|token|bot|digest|api-?key|key|oauth|negotiate|ntlm|ssws)[ \t]+(?=\S)")
_ANY_SCHEME = regex(r"(?:[A-Z0-9]+(?:-[A-Z0-9]+)+|([A-Za-z][\w-]{1,30}))[ \t]+(?=\S)")
_COOKIE = regex(r"(?:^|;)\s*+([^=;\s]++)=([^;]+)")
_COOKIE_ATTRIBUTES = frozenset({"path", "domain", "expires", "max-age", "samesite"})
_PATH = regex(
    r"(?:~|\.{1,2}|[A-Za-z]:|\$\{?\w+\}?)?(?:[/\\][\w.@ -]+)+[/\\]?"
    r"|[\w./-]*\.(?:pem|key|json|ya?ml|toml|txt|p12|env)"
)
URL = regex(r"(?:jdbc:)?[A-Za-z][\w+.-]{0,30}://\S+")
_SMALL_NUMBER = regex(r"-?\d{1,7}(?:\.\d+)?[kKmM]?")
_ONE_BLOB = regex(r"[^\s]{10,}")


def secret_parts(value: str, sensitivity: Sensitivity) -> list[Span]:
    """The spans of `value` that its name makes secret. A scheme such as "Bearer " stays readable."""
    text = value.strip()
    if not text or not sensitivity:
        return []
    offset = value.index(text[0])
    if default := _DEFAULT.fullmatch(text):
        return shifted(secret_parts(default[1], sensitivity), offset + default.start(1))
    if sensitivity is Sensitivity.COOKIE and "=" in text.rstrip("="):
        return shifted(_cookie_values(text), offset)
    start = scheme_length(text, sensitivity)
    return [(offset + start, offset + len(text))] if _is_secret(text[start:], sensitivity) else []


def scheme_length(text: str, sensitivity: Sensitivity) -> int:
    scheme = _SCHEME.match(text) if sensitivity is not Sensitivity.PASSWORD else None
    if not scheme and sensitivity is Sensitivity.AUTHORIZATION:
        scheme = _ANY_SCHEME.match(text)
        if scheme and scheme[1] and looks_generated(scheme[1]):
            return 0
    return scheme.end() if scheme else 0


def is_reference(text: str) -> bool:
    """Whether it only says where the secret is to be found."""
    if named := _NAMED.fullmatch(text):
        name = named[named.lastindex or 0]
        if is_wordy(re.sub(r"[\W\d]+", " ", name)) and not looks_random(name):
            return True
    if elsewhere := _STORED_ELSEWHERE.fullmatch(text):
        return not looks_random(elsewhere["name"] or "")
    rest, references = _REFERENCE.subn(" ", text)
    if not references or (not text.startswith(("${", "{{")) and looks_random(text)):
        return False
    return all(len(word) < 4 or is_wordy(word) for word in re.findall(r"\w+", rest))


def is_path(text: str) -> bool:
    return len(text) < 1024 and _PATH.fullmatch(text) is not None and not looks_random(text)


def _is_secret(text: str, sensitivity: Sensitivity) -> bool:
    if sensitivity <= Sensitivity.PIN:
        suspect = _suspect(text, sensitivity)
    else:
        suspect = (
            text.lower() not in keywords.SETTING_WORDS
            and not _MASK.fullmatch(text)
            and _possible(text, sensitivity)
        )
    return suspect and not is_reference(text) and not is_path(text)


def _suspect(text: str, sensitivity: Sensitivity) -> bool:
    if sensitivity is Sensitivity.KEY and UUID.fullmatch(text):
        return True
    if sensitivity is Sensitivity.PIN and text.isdigit():
        return len(text) >= 4
    if not _ONE_BLOB.fullmatch(text) or URL.match(text) or text[0] in "[{":
        return False
    text = UUID.sub("", text)
    return looks_generated(text) if sensitivity is Sensitivity.FAINT else looks_random(text)


def _possible(text: str, sensitivity: Sensitivity) -> bool:
    if sensitivity is Sensitivity.PASSWORD:
        return text not in ("0", "1", "-1")
    if sensitivity is not Sensitivity.TOKEN and is_wordy(text):
        return False
    return not _SMALL_NUMBER.fullmatch(text) and not URL.fullmatch(text)


def _cookie_values(text: str) -> list[Span]:
    return [
        (cookie.start(2), cookie.start(2) + len(cookie[2].rstrip()))
        for cookie in _COOKIE.finditer(text)
        if cookie[1].lower() not in _COOKIE_ATTRIBUTES and len(cookie[2]) >= 6 and not is_reference(cookie[2])
    ]
