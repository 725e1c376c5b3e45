"""Lines of styled text, and how they reach the terminal. rich is loaded when the first line is made."""

import codecs
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias

from knowngood.model import words

if TYPE_CHECKING:
    from rich.text import Text

Line: TypeAlias = "Text"
Lines: TypeAlias = Iterator["Text"]
# Plain text, or text and its style.
Piece = str | tuple[str, str]

NARROWEST, WIDEST = 60, 160
# Each takes one column, as the sign does, so that a layout holds.
_PLAIN_SIGNS = str.maketrans("→…·×", ">~|x")


def line(*pieces: Piece) -> Line:
    """A line from plain and (text, style) pieces. Nothing in them can act as markup or a control code."""
    from rich.text import Span, Text

    plain, spans = "", []
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        start = len(plain)
        plain += words.visible(text)
        if style and text:
            spans.append(Span(start, len(plain), style))
    return Text(plain, spans=spans)


def screen_width() -> int:
    return min(max(shutil.get_terminal_size().columns, NARROWEST), WIDEST)


def fitted(text: Line, width: int) -> Line:
    """The line, cut to `width` columns with one ellipsis."""
    if text.cell_len > width:
        text.truncate(width, overflow="ellipsis")
        if text.plain.endswith("……"):
            text.right_crop(1)
    return text


def cells(text: str) -> int:
    """The columns that the text takes on a terminal."""
    if text.isascii() and text.isprintable():
        return len(text)
    from rich.cells import cell_len

    return cell_len(words.visible(text))


def width_of(pieces: Iterable[Piece]) -> int:
    return cells("".join(piece if isinstance(piece, str) else piece[0] for piece in pieces))


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def ending(text: str, width: int) -> str:
    """As much of the text's end as fits, since the end of a path or key says most."""
    text = words.visible(text)
    if cells(text) <= width:
        return text
    text = text[-width:]
    while text and cells(text) >= width:
        text = text[1:]
    return "…" + text


def short_path(path: str, width: int) -> str:
    """The path cut to `width`, by dropping its folders first and then its source."""
    if cells(path) <= width:
        return path
    source, *rest = path.split("/")
    cuts = [f"{source}/…/{'/'.join(rest[start:])}" for start in range(1, len(rest))]
    choices = [*cuts, *(f"…/{name}" for name in rest[-1:])]
    return next((choice for choice in choices if cells(choice) <= width), None) or ending(path, width)


def prepare_streams(*, json: bool) -> None:
    """Sets up stdout and stderr so that no locale makes printing fail, and JSON is always UTF-8."""
    codecs.register_error("knowngood-plain", _plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if json and stream is sys.stdout else stream.encoding
            stream.reconfigure(encoding=encoding, errors="knowngood-plain")


def _plainly(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def print_lines(lines: Iterable[Line], *, page: bool = False) -> None:
    """Prints the lines. With `page`, what is longer than the terminal goes through the user's pager."""
    on_terminal = sys.stdout.isatty()
    coloured = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    texts: Iterator[str] = ((_painted(each) if coloured else each.plain) + "\n" for each in lines)
    if page and on_terminal:
        height = shutil.get_terminal_size().lines
        screenful = list(islice(texts, height))
        texts = chain(screenful, texts)
        if len(screenful) == height:
            import click

            click.echo_via_pager(texts)
            return
    write_out(texts)


def write_out(texts: Iterable[str]) -> None:
    """Writes to stdout. A reader that closes the pipe early is no error, so the exit code stands."""
    try:
        sys.stdout.writelines(texts)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _painted(text: Line) -> str:
    """A line with ANSI colours. rich's Console would cost many times as much. Pieces never overlap."""
    from rich.style import Style

    plain, done, parts = text.plain, 0, []
    for start, end, style in text.spans:
        parts += [plain[done:start], Style.parse(str(style)).render(plain[start:end])]
        done = end
    return "".join(parts) + plain[done:]
