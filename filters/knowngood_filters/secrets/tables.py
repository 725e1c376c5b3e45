"""Markdown tables and CSV in which a column's heading names a secret."""

import re
from collections.abc import Iterator

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import cookies
from knowngood_filters.secrets.names import MENTION, Sensitivity, sensitivity_of
from knowngood_filters.secrets.patterns import START, Pattern
from knowngood_filters.secrets.randomness import is_wordy
from knowngood_filters.secrets.spans import Span, shifted
from knowngood_filters.secrets.values import secret_parts

# The rule under a Markdown heading row, or a first line of short names between separators.
HEADING = Pattern(rf"""\n[ \t|:]*--[ \t:-]*\||{START}(?:[\w" -]+[,;\t])+[\w" -]+\r?\n""")
_RULE = regex(r"[\s|:-]*--[\s|:-]*")
_CELL = {
    separator: regex(rf'(?:^|{re.escape(separator)})( *"[^"]*"(?![^{separator}])|[^{separator}]*)')
    for separator in "|,;\t"
}
_DECORATION = " \t\r`*\"'"


def column_secrets(text: str) -> Iterator[Span]:
    if not any(MENTION.spans(text)) and not any(cookies.TELLING_TEXT.spans(text)):
        return
    lines = text.split("\n")
    separator, senses, position = "|", [], 0
    for number, line in enumerate(lines):
        if "|" in line and number + 1 < len(lines) and _RULE.fullmatch(lines[number + 1][:400]):
            separator, senses = "|", _senses(line, "|")
        elif number == 0:
            separator = max(",;\t", key=line.count)
            senses = _senses(line, separator, most_words=2)
        elif separator not in line:
            senses = []
        elif any(senses):
            yield from shifted(_cells(line, separator, senses), position)
        position += len(line) + 1


def _senses(line: str, separator: str, most_words: int = 6) -> list[Sensitivity]:
    headings = [cell[1].strip(_DECORATION) for cell in _CELL[separator].finditer(line)]
    if any(len(heading.split()) > most_words for heading in headings):
        return []
    of_cookie = cookies.value_fields(headings)
    return [Sensitivity.TOKEN if heading in of_cookie else sensitivity_of(heading) for heading in headings]


def _cells(line: str, separator: str, senses: list[Sensitivity]) -> Iterator[Span]:
    for cell, sensitivity in zip(_CELL[separator].finditer(line), senses, strict=False):
        value = cell[1].strip(_DECORATION)
        if value and not (is_wordy(value) and (sensitivity is not Sensitivity.PASSWORD or " " in value)):
            yield from shifted(secret_parts(value, sensitivity), cell.start(1) + cell[1].index(value))
