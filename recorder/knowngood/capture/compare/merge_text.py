"""A file's text with some lines or values from another version of it."""

import io
from collections.abc import Iterator
from itertools import zip_longest

from knowngood.capture.recorded import parsed
from knowngood.formats import formats
from knowngood.formats.edit import set_key
from knowngood.formats.layout import same
from knowngood.model.errors import KnowngoodError
from knowngood.model.policy import Format
from knowngood.model.records import Change
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.diff import differences
from knowngood_filters.identity import locate
from knowngood_filters.model import Document, Value


def text_with_value(text: str, format: Format, value: Value) -> str:
    document = parsed(text, format)
    if document is None:
        raise KnowngoodError("its live lines do not fit into the recorded file", "Restore it with --exact.")
    if not same(document.value, value):
        text = set_key(text, format, (), value)
    # An edit leaves a map's order alone, but in a permission map it counts.
    edited = formats.parse(text, format).value
    for left in differences(Document(edited), Document(value)):
        path = locate(edited, left.key)
        if path and len(path) == len(left.key) and isinstance(left.new, dict):
            text = set_key(set_key(text, format, path, {}), format, path, left.new)
    return text


def with_live_lines(old_text: str, live_text: str, staying: list[Change]) -> str:
    """The recorded text, with the live side of each hunk that stays."""
    if not staying:
        return old_text
    dropped = {line for hunk in staying if hunk.old is not None for line in hunk.old.split("\n")}
    taken = {line for hunk in staying if hunk.new is not None for line in hunk.new.split("\n")}
    old, live = TextLines(old_text), TextLines(live_text)
    replaced: dict[int, list[str]] = {}
    skipped: set[int] = set()
    for olds, news in gaps(matches(old.bare, live.bare), range(len(old.bare)), range(len(live.bare))):
        skipped.update(index for index in olds if old.bare[index] in dropped)
        places = iter([index for index in olds if index in skipped])
        place = olds.stop
        for index in news:
            if live.bare[index] in taken:
                place = next(places, place)
                replaced.setdefault(place, []).append(live.whole[index])
    lines = [
        line
        for index, own in enumerate([*old.whole, ""])
        for line in (*replaced.get(index, ()), "" if index in skipped else own)
        if line
    ]
    return "".join(ended(lines))


class TextLines:
    """Ended by LF, CRLF or CR, as the line numbers of changes count them."""

    def __init__(self, text: str) -> None:
        self.whole = io.StringIO(text, newline="").readlines()
        self.bare = [line.rstrip("\r\n") for line in self.whole]

    def end_near(self, index: int) -> str:
        """That of the line, or else of the nearest above it that has one."""
        ends = (line[len(line.rstrip("\r\n")) :] for line in reversed(self.whole[: index + 1]))
        return next(filter(None, ends), "\n")


def ended(lines: list[str]) -> Iterator[str]:
    """The lines, with a line end added to any that another follows."""
    for line, following in zip_longest(lines, lines[1:]):
        yield line + "\n" if following and not line.endswith(("\n", "\r")) else line
