"""Bytes to text and back, however the file was saved, without losing a byte."""

import codecs
from functools import lru_cache
from typing import NamedTuple

from knowngood.model.errors import KnowngoodError
from knowngood_filters.secrets.patterns import regex

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-8": codecs.BOM_UTF8,
}
_ANY_MARK = tuple(_MARKS.values())
_WITH_MARK = "+bom"
_WITH_STRAYS = "+stray"
_WINDOWS = "windows-1252"
# As in browsers, the five bytes that Windows-1252 leaves undefined stand for themselves.
_WINDOWS_TABLE = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))

# A byte that fits no character becomes a private-use one. Unlike a surrogate, it can be parsed and printed.
_STRAY_BASE = 0x10FE00
_STRAY = regex("([\U0010fe00-\U0010feff])")
_STRAY_HANDLER = "knowngood-stray"

_SAMPLE = 8192
_CONTROLS = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x1b"))


class Decoded(NamedTuple):
    """Text with its line ends and without its BOM, and how to make the same bytes of it again."""

    text: str
    # A codec's name, then `+bom` if the file starts with one and `+stray` if some bytes fit no character.
    encoding: str


def decode(data: bytes) -> Decoded | None:
    """The text of a file, or None if it is binary."""
    return _decode_small(data) if len(data) <= _SAMPLE else _decode(data)


@lru_cache(maxsize=1)  # a small file is decoded to choose its policy, and next to be redacted
def _decode_small(data: bytes) -> Decoded | None:
    return _decode(data)


def _decode(data: bytes) -> Decoded | None:
    for codec, mark in _MARKS.items() if data.startswith(_ANY_MARK) else ():
        if data.startswith(mark) and (marked := _decode_as(data[len(mark) :], codec, _WITH_MARK)):
            return marked
    sample = data[:_SAMPLE]
    if b"\0" in sample and (wide := _wide_codec(sample)):
        return _decode_as(data, wide)
    if _is_binary(sample):
        return None
    decoded = _decode_as(data, "utf-8")
    if decoded and (decoded.encoding == "utf-8" or _is_mostly_utf8(decoded.text)):
        return decoded
    return Decoded(codecs.charmap_decode(data, "strict", _WINDOWS_TABLE)[0], _WINDOWS)  # type: ignore[arg-type, unused-ignore]


def encode(text: str, encoding: str) -> bytes:
    """The reverse of `decode`."""
    codec = encoding.partition("+")[0]
    if codec not in (*_MARKS, _WINDOWS):
        raise KnowngoodError("the file's recorded encoding is unknown", "Upgrade knowngood.")
    try:
        if codec == _WINDOWS:
            return codecs.charmap_encode(text, "strict", codecs.charmap_build(_WINDOWS_TABLE))[0]
        body = _encode_with_strays(text, codec) if _WITH_STRAYS in encoding else text.encode(codec)
    except UnicodeEncodeError:
        raise KnowngoodError(
            f"the text has a character that {codec} cannot hold", "Save the file as UTF-8, then try again."
        ) from None
    return _MARKS[codec] + body if _WITH_MARK in encoding else body


def _decode_as(data: bytes, codec: str, suffix: str = "") -> Decoded | None:
    try:
        return Decoded(data.decode(codec), codec + suffix)
    except UnicodeDecodeError:
        if _STRAY.search(data.decode(codec, "ignore")):
            return None
        return Decoded(data.decode(codec, _STRAY_HANDLER), codec + suffix + _WITH_STRAYS)


def _encode_with_strays(text: str, codec: str) -> bytes:
    return b"".join(
        bytes([ord(part) - _STRAY_BASE]) if index % 2 else part.encode(codec)
        for index, part in enumerate(_STRAY.split(text))
    )


def _keep_strays(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(_STRAY_BASE + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_STRAY_HANDLER, _keep_strays)


def _is_mostly_utf8(text: str) -> bool:
    """Windows-1252 hardly ever forms a UTF-8 sequence by chance, so a few real ones decide."""
    clean, strays = _STRAY.subn("", text)
    sequences = len(clean) - len(clean.encode("ascii", "ignore"))
    cut_inside_a_character = strays > 1 and text.startswith(clean) and ord(text[-1]) - _STRAY_BASE < 0xC0
    return sequences * 4 >= strays or cut_inside_a_character


def _wide_codec(sample: bytes) -> str | None:
    """UTF-16 or UTF-32 with no BOM: the one under which the sample is printable, and has the most ASCII."""
    best, best_share = None, 0.02
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = sample.decode(codec, _STRAY_HANDLER)
        plain = sum(" " <= char <= "~" or char in "\t\r\n" for char in text) / len(text)
        odd = sum(not (char.isprintable() or char.isspace()) for char in text[:-3]) / len(text)
        if odd < 0.05 and plain > best_share:
            best, best_share = codec, plain
    # Narrow text with a NUL in it reads as printable Chinese, but keeps its own look.
    return best if best_share > 0.5 or _is_binary(sample) or not sample.isascii() else None


def _is_binary(sample: bytes) -> bool:
    """A crash can leave NULs after a file's text, and a paste can leave a control character inside it."""
    body = sample.rstrip(b"\0")
    if not body:
        return bool(sample)
    controls = len(body) - len(body.translate(None, _CONTROLS))
    if b"\0" not in body:
        return controls > 2 + len(body) // 50
    return controls > len(body) // 100
