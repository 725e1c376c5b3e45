"""The text that stands in for a secret: `<secret.KEY-ID.HMAC>`."""

import hmac
import re
from collections.abc import Callable

from knowngood_filters.lazy import regex
from knowngood_filters.strays import searchable

PLACEHOLDER = regex(r"<secret\.[0-9a-f]{4}\.[0-9a-f]{12}>")
# A placeholder, or look-alike text from a source, which gains one `~` each time it is stored.
PLACEHOLDER_SHAPED = regex(r"<secret(~*)(\.[0-9a-f]{4}\.[0-9a-f]{12}>)")


def key_id(key: bytes) -> str:
    """Names a key without giving it away, so that placeholders made with another are told apart."""
    return hmac.digest(key, b"\xffkey id", "sha256").hex()[:4]


def maker(key: bytes) -> Callable[[str], str]:
    """The function from a secret to its placeholder under `key`."""
    opening = f"<secret.{key_id(key)}."
    keyed = hmac.new(key, digestmod="sha256")

    def placeholder(secret: str) -> str:
        digest = keyed.copy()
        digest.update(searchable(secret).encode("utf-8", "surrogatepass"))
        return f"{opening}{digest.hexdigest()[:12]}>"

    return placeholder


def fingerprint(key: bytes, name: str) -> str:
    """`KEY-ID.HMAC` for a name that is no secret, but is not to be kept."""
    return maker(key)(name).removeprefix("<secret.").removesuffix(">")


def is_placeholder(value: object) -> bool:
    return isinstance(value, str) and PLACEHOLDER.fullmatch(value) is not None


def escape_lookalikes(text: str) -> str:
    return PLACEHOLDER_SHAPED.sub(r"<secret~\1\2", text) if "<secret" in text else text


def fill(text: str, secret_for: Callable[[str], str]) -> str:
    """The text as its source had it: placeholders filled in, look-alikes unescaped."""

    def original(match: re.Match[str]) -> str:
        tildes, rest = match.groups()
        return f"<secret{tildes[1:]}{rest}" if tildes else secret_for(match[0])

    return PLACEHOLDER_SHAPED.sub(original, text)
