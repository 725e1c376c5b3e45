"""Bytes to text and back without losing a byte. Text is UTF-8, or UTF-16 with a byte order mark."""

import codecs
from typing import NamedTuple

import webencodings

from knowngood.model.errors import KnowngoodError
from knowngood_filters import strays
from knowngood_filters.lazy import regex

NOT_TEXT = "binary, or text that is neither UTF-8 nor UTF-16 with a byte order mark"

_MARK = "+bom"
_STRAYS = "+stray"
_CODECS = {"utf-8": "utf-8", "utf-16le": "utf-16-le", "utf-16be": "utf-16-be"}
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ESCAPED = regex("[\udc80-\udcff]")
_ESCAPED_TO_STRAY = {0xDC00 + byte: strays.FIRST + byte for byte in range(128, 256)}
_SAMPLE = 8192
_CONTROLS = bytes((*range(0x07), *range(0x0E, 0x1B), *range(0x1C, 0x20)))

# Older entries may name any of these. Windows-1252 is now read as UTF-8 with stray bytes.
WINDOWS_1252 = "windows-1252"
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


class Decoded(NamedTuple):
    """Text with its line ends and without its BOM, and how to make the same bytes of it again."""

    text: str
    # A codec's name, then `+bom` if the file starts with one and `+stray` if some bytes fit no character.
    encoding: str


def decode(data: bytes) -> Decoded | None:
    """The text of a file, or None if it is `NOT_TEXT`."""
    try:
        text, found = webencodings.decode(data, "utf-8", errors="surrogateescape")
    except UnicodeDecodeError:  # half of a UTF-16 character
        return None
    if _is_binary(text[:_SAMPLE]):
        return None
    encoding = _CODECS[found.name] + (_MARK if data.startswith(_BOMS) else "")
    if text.isascii() or not _ESCAPED.search(text):
        return Decoded(text, encoding)
    if strays.has_strays(text):  # they could not be told from the real ones
        return None
    return Decoded(_with_strays(text), encoding + _STRAYS)


def decode_lossy(data: bytes) -> str:
    """The text of input that is only read, with bad bytes replaced."""
    text: str = webencodings.decode(data, "utf-8", errors="replace")[0]
    return text


def text_in(data: bytes) -> str:
    """Text to search for secrets in any file: its text, or else its bytes without marks and NULs."""
    if decoded := decode(data):
        return decoded.text
    return _with_strays(data.replace(b"\0", b"").lstrip(b"\xfe\xff").decode(errors="surrogateescape"))


def decode_recorded(data: bytes, encoding: str | None) -> Decoded | None:
    """The text of a stored file, whose entry names its encoding."""
    # The last sound version of a broken file may have been saved in another way.
    if not encoding or not is_retired(encoding) or (b"\0" not in data and data.isascii()):
        return decode(data)
    text = data.decode(encoding.partition("+")[0], _keep_strays.__name__)
    return Decoded(text.removeprefix("\ufeff") if _MARK in encoding else text, encoding)


def current_name(encoding: str | None) -> str:
    """What `decode` calls a recorded encoding."""
    return "utf-8" + _STRAYS if encoding == WINDOWS_1252 else encoding or "utf-8"


def allows_strays(encoding: str | None) -> bool:
    return _STRAYS in current_name(encoding)


def is_retired(encoding: str | None) -> bool:
    """Whether a file that was recorded in this encoding now counts as `NOT_TEXT`."""
    return (encoding or "").startswith(_WIDE) and encoding not in ("utf-16-le+bom", "utf-16-be+bom")


def encode(text: str, encoding: str | None) -> bytes:
    """The reverse of `decode`."""
    encoding = current_name(encoding)
    codec = encoding.partition("+")[0]
    if codec not in ("utf-8", *_WIDE):
        raise KnowngoodError("the file's recorded encoding is unknown", "Upgrade knowngood.")
    text = "\ufeff" + text if _MARK in encoding else text
    parts = strays.STRAY.split(text) if allows_strays(encoding) else [text]
    try:
        return b"".join(
            bytes([ord(part) - strays.FIRST]) if index % 2 else part.encode(codec)
            for index, part in enumerate(parts)
        )
    except UnicodeEncodeError:
        raise KnowngoodError(
            f"the text has a character that {codec} cannot hold", "Take it out, then try again."
        ) from None


def _with_strays(escaped: str) -> str:
    return escaped.translate(_ESCAPED_TO_STRAY)


def _is_binary(sample: str) -> bool:
    """Whether it has more than a few control characters, apart from NULs that a crash left at its end."""
    body = sample.rstrip("\0")
    if not body:
        return bool(sample)
    data = body.encode(errors="replace")
    controls = len(data) - len(data.translate(None, _CONTROLS))
    return controls > (len(body) // 100 if "\0" in body else 2 + len(body) // 50)


def _keep_strays(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(strays.FIRST + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_keep_strays.__name__, _keep_strays)
