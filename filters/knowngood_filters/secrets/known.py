"""Values that are secret elsewhere in the source: those learned on this run, and those remembered by hash."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count
from urllib.parse import quote, quote_plus, unquote

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.placeholder import PLACEHOLDER_SHAPED
from knowngood_filters.secrets.randomness import UUID, is_wordy, looks_random
from knowngood_filters.secrets.spans import Span
from knowngood_filters.secrets.values import URL, is_path, is_reference

SHORTEST = 8
_LONGEST_WORD = 13
# Stock values, and long words that a password field may well hold.
_COMMON = regex(
    r"(?i)(?:authentication|administration|implementation|infrastructure|confidentiality)|0?12345678?9?0?"
    r"|(?:not|no)[-_ ]\w+(?:[-_ ]\w+)?|(.)\1+"
)
_BASE64_TAIL = regex(r"[A-Za-z0-9+/_-]{0,2}={0,2}")


def is_distinctive(value: str, *, certain: bool) -> bool:
    """Whether hiding it everywhere would blank nothing but the secret.

    A value that was hidden only on doubt may be a host's or a team's name, so it must look made up.
    """
    if len(value) < SHORTEST or _COMMON.fullmatch(value) or PLACEHOLDER_SHAPED.search(value):
        return False
    if is_reference(value) or is_path(value):
        return False
    if certain:
        one_word = value.isalpha() and len(value) <= _LONGEST_WORD
        return not (is_wordy(value) and (one_word or len(value) < 12))
    if URL.match(value) or UUID.fullmatch(value):
        return False
    long_word = value.isalpha() and value.islower() and len(value) > _LONGEST_WORD
    return looks_random(value) or long_word or _mixes_classes(value)


def _mixes_classes(value: str) -> bool:
    return " " not in value and all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"[a-zA-Z]\d"))


class LearnedValues:
    """Finds any number of values in time that depends on the text alone.

    Each is indexed by four overlapping groups of four characters from its end, so that one of them
    falls on a multiple of four wherever the value stands.
    """

    def __init__(self) -> None:
        self._forms: set[str] = set()
        self._encoded: set[str] = set()
        self._index: dict[int, set[tuple[int, int]]] = {}
        self.any_has_spaces = False

    def __bool__(self) -> bool:
        return bool(self._forms)

    def add(self, value: str) -> None:
        encoded = _base64_forms(value)
        self._encoded |= encoded
        self.any_has_spaces |= " " in value
        for form in (_written_forms(value) | encoded) - self._forms:
            self._forms.add(form)
            for offset in range(len(form) - 7, len(form) - 3):
                self._index.setdefault(_grams(form[offset : offset + 4])[0], set()).add((offset, len(form)))

    def spans(self, text: str) -> Iterator[Span]:
        grams = _grams(text)
        for number in compress(count(), map(self._index.__contains__, grams)):
            for offset, length in self._index[grams[number]]:
                start = 4 * number - offset
                if start >= 0 and (form := text[start : start + length]) in self._forms:
                    yield from self._occurrence(text, start, form)

    def _occurrence(self, text: str, start: int, form: str) -> Iterator[Span]:
        end = start + len(form)
        if form in self._encoded and (tail := _BASE64_TAIL.match(text, end)):
            yield start, tail.end()
        elif not (form.isdigit() and (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit())):
            yield start, end


def _grams(text: str) -> Sequence[int]:
    """A number for each whole group of four characters, made of the lowest byte of each."""
    lowest = text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]
    return memoryview(lowest)[: len(text) // 4 * 4].cast("I")


def _written_forms(value: str) -> set[str]:
    data = value.encode("utf-8", "replace")
    forms = {value, value.replace("'", "''"), data.hex(), data.hex().upper()}
    if not value.isalnum() or not value.isascii():
        forms |= {quote(data), quote(data, safe=""), quote_plus(data), unquote(value)}
    if "\n" in value:
        forms |= {line for line in value.split() if len(line) >= 24 and looks_random(line)}
    return {form for form in forms if len(form) >= SHORTEST}


def _base64_forms(value: str) -> set[str]:
    """The characters that depend on the value alone, at each of the three places it can start."""
    data = value.encode("utf-8", "replace")
    forms = {
        b64encode(bytes(lead) + data).decode()[(0, 2, 3)[lead] : (lead + len(data)) * 4 // 3]
        for lead in range(3)
    }
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


class FormerValues:
    """Secrets that are known only by their placeholders, and so are found only as whole words."""

    _SPLITS = (
        regex(r"""[^"'`<>()\[\]{},;|\\]{8,}"""),
        regex(r"[^\"'`=:@&?,;]{8,}"),
        regex(r"[\w-]{8,}"),
        regex(r"[^\W_]{8,}"),
    )
    _CACHE_SIZE = 200_000

    def __init__(self, placeholder: Callable[[str], str]) -> None:
        self._placeholder = placeholder
        self._placeholders: set[str] = set()
        self._clear: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._placeholders)

    def add(self, placeholders: Iterable[str]) -> None:
        self._placeholders.update(placeholders)
        self._clear.clear()

    def spans(self, text: str) -> Iterator[Span]:
        if len(self._clear) > self._CACHE_SIZE:
            self._clear.clear()
        chunks = set(text.split()) - self._clear
        suspects = {chunk: found for chunk in chunks if len(chunk) >= SHORTEST and (found := self._in(chunk))}
        self._clear |= {chunk for chunk in chunks if chunk not in suspects and len(chunk) < 200}
        if suspects:
            for chunk in re.finditer(r"\S+", text):
                for start, end in suspects.get(chunk[0], ()):
                    yield chunk.start() + start, chunk.start() + end

    def _in(self, chunk: str) -> list[Span]:
        candidates = {(0, len(chunk))}
        if not chunk.isalnum():
            candidates |= {match.span() for split in self._SPLITS for match in split.finditer(chunk)}
            candidates |= {(start, end - 1) for start, end in candidates if chunk[end - 1] in ".,:;!?"}
        return [
            (start, end)
            for start, end in candidates
            if self._placeholder(chunk[start:end]) in self._placeholders
            and is_distinctive(chunk[start:end], certain=True)
        ]
