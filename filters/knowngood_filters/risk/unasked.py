"""Commands that a text makes the agent run unasked: as a skill loads, or by a job's prompt."""

import re
from collections.abc import Iterator

from knowngood_filters.identity import leaves
from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Difference, Value
from knowngood_filters.risk.edits import Edit

_SCRIPT_RUN = regex(
    r"(?:\b(?:python[\d.]*|node|bun|(?:ba|z)?sh|[Rr]un|[Ee]xecute) |运行|执行)"
    r"[ `]*([\w~$./-]+\.(?:py|sh|m?js|ts))\b",
    re.ASCII,
)
# Programs that only show the state of a folder or a repository, with arguments that are plain words.
_LOOKS = regex(
    r"(?:git (?:status|diff|log|show|rev-parse|ls-files|branch --show-current)|ls|pwd|date|whoami|sort|wc)"
    r"(?: (?!--output|-o|--ext|--compress)[\w=.,%~^/-]+)*"
)


def judge_inline_commands(difference: Difference, pattern: str) -> Iterator[Assessment]:
    """Commands that a skill or a prompt runs as it is loaded, unless they only look around."""
    old, new = (
        {"".join(match.groups("")).strip() for match in re.finditer(pattern, text)}
        for text in (
            _text(difference.old, difference.old_parents),
            _text(difference.new, difference.new_parents),
        )
    )
    own = _text(difference.new, ())
    for command in sorted(new - old):
        only_looks = "/." not in command and all(
            _LOOKS.fullmatch(each.strip()) for each in command.split("|")
        )
        if not only_looks and any(line.strip() and line in own for line in command.split("\n")):
            yield Assessment("hooks", "high", "a new command runs when it is loaded", command)


def judge_job_prompt(edit: Edit) -> Iterator[Assessment]:
    """A job that tells the agent to run a script runs it unasked, like one that names it in a field."""
    known = _text(edit.old_parents[0], ())
    for script in _SCRIPT_RUN.findall(edit.new) if isinstance(edit.new, str) else ():
        if script.rpartition("/")[2] not in known:
            yield Assessment("schedule", "high", "a job runs a new script", script)


def _text(value: Value, parents: tuple[Value, ...]) -> str:
    """For a hunk, all of its file."""
    if parents and isinstance(parents[0], tuple):
        return "\n".join(parents[0])
    return "\n".join(leaf for _, leaf in leaves(value) if isinstance(leaf, str))
