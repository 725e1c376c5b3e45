"""How text holds a stray byte, which is one that is no part of a UTF-8 character."""

from knowngood_filters.lazy import regex

# Byte B is the private-use character FIRST + B. Unlike a surrogate, that can be parsed and printed.
FIRST = 0x10FE00
STRAY = regex("([\U0010fe00-\U0010feff])")

_LETTERS = {FIRST + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}


def has_strays(text: str) -> bool:
    return not text.isascii() and STRAY.search(text) is not None


def searchable(text: str) -> str:
    """The text with a Western letter for each stray byte, so that a word or secret with one is still found.

    Positions stay the same. It is for searching and hashing only: what is stored keeps its bytes.
    """
    return text.translate(_LETTERS) if has_strays(text) else text


def as_strays(text: str) -> str:
    """The reverse of `searchable`: how the text reads in a file that was saved as Windows-1252."""
    return text.translate({ord(letter): stray for stray, letter in _LETTERS.items()})
