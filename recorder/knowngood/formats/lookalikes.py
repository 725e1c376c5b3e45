"""Text that looks like a placeholder, also where a JSON writer has spelled its `<` as an escape."""

from knowngood_filters.secrets.patterns import regex
from knowngood_filters.secrets.placeholder import escape_lookalikes, fill

_ESCAPED_OPENING = regex(r"(\\u003[cC]secret)(~*\.)")


def escape_raw_lookalikes(text: str) -> str:
    return _ESCAPED_OPENING.sub(r"\1~\2", escape_lookalikes(text)) if "secret" in text else text


def unescape_raw_lookalikes(text: str) -> str:
    return _ESCAPED_OPENING.sub(lambda match: match[1] + match[2].removeprefix("~"), fill(text, str))
