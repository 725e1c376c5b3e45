"""Finding secrets with no parsed value to go by: in broken files, and in the prose of .env files."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from knowngood.formats.quoting import DOUBLE, LITERAL
from knowngood.formats.splices import Span, trimmed
from knowngood_filters.lazy import regex
from knowngood_filters.model import Key
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.names import holds_variables
from knowngood_filters.secrets.redactor import Redactor

_ENV_LINE = regex(r"(?P<comment>[#\s]*+)(?:(?:export\s+)?(?P<name>[\w.-]+)\s*=(?!=*$)\s*)?(?P<value>.*)")
_SHELL_CODE = regex(r"(?:fi|done|else|then|do|esac|dotenv\w*|[a-z_]+ .*|\W*)")
_TOKEN = regex(
    r"""^\[+(?P<header>[\w.\-"' ]+)\]+[ \t]*$
      | ^(?P<indent>[ \t]*+)(?:-[ \t]++)*+(?=[^\s\#/])
      | (?:\#|//).* | [|>][+-]?$
      | (?P<open>[{\[]) | (?P<close>[}\]])
      | (?: "(?P<double>(?:[^"\\\n]++|\\.)*+)"? | '(?P<single>[^'\n]*+)'?
          | (?P<name>[\w.$-]++)(?=[ \t]*+(?:=|:[\s"'{\[]))
          | (?P<plain>[^\s,:=](?:[^\s,}\]]++|[ \t]++(?![\#"']|[\w.-]++[:=]))*+) )
        (?P<sign>[ \t]*+[:=])?""",
    re.MULTILINE | re.VERBOSE,
)


def env_spans(text: str, redactor: Redactor) -> Iterator[Span]:
    """The secrets in the free text of a .env file: commented-out assignments and stray words."""
    for line in re.finditer(r".+", text):
        match = _ENV_LINE.match(text, *line.span())
        assert match
        name, value = match["name"], match["value"]
        if not name and ("#" in match["comment"] or _SHELL_CODE.fullmatch(value)):
            continue
        value = re.split(r"\s#", value)[0] if value[:1] not in "\"'" else value
        start, end = trimmed(text, match.start("value"), match.start("value") + len(value))
        if quoted := re.match(r"""(["'])(.*?)(?:(?<!\\)\1\s*(?:#.*)?)?$""", text[start:end]):
            start, end = start + quoted.start(2), start + quoted.end(2)
        for first, last in redactor.find(text[start:end], (name or "",), place="env"):
            yield start + first, start + last


def guessed_spans(text: str, redactor: Redactor, places: Sequence[str]) -> Iterator[Span]:
    """Secrets among what look like the values of a broken file, by the keys that seem to lead to them."""
    previous = ""
    for key, match in _values(text):
        group = next(name for name in ("double", "single", "plain") if match[name] is not None)
        quoting, raw = DOUBLE if group == "double" else LITERAL, match[group].rstrip()
        value = quoting.decode(raw)
        if any(_may_cover(place, key) for place in places):
            spans = redactor.find(value, key, place="secret")
        elif any(map(holds_variables, key[-2:-1])) and key[-1] != "name":
            spans = redactor.find(value, key, place="env")
        else:
            # As in `"--token", "…"` and `"name": "TOKEN", "value": "…"`.
            named_before = previous.startswith("-") or key[-1:] == ("value",)
            spans = redactor.find(value, key)
            spans += redactor.find(value, (previous.lstrip("-"),)) if named_before else []
        spans = [span for each in spans if (span := trimmed(value, *each))[0] < span[1]]
        for start, end in (quoting.raw_spans(raw, value, spans) or [(0, len(raw))]) if spans else ():
            yield match.start(group) + start, match.start(group) + end
        previous = value


def _may_cover(place: str, key: Key) -> bool:
    """Whether a profile's secret pattern may cover a guessed key.

    Such a key lacks list indexes and may lack parents, so the pattern's last named segment is enough.
    """
    named = [segment for segment in parse_key(place) if segment.strip("*") and not segment.isdigit()]
    return not named or any(fnmatchcase(segment, named[-1].rpartition("=")[2]) for segment in key)


def _values(text: str) -> Iterator[tuple[Key, re.Match[str]]]:
    """Each value with its key, going by section headers, indentation and brackets."""
    section: Key = ()
    # Each open key, with the depth of brackets and the indentation at which it was written.
    keys: list[tuple[int, int, str]] = []
    depth = indent = 0
    for match in _TOKEN.finditer(text):
        word = match["double"] or match["single"] or match["name"]
        if match["header"]:
            section, keys, depth = tuple(re.findall(r"[\w-]+", match["header"])), [], 0
        elif match["indent"] is not None:
            indent = len(match[0])
        elif match["open"] or match["close"]:
            depth = depth + 1 if match["open"] else max(0, depth - 1)
        elif word and match["sign"]:
            level = (depth, 0 if depth else indent)
            while keys and keys[-1][:2] >= level:
                keys.pop()
            keys.append((*level, word))
        elif match["double"] or match["single"] or match["plain"]:
            yield section + tuple(part for *_, name in keys[-20:] for part in name.split(".")), match
            if depth and keys and keys[-1][0] == depth:
                keys.pop()
