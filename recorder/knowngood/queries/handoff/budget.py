"""Fits a page into a number of tokens, by dropping its least important lines."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowngood.model.jsontext import Json
from knowngood_filters.lazy import regex

DEFAULT_BUDGET = 2000
# The rank of a line that is never dropped.
ALWAYS = -1
# The note of what was dropped takes about one token in this many, at most.
_NOTE_SHARE = 10

# Tokenizers differ, so this errs on the high side: paths, hashes and other scripts are dear.
_TOKEN = regex(rb"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\d{1,2}|[\xc0-\xff][\x80-\xbf]|[^ ]")


@dataclass(frozen=True)
class Line:
    text: str
    # The higher it is, the sooner the line is dropped.
    rank: int
    # It only says that there is nothing to say, so its loss is not reported.
    is_filler: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[Line]
    # Lines that were not even written, since no budget would reach them.
    unwritten: int = 0


@dataclass(frozen=True)
class FittedPage:
    text: str
    # How many lines were left out, by the title of their section.
    dropped: dict[str, int]

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    def to_json(self) -> Json:
        return {"handoff": self.text, "tokens": self.tokens, "dropped": self.dropped}


def count_tokens(text: str) -> int:
    """An estimate of the text's tokens, never less than one for four bytes."""
    data = text.encode()
    return max(len(_TOKEN.findall(data)), -(-len(data) // 4))


def fit(head: str, sections: Sequence[Section], budget: int) -> FittedPage:
    """The page, with as many lines as the budget allows.

    The head, the list of what was dropped and each line ranked ALWAYS are there, even past the budget.
    """
    ranked = sorted((line for section in sections for line in section.lines), key=lambda line: line.rank)
    room, count = budget - count_tokens(head), 0
    while count < len(ranked) and (room := room - count_tokens(ranked[count].text)) >= 0:
        count += 1
    count = max(count, least := sum(line.rank == ALWAYS for line in ranked))
    # Titles, bullets and the note take room too.
    page = _page(head, sections, ranked[:count], budget)
    while count > least and (excess := page.tokens - budget) > 0:
        while count > least and excess > 0:
            count -= 1
            excess -= count_tokens(f"- {ranked[count].text}\n")
        page = _page(head, sections, ranked[:count], budget)
    return page


def _page(head: str, sections: Sequence[Section], kept: Sequence[Line], budget: int) -> FittedPage:
    chosen = set(map(id, kept))
    blocks, dropped = [head], {}
    for section in sections:
        bullets = [f"- {line.text}" for line in section.lines if id(line) in chosen]
        if bullets:
            blocks.append("\n".join([f"## {section.title}", *bullets]))
        lost = sum(id(line) not in chosen and not line.is_filler for line in section.lines)
        if missing := lost + section.unwritten:
            dropped[section.title] = missing
    if dropped:
        blocks.append(_note(dropped, budget // _NOTE_SHARE))
    return FittedPage("\n\n".join(blocks) + "\n", dict(dropped))


def _note(dropped: dict[str, int], room: int) -> str:
    """The line that says what was dropped. It names as many sections as fit, and at least one."""
    parts = [f"{title.lower()} ({count:,})" for title, count in dropped.items()]
    named = len(parts)
    while named > 1 and count_tokens(", ".join(parts[:named])) > room:
        named -= 1
    rest = sum(list(dropped.values())[named:])
    return f"Lines dropped to fit: {', '.join(parts[:named])}{f', and {rest:,} more' if rest else ''}."
