"""Where a file's secrets stand, so that a later run can learn them again without searching the file.

No secret is kept between runs, yet each must be known before any other file is read.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

from knowngood.capture.read import read_whole
from knowngood.capture.scan import Found
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.store.cache import Offsets


def offsets_of(found: Found, secrets: Mapping[str, str]) -> Offsets | None:
    """`secrets` go by placeholder. None unless the file has each in UTF-8, as it is or escaped for JSON."""
    if len(secrets) > limits.REMEMBERED_SECRETS:
        return None
    data, offsets = _content(found), {}
    for placeholder, secret in secrets.items():
        in_json = (json.dumps(secret, ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True))
        spellings = (each.encode(errors="replace") for each in (secret, *in_json))
        if not (spelling := next((each for each in spellings if each in data), None)):
            return None
        start = data.index(spelling)
        offsets[placeholder] = (start, start + len(spelling))
    return offsets


def secrets_at(found: Found, offsets: Offsets, placeholder: Callable[[str], str]) -> list[str] | None:
    """Reads secrets from where they last stood in a file. None unless each still gives its placeholder."""
    data, secrets = _content(found), []
    for wanted, (start, end) in offsets.items():
        secret = data[start:end].decode(errors="replace")
        if placeholder(secret) != wanted:
            with suppress(ValueError):
                secret = json.loads(f'"{secret}"')
        secrets.append(secret)
    return secrets if list(map(placeholder, secrets)) == list(offsets) else None


def _content(found: Found) -> bytes:
    try:
        return read_whole(found.real)
    except (OSError, ReadError):
        return b""
