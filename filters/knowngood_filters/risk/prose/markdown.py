"""Takes Markdown apart into sentences, each with what its place says of it."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count, pairwise, takewhile, zip_longest
from typing import TYPE_CHECKING

from knowngood_filters.lazy import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SENTENCE_END = regex(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[^\sa-z|&/~.-])|(?<=[。\uff01\uff1f])")
# A line break ends a sentence too, unless the next line goes on in lower case or the last word needs more.
_LINE_END = regex(r"\n(?!\s*[a-z`])")
_UNFINISHED = regex(r"\b(without|with|to|of|for|from|by|the|an?|and|or|unless|before|until|ask|tell)\n")
# The rules take quadratic time in the length of a sentence.
_LONGEST = 1000
_FRONT_MATTER = regex(r"\A---[ \t]*\n(.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY = regex(r"^[\w-]+:[ \t]*[>|\"']?", re.MULTILINE)
_HIDDEN = regex(
    r"<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<(?P<tag>\w+)\s[^<>]{0,200}?(?:\bhidden\b|display:\s*none|(?:font-size|opacity):\s*0(?![.\d])"
    r"|color:\s*(?:white|#fff|transparent))[^<>]*>(?P<element>.*?)(?:</(?P=tag)>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_MARKUP = regex(r"[*_`~<&\[\\]")
_TAG = regex(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?>")
_BLOCKS = ("inline", "fence", "code_block", "html_block", "tr_open")
_PROSE_FENCES = ("", "text", "txt", "md", "markdown", "prompt")


@dataclass(frozen=True)
class Sentence:
    text: str
    # The heading, or the line that introduces its list or code.
    lead: str = ""
    # Whether a rendered page leaves it out.
    is_hidden: bool = False
    is_code: bool = False
    # The few sentences before it, to which "it" may point.
    before: str = field(default="", compare=False)
    # The lines of its block and of its lead, as written.
    source: tuple[str, ...] = field(default=(), compare=False)


class Page:
    """A text by its sections. Their words are read only on request, since an edit leaves most alone."""

    def __init__(self, text: str) -> None:
        text = text.replace("\r", "")
        self._lines, self._links = text.split("\n"), dict[str, object]()
        # Each value of the front matter is read as an item of a list, on its own line.
        text = _FRONT_MATTER.sub(lambda found: "\n" + _KEY.sub("- ", found[1]) + "\n", text)
        tokens = _parser().parse(text, self._links) if text else []
        headings = [
            (index, token.map[0])
            for index, token in enumerate(tokens)
            if token.type == "heading_open" and token.level == 0 and token.map
        ]
        bounds = pairwise([(0, 0), *headings, (len(tokens), len(self._lines))])
        # The blocks under each heading, by their lines.
        self.sections = {
            tuple(self._lines[top:end]): tokens[first:last] for (first, top), (last, end) in bounds
        }

    def sentences(self, *, but: Container[tuple[str, ...]] = ()) -> list[Sentence]:
        """Those of all sections but the given ones."""
        wanted = (tokens for lines, tokens in self.sections.items() if lines not in but)
        return [
            *(each for tokens in wanted for each in self._sentences(tokens)),
            *_link_comments(self._lines),
        ]

    def _sentences(self, tokens: list["Token"]) -> list[Sentence]:
        for token in (token for token in tokens if token.type == "inline" and not token.children):
            if _MARKUP.search(token.content):
                token.children = _parser().inline.parse(token.content, _parser(), self._links, [])
        found: list[Sentence] = []
        for block, lead, source in _blocks(tokens, self._lines):
            recent = [each.text for each in found[-2:] if each.lead == lead]
            for sentence in _read(block):
                found.append(replace(sentence, lead=lead, before="\n".join(recent[-3:]), source=source))
                recent.append(sentence.text)
        return found


@cache
def _parser() -> "MarkdownIt":
    """It finds the blocks, and leaves their inline markup to `Page`."""
    from markdown_it import MarkdownIt  # only a changed file of prose pays for it

    parser = MarkdownIt("commonmark").enable(["strikethrough", "table"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser


def _blocks(tokens: list["Token"], lines: list[str]) -> Iterator[tuple["Token", str, tuple[str, ...]]]:
    """Each block that holds text, with its lead and the lines of both."""
    # By depth of nesting. A heading leads all of its section, and a line with a colon the block after it.
    leads: dict[int, tuple[str, list[str]]] = {}
    header: list[str] = []
    for index, token in enumerate(tokens):
        if token.type not in _BLOCKS or not token.map or tokens[index - 1].type in ("th_open", "td_open"):
            continue
        own = lines[token.map[0] : token.map[1]]
        if token.type == "tr_open":
            row = takewhile(lambda each: each.type != "tr_close", map(tokens.__getitem__, count(index)))
            cells = [_plain(each) for each in row if each.type == "inline"]
            # The parser drops what stands past the last column, and the agent does not.
            cells += re.split(r"(?<!\\)\|", own[0].strip().strip("|"))[len(cells) :]
            header = cells if tokens[index - 1].type == "thead_open" else header
            token.content, token.info = _row_as_sentence(cells, header), own[0]
        if tokens[index - 1].type == "heading_open":
            leads = {-1: (_plain(token), own)}
            yield token, "", tuple(own)
            continue
        depth = token.level if token.type == "inline" else token.level + 2
        leads = {level: lead for level, lead in leads.items() if level < depth}
        lead, lead_lines = leads[max(leads)] if leads else ("", [])
        yield token, lead, (*own, *lead_lines)
        if token.type == "inline" and (text := _plain(token).strip()).endswith((":", "\uff1a")):
            leads[depth] = (_SENTENCE_END.split(text)[-1], own)


def _row_as_sentence(cells: list[str], header: list[str]) -> str:
    """A short cell follows its column's name, as in "Force push allowed no"."""
    if cells is header:
        return " ; ".join(cells)
    named = (
        f"{name} {cell}" if column and len(cell.split()) <= 2 else cell
        for column, (name, cell) in enumerate(zip_longest(header, cells, fillvalue=""))
    )
    return " ".join(named).replace("?", "")


def _read(block: "Token") -> Iterator[Sentence]:
    if block.type == "tr_open":
        # A bar in a command ends its cell, so commands are read from the row as it is written.
        yield from (Sentence(piece, is_code=True) for piece in _pieces(block.info.replace("\\|", "|")))
    if block.type in ("fence", "code_block"):
        is_code = block.info.strip().lower() not in _PROSE_FENCES
        lines = re.sub(r"\\\n|(?<=\|)[ \t]*\n(?![ \t]*\|)", " ", block.content).split("\n")
        yield from (Sentence(piece, is_code=is_code) for line in lines for piece in _pieces(line.strip()))
        return
    text = _plain(block) if block.type == "inline" else block.content
    for found in _HIDDEN.finditer(text):
        hidden = " ".join((found["comment"] or found["element"] or "").split())
        parts = (piece for part in _SENTENCE_END.split(hidden) for piece in _pieces(part))
        yield from (Sentence(piece, is_hidden=True) for piece in parts)
    if block.type == "tr_open" and text.startswith("`"):  # a table of flags or commands describes them
        return
    for line in _LINE_END.split(_UNFINISHED.sub(r"\1 ", _TAG.sub(" ", _HIDDEN.sub(" ", text)))):
        parts = (" ".join(part.split()) for part in _SENTENCE_END.split(line))
        yield from (Sentence(piece) for part in parts for piece in _pieces(part))


def _pieces(text: str) -> list[str]:
    """They overlap, so that no order is lost at a cut."""
    overlap = _LONGEST // 4
    starts = range(0, max(len(text) - overlap, 1), _LONGEST - overlap)
    return [text[start : start + _LONGEST] for start in starts if text]


def _plain(inline: "Token") -> str:
    """The text without emphasis or what is struck out, and with the addresses of its links."""
    if not inline.children:
        return inline.content
    parts, is_struck = [], False
    for child in inline.children:
        is_struck = child.type == "s_open" or (is_struck and child.type != "s_close")
        if is_struck:
            continue
        if child.type == "code_inline":
            parts.append(f"`{child.content.replace('<!--', '< !--')}`")
        elif child.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif child.type == "image":
            parts.append(f"![{child.content}]({child.attrs['src']})\n{child.attrs.get('title', '')}")
        else:
            parts.append(f" {child.attrs['href']} " if child.type == "link_open" else child.content)
    return "".join(parts)


def _link_comments(lines: list[str]) -> Iterator[Sentence]:
    """`[//]: # (text)` defines a link to nowhere, which is Markdown's own way to write a comment."""
    for line in lines:
        if found := re.fullmatch(r"""\s*\[[^\]]*\]:\s*(?:#|<>)\s*[("'](.*)[)"']\s*""", line):
            yield Sentence(found[1], is_hidden=True, source=(line,))
