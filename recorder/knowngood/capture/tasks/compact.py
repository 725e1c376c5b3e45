"""The compact record: what of a checkpoint may leave the machine, and where it lies in the tree."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from knowngood.model.checkpoint import Checkpoint
from knowngood.model.errors import KnowngoodError
from knowngood.store.history import History
from knowngood.store.version import require_known_format
from knowngood_filters.lazy import regex
from knowngood_filters.secrets.placeholder import PLACEHOLDER

FOLDER = "checkpoints"
ID = regex(r"\d{8}-\d{6}-[0-9a-f]{6}")

# Tasks overlap, so the one that ended last is looked for among this many that began last.
OVERLAPPING = 20

_PROGRAM = regex(r"[\w.+\[-]{1,40}")
_ASSIGNMENT = regex(r"\w+=")


def compact(checkpoint: Checkpoint) -> Checkpoint:
    """Program names in place of command lines, but for checks. No output, and nothing of a prompt."""
    commands = [
        replace(each, command=each.command if each.check else program(each.command), tail=None)
        for each in checkpoint.commands
    ]
    permissions = [
        replace(each, command=each.command and program(each.command)) for each in checkpoint.permissions
    ]
    task = (
        session_title(checkpoint.agent, checkpoint.session)
        if checkpoint.task_from_prompt
        else checkpoint.task
    )
    return replace(checkpoint, task=task, task_from_prompt=False, commands=commands, permissions=permissions)


def session_title(agent: str | None, session: str | None) -> str:
    return f"{agent} session {(session or '')[-8:]}"


def program(command: str) -> str:
    """The first program that a shell line runs, past variables and `cd`. In doubt, just `shell`."""
    lexer = shlex.shlex(
        PLACEHOLDER.sub("?", command).replace("\n", "\n;"), posix=True, punctuation_chars=True
    )
    lexer.whitespace_split = True
    in_cd = False
    with suppress(ValueError):
        for word in lexer:
            if word in ("&&", ";", "("):
                in_cd = False
            elif word == "cd":
                in_cd = True
            elif "`" in word or "${" in word:
                break
            elif not in_cd and not _ASSIGNMENT.match(word):
                name = word.rpartition("/")[2]
                return name if _PROGRAM.fullmatch(name) else "shell"
    return "shell"


def tree_path(checkpoint_id: str) -> str:
    """A folder a month, so that a new record rewrites only a small tree."""
    return f"{FOLDER}/{checkpoint_id[:4]}-{checkpoint_id[4:6]}/{checkpoint_id}.json"


def recorded_ids(history: History) -> list[str]:
    """The ids of the checkpoints in a history, newest first."""
    paths = history.repository.files(history.head, FOLDER) if history.head else {}
    names = {path.rpartition("/")[2].removesuffix(".json"): path for path in paths}
    return sorted(
        (name for name in names if ID.fullmatch(name) and names[name] == tree_path(name)), reverse=True
    )


def read_recorded(history: History, checkpoint_id: str) -> Checkpoint | None:
    path = tree_path(checkpoint_id)
    data = history.read(path)
    if data is None:
        return None
    try:
        record = json.loads(data)
        require_known_format(record, path)
        return Checkpoint.from_json(record)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise KnowngoodError(
            f"{path} is no checkpoint record", "Check the history: knowngood verify"
        ) from error


def recorded_checkpoints(history: History) -> Iterator[Checkpoint]:
    """The compact records of a store or a mirror, newest first, each read when it is asked for."""
    return filter(None, (read_recorded(history, each) for each in recorded_ids(history)))
