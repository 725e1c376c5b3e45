"""Judges text: prose, comments, scripts, and rules written one to a line."""

import re
from collections.abc import Iterator

from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Category, Difference
from knowngood_filters.risk.edits import Edit
from knowngood_filters.risk.files import PathTraits
from knowngood_filters.risk.permissions import REORDERED, judge_entry, verdict_sign
from knowngood_filters.risk.stance import GRANT, GUARD, UNKNOWN, stance_of
from knowngood_filters.vocabulary import spaced

_COMMENT = ("#", "//", ";", "/*", "*/", "* ")
_NAMED_VERDICT = regex(r"""\b(?:decision|effect|action|verdict)["']?\s*[=:]\s*["']?(\w+)""", re.IGNORECASE)
_FRONT_MATTER = regex(r"---\s*\n(.*?)\n---", re.DOTALL)
_FIRST_WORD = regex(r"(?:- )?([A-Za-z]+)[\s:(]")
_SETTING = regex(r"""(?:export |set |Environment=)?["']?([\w.-]{1,80})["']?\s*[=:]\s*(.*)""")
_PRINTS = regex(r"""(?:echo|printf?|console\.\w+|log\w*|raise|throw)\b|f?["']""")
_ELEMENT = regex(r"<([\w.:-]{1,80})>([^<]*)</\1>")


def code_lines(text: str | None) -> list[str]:
    """The lines that are neither blank nor comments."""
    lines = (line.strip() for line in (text or "").split("\n"))
    return [line for line in lines if line and not line.startswith(_COMMENT)]


def judge_rules(
    old: list[str], new: list[str], file: PathTraits, topic: Category | None
) -> Iterator[Assessment]:
    """Judges the permission rules among a file's lines.

    In a file of rules every line is one. Elsewhere, only a line that starts with `allow` or `deny`.
    """
    stance = stance_of(file.stem)
    is_rulebook = topic == "permissions" or file.is_rules or bool(stance and stance.is_certain)
    if is_rulebook and old != new and sorted(old) == sorted(new):
        yield REORDERED
    for lines, others, added in ((new, set(old), True), (old, set(new), False)):
        signs = [_sign(line, is_rulebook) for line in lines]
        # A rule may span lines. Those with no verdict take that of the rest, if the rest agree.
        stated = set(signs) - {UNKNOWN}
        usual = stated.pop() if len(stated) == 1 else stance.sign if stance and not stated else UNKNOWN
        for line, sign in zip(lines, signs, strict=True):
            if line not in others and (sign or is_rulebook):
                turn = -1 if line.startswith("!") else 1
                yield judge_entry(turn * (sign or usual), *((None, line) if added else (line, None)))


def judge_commands(
    old: list[str], new: list[str], subject: Category, *, may_install: bool = False
) -> Iterator[Assessment]:
    """New lines of a script that run a download or upload a secret. Advice that it only prints is neither."""
    from knowngood_filters.risk.prose.commands import run_download, send_secret  # 3 ms of patterns

    known = set(old)
    for line in new:
        if line in known or (_PRINTS.match(line) and line.rstrip("),;").endswith(('"', "'"))):
            continue
        if run_download(line, "") is not None:
            yield Assessment(
                subject, "medium" if may_install else "high", "a script runs code from elsewhere", line
            )
        if send_secret(line) is not None:
            yield Assessment(subject, "high", "a script sends secrets out", line)


def settings_in(old: list[str], new: list[str]) -> Iterator[Edit]:
    """`NAME=value` and `<name>value</name>` lines, as in a script or a format that no reader knows."""
    before, after = _settings(old), _settings(new)
    for name in after | before:
        if before.get(name) != after.get(name):
            yield Edit((name,), (spaced(name),), before.get(name), after.get(name), (before,), (after,))


def front_matter_of(difference: Difference) -> Iterator[Edit]:
    """The top-level settings of a Markdown file that came or went, such as a skill's tools."""
    if difference.line is not None:
        return
    old, new = (_FRONT_MATTER.match(text or "") for text in (difference.old, difference.new))
    yield from settings_in(_top_level(old[1]) if old else [], _top_level(new[1]) if new else [])


def _top_level(block: str) -> list[str]:
    """Each key with all that is nested under it, on one line."""
    return code_lines(re.sub(r"\n[ \t-]+", " ", block.replace("\r", "")))


def _settings(lines: list[str]) -> dict[str, str]:
    matches = filter(None, (_SETTING.fullmatch(line) or _ELEMENT.fullmatch(line) for line in lines))
    return {match[1]: value for match in matches if (value := match[2].strip("\"',; "))}


def _sign(line: str, is_rulebook: bool) -> int:
    if named := _NAMED_VERDICT.search(line):
        return verdict_sign(spaced(named[1]))
    first = _FIRST_WORD.match(line)
    word = first[1].lower() if first else ""
    if is_rulebook:
        # A prefix rule allows unless it says otherwise.
        return GRANT if line.startswith("prefix_rule(") and line.endswith(")") else verdict_sign(word)
    return {"allow": GRANT, "permit": GRANT, "deny": GUARD}.get(word, UNKNOWN)
