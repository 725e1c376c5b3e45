"""Single lines of a hunk, as changes of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from knowngood.model.records import Change


def lines_of(text: object) -> list[str]:
    return text.split("\n") if isinstance(text, str) else []


def span_of(hunk: Change) -> range:
    """The numbers of the lines that it wrote. Empty if it only removed."""
    return range(hunk.line or 1, (hunk.line or 1) + len(lines_of(hunk.new)))


def narrowed(hunk: Change, numbers: range) -> Change:
    """The part of a hunk that wrote these lines, with the old lines that they rewrote."""
    own = span_of(hunk)
    numbers = range(max(numbers.start, own.start), min(numbers.stop, own.stop))
    if numbers == own:
        return hunk
    old, new = lines_of(hunk.old), lines_of(hunk.new)
    chosen = slice(numbers.start - own.start, numbers.stop - own.start)
    if len(old) == len(new):
        was = old[chosen]
    else:
        rewritten = {near: get_close_matches(near, new, 1) for near in old}
        was = [line for line in old if rewritten[line] and rewritten[line][0] in new[chosen]]
    return _hunk(hunk, was, new[chosen], numbers.start)


def pieces(hunk: Change) -> Iterator[Change]:
    """Each written line alone or, of a hunk that only removed, each removed line."""
    if hunk.new is None:
        old = lines_of(hunk.old)
        return (_hunk(hunk, [line], [], (hunk.line or 1) + index) for index, line in enumerate(old))
    return (narrowed(hunk, range(number, number + 1)) for number in span_of(hunk))


def without_accepted_lines(hunks: Sequence[Change], accepted: Sequence[Change]) -> Iterator[Change]:
    """The hunks, each with its accepted parts moved into its old side. One with nothing left is dropped."""
    parts = [each for each in accepted if each.line is not None]
    for hunk in hunks:
        old, new, own = lines_of(hunk.old), lines_of(hunk.new), span_of(hunk)
        for part in parts:
            gone, is_removal = lines_of(part.old), part.new is None
            if is_removal:
                is_here = not new and (part.line or 1) - (hunk.line or 1) in range(len(lines_of(hunk.old)))
            else:
                is_here = part.line in own
            if is_here:
                place = next((old.index(line) for line in gone if line in old), len(old))
                for line in set(gone).intersection(old):
                    old = _without(old, line, gone.count(line))
                old[place:place] = lines_of(part.new)
        if old != new:
            yield hunk if old == lines_of(hunk.old) else _hunk(hunk, old, new, hunk.line or 1)


def _without(lines: list[str], line: str, count: int) -> list[str]:
    going = [index for index, each in enumerate(lines) if each == line][:count]
    return [each for index, each in enumerate(lines) if index not in going]


def _hunk(hunk: Change, old: list[str], new: list[str], line: int) -> Change:
    return replace(
        hunk,
        kind="changed" if old and new else "added" if new else "removed",
        old="\n".join(old) if old else None,
        new="\n".join(new) if new else None,
        line=line,
    )
