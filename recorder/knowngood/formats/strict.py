"""What stops an agent's own parser. Ours forgive far more, so that any file can be redacted and compared."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from knowngood.formats import formats
from knowngood.formats.encoding import Decoded
from knowngood.formats.splices import with_line_feeds
from knowngood.model.errors import ReadError
from knowngood.model.policy import Syntax, SyntaxName
from knowngood_filters.lazy import regex
from knowngood_filters.secrets.placeholder import PLACEHOLDER

_STRING_OR_COMMENT = regex(r'("(?:[^"\\]++|\\.)*+")|//[^\n]*+|/\*.*?\*/', re.DOTALL)
_STRING_OR_CONSTANT = regex(r'"(?:[^"\\]++|\\.)*+"|(NaN|Infinity)', re.DOTALL)
_FRONT_MATTER = regex(r"(---[ \t]*\n(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_STARTS_FRONT_MATTER = regex(r"\s*+---[ \t]*\n\s*+[\w-]+:")


class Obstacle(NamedTuple):
    """One reason why a parser refuses a file. It never quotes the file."""

    what: str
    line: int = 1


def script_syntax(text: str) -> Syntax | None:
    """A script's syntax, by the interpreter that its first line names."""
    if not text.startswith("#!"):
        return None
    interpreter = text[:200].partition("\n")[0]
    if re.search(r"\b(?:ba|da|k|z)?sh\b", interpreter):
        return Syntax("shell")
    return Syntax("python" if "python" in interpreter else "code")


def front_matter(text: str) -> str | None:
    """The YAML at the very top of a text whose lines end in line feeds, with its opening fence."""
    match = _FRONT_MATTER.match(text)
    return match[1] if match else None


def obstacles(decoded: Decoded, syntax: Syntax) -> list[Obstacle]:
    """All that keeps a text, redacted or not, from being read or run."""
    if not decoded.text.strip():
        return []
    check = _CHECKS.get(syntax.name)
    found = list(_in_encoding(decoded, syntax))
    try:
        found += check(decoded.text) if check else ()
    except (ReadError, RecursionError):
        found.append(Obstacle("too large or too deeply nested"))
    return found


def _in_encoding(decoded: Decoded, syntax: Syntax) -> Iterator[Obstacle]:
    text, encoding = decoded
    if encoding.startswith(("utf-16", "utf-32")):
        yield Obstacle(f"saved as {encoding[:6].upper()}")
    elif syntax.name in ("yaml", "toml", "skill") and encoding.removesuffix("+bom") != "utf-8":
        yield Obstacle("not UTF-8")
    elif "+bom" in encoding and _minds_bom(text, syntax):
        yield Obstacle("a byte order mark")


def _minds_bom(text: str, syntax: Syntax) -> bool:
    if syntax.is_code:
        return syntax.name == "shell" or text.startswith("#!")
    if syntax.name == "front-matter" and not text.startswith("---"):
        return False
    return syntax.name != "text" and not syntax.bom


def _json(text: str) -> Iterator[Obstacle]:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        yield Obstacle("not standard JSON", error.lineno)
        return
    if "NaN" in text or "Infinity" in text:
        constants = (match for match in _STRING_OR_CONSTANT.finditer(text) if match[1])
        if first := next(constants, None):
            yield Obstacle("not standard JSON", _line_at(text, first.start()))


def _json_with_comments(text: str) -> Iterator[Obstacle]:
    return _json(_STRING_OR_COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text))


def _json5(text: str) -> Iterator[Obstacle]:
    """What a JSON5 parser refuses and ours takes: `#` comments, and several values on lines of their own."""
    text = with_line_feeds(text)
    try:
        comments = formats.locate(text, "json").prose
    except formats.Unparsable:
        yield Obstacle("not JSON5")
        return
    for start, _ in comments:
        if text.startswith("#", start) and not text[:start].rstrip().endswith("/*"):
            yield Obstacle("not JSON5", _line_at(text, start))
            return


def _yaml(text: str) -> Iterator[Obstacle]:
    from knowngood.formats.yaml_file.version_1_1 import refused_line

    if line := refused_line(text):
        yield Obstacle("not valid YAML", line)


def _toml(text: str) -> Iterator[Obstacle]:
    import tomllib

    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        yield Obstacle("not valid TOML", int(line[1]) if line else _line_at(text, len(text)))


def _front_matter(text: str) -> Iterator[Obstacle]:
    from knowngood.formats.yaml_file.version_1_1 import refused_line

    text = with_line_feeds(text)
    if not (top := front_matter(text)):
        if _STARTS_FRONT_MATTER.match(text):
            yield Obstacle("front matter that is not closed, or not at the very top")
    elif line := refused_line(top):
        yield Obstacle("front matter that is not valid YAML", line)
    elif (root := formats.locate(text, "markdown").root) and root.shadowed:
        yield Obstacle("a key twice in the front matter", _line_at(text, root.shadowed[0].keys[0].start))


def _skill(text: str) -> Iterator[Obstacle]:
    """An agent finds a skill or a subagent by its description."""
    if found := list(_front_matter(text)):
        yield from found
    elif not (formats.parse(text, "markdown").value or {}).get("description"):
        yield Obstacle("no description in front matter")


def _code(text: str) -> Iterator[Obstacle]:
    """What stops any script: a carriage return on its `#!` line, which becomes part of the interpreter's
    name.
    """
    if text.startswith("#!") and "\r" in text.partition("\n")[0]:
        yield Obstacle("CRLF line ends")


def _shell(text: str) -> Iterator[Obstacle]:
    if "\r\n" in text:
        yield Obstacle("CRLF line ends", _line_at(text, text.index("\r\n")))


def _python(text: str) -> Iterator[Obstacle]:
    import ast
    import warnings

    yield from _code(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(PLACEHOLDER.sub("0", text))
    except SyntaxError as error:
        yield Obstacle("not valid Python", error.lineno or 1)
    except (ValueError, RecursionError, MemoryError):  # a NUL, or nesting without end
        yield Obstacle("not valid Python")


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


_CHECKS: dict[SyntaxName, Callable[[str], Iterator[Obstacle]]] = {
    "json": _json,
    "jsonc": _json_with_comments,
    "json5": _json5,
    "yaml": _yaml,
    "toml": _toml,
    "front-matter": _front_matter,
    "skill": _skill,
    "shell": _shell,
    "python": _python,
    "code": _code,
}
