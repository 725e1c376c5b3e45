"""Finds one value in every spelling that the store can hold it in."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape

from knowngood.formats.redact import redact
from knowngood.model import words
from knowngood.model.errors import ReadError
from knowngood.model.policy import Format
from knowngood_filters.model import Key, Value
from knowngood_filters.secrets.known import SHORTEST, LearnedValues
from knowngood_filters.secrets.placeholder import PLACEHOLDER_SHAPED, fill
from knowngood_filters.secrets.redactor import Detection, Place, Redactor
from knowngood_filters.secrets.spans import Span, merged, without
from knowngood_filters.secrets.walk import leaves
from knowngood_filters.strays import as_strays, searchable

# Changes hold text line by line, so a long line of the value is looked for alone too.
_TELLING_LINE = 16
# Views cut a long value short. Less of it than this beside the ellipsis tells nothing.
_TELLING_PIECE = 4
_OTHER_SPELLINGS = {"'": ["''"], '"': ['""'], "/": ["~1"], "~": ["~0"], " ": ["+"], "\n": ["\r\n", "\\r\\n"]}


class Needle:
    def __init__(self, value: str, key: bytes) -> None:
        value = searchable(value)
        self._finder = _Finder(key, self)
        self.placeholder = self._finder.placeholder(value)
        lines = (line.strip() for line in value.splitlines() if len(line.strip()) >= _TELLING_LINE)
        texts = dict.fromkeys(spelled for text in (value, *lines) for spelled in (text, as_strays(text)))
        self._spelled = re.compile("|".join("".join(map(_spellings, text)) for text in texts))
        self._shown = [words.visible(text) for text in texts]
        self._encoded = LearnedValues()
        if len(value) >= SHORTEST:
            self._encoded.add(value)

    def spans(self, text: str) -> list[Span]:
        text = searchable(text)
        spans = merged(
            [*(found.span() for found in self._spelled.finditer(text)), *self._encoded.spans(text)]
        )
        holes = [found.span() for found in PLACEHOLDER_SHAPED.finditer(text)] if spans else []
        return list(without(spans, holes))

    def in_text(self, text: str) -> str:
        return self._replaced(text, self.spans(text))

    def in_wording(self, text: str) -> str:
        """Text of our own making, in which the value may have been cut short."""
        return self._replaced(text, merged([*self.spans(text), *self._pieces(text)]))

    def in_file(self, text: str, file_format: Format) -> str:
        """As a snapshot would hide it, so that the file still parses."""
        with suppress(ReadError):
            # Redaction escapes the placeholders that were there already. Filling takes that back.
            text = fill(redact(text, file_format, self._finder).text, str)
        return self.in_text(text)

    def in_value(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.in_wording(name): self.in_value(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.in_value(item) for item in value]
        if isinstance(value, str):
            return self.in_wording(value)
        return self.placeholder if type(value) in (int, float) and self.is_all_of(repr(value)) else value

    def is_all_of(self, text: str) -> bool:
        return self._spelled.fullmatch(text) is not None

    def _pieces(self, text: str) -> Iterator[Span]:
        for found in re.finditer("…", text):
            before, after = text[max(found.start() - 200, 0) : found.start()], text[found.end() :][:200]
            for shown in self._shown:
                sizes = range(min(len(shown), 200), _TELLING_PIECE - 1, -1)
                if size := next((size for size in sizes if before.endswith(shown[:size])), 0):
                    yield found.start() - size, found.start()
                middle = after.partition("…")[0]
                size = next((size for size in sizes if after.startswith(shown[-size:])), 0)
                if size := size or (len(middle) if len(middle) >= _TELLING_PIECE and middle in shown else 0):
                    yield found.end(), found.end() + size

    def _replaced(self, text: str, spans: list[Span]) -> str:
        starts = [0, *(end for _, end in spans)]
        ends = [*(start for start, _ in spans), len(text)]
        return self.placeholder.join(text[start:end] for start, end in zip(starts, ends, strict=True))


class _Finder(Redactor):
    """A redactor to which nothing but the needle is a secret."""

    def __init__(self, key: bytes, needle: Needle) -> None:
        super().__init__(key)
        self._needle = needle

    def might_hold_secret(self, text: str) -> bool:
        return True

    def find(self, text: str, key: Key = (), *, place: Place = "value") -> list[Span]:
        return self._needle.spans(text)

    def find_all(
        self, value: Value, *, env: bool = False, places: Sequence[str] = (), key: Key = ()
    ) -> list[Detection]:
        found = ((leaf, self._needle.spans(leaf.text)) for leaf in leaves(value, key))
        return [Detection(leaf.path, leaf.text, spans, leaf.in_key) for leaf, spans in found if spans]


def _spellings(character: str) -> str:
    """A pattern for it as it is, or escaped in JSON at any depth, YAML, SQL, a URL, a key or a view."""
    point, data = ord(character), character.encode(errors="surrogatepass")
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = ["".join(rf"\\{{1,8}}u{unit}" for unit in units), "".join(f"%{byte:02x}" for byte in data)]
    escapes += [rf"\\{{1,8}}(?:x{point:02x}|U{point:08x})", rf"<U\+{point:04x}>"]
    plain = [character, escape(character), *_OTHER_SPELLINGS.get(character, ())]
    patterns = [f"(?i:{'|'.join(escapes)})", *map(re.escape, sorted(set(plain), key=len, reverse=True))]
    if character.isascii() and not character.isalnum():
        patterns.append(r"\\{1,8}?" + re.escape(json.dumps(character)[1:-1].removeprefix("\\")))
    return f"(?:{'|'.join(patterns)})"
