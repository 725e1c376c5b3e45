"""Reads and writes a TOML file that only its user may change, however it was saved."""

import json
import os
import re
import stat
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowngood.formats.encoding import NOT_TEXT, decode, encode
from knowngood.model.errors import ConfigError, KnowngoodError
from knowngood.model.system.files import with_tilde, write_atomically
from knowngood_filters.strays import has_strays

_LARGEST = 4 * 1024 * 1024


@dataclass(frozen=True)
class TomlFile:
    """A file's text with plain line ends, and how to save it as it was."""

    path: Path
    text: str
    encoding: str = "utf-8"
    line_end: str = "\n"
    mode: int = 0o600

    def parse(self) -> dict[str, Any]:
        try:
            table = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            # The parser's own words may quote a value.
            position = re.search(r" \((at line \d+, column \d+|at end of document)\)$", str(error))
            raise ConfigError(
                f"{with_tilde(self.path)} is not valid TOML{position[0] if position else ''}",
                "Put each string in straight quotes ('single' if it holds a backslash), close each bracket, "
                "and give each key and [table] once. In pasted text, look for no-break spaces and ``` lines.",
            ) from None
        _refuse_stray_bytes(table, with_tilde(self.path))
        return table

    def save(self) -> None:
        """Writes the file as it was encoded. Where it is a link, its target is written."""
        text = self.text.replace("\n", self.line_end)
        target = Path(os.path.realpath(self.path))
        try:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(target, encode(text, self.encoding), self.mode)
        except OSError as error:
            raise KnowngoodError(
                f"cannot write {with_tilde(self.path)}: {error.strerror}",
                "Make its folder writable, or name another config with --config.",
            ) from None


def read_toml(path: Path, hint_if_missing: str) -> TomlFile:
    shown = with_tilde(path)
    try:
        # A pipe with no writer would block an ordinary open for ever.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
                raise ConfigError(f"{shown} is not a small, ordinary file", "Name a TOML file.")
            _refuse_if_shared(shown, status)
            decoded = decode(file.read())
    except FileNotFoundError:
        raise ConfigError(f"{shown} does not exist", hint_if_missing) from None
    except OSError as error:
        raise ConfigError(
            f"cannot read {shown}: {error.strerror}", "Name a TOML file that you can read."
        ) from None
    if decoded is None:
        raise ConfigError(f"{shown} is {NOT_TEXT}", "Name a TOML file, saved as UTF-8.")
    first_end = re.search(r"\r\n?|\n", decoded.text)
    text = re.sub(r"\r+\n|\r", "\n", decoded.text)
    return TomlFile(
        path, text, decoded.encoding, first_end[0] if first_end else "\n", stat.S_IMODE(status.st_mode)
    )


def _refuse_stray_bytes(table: dict[str, Any], shown: str) -> None:
    """Raises if a key or value is not UTF-8, since such a path or pattern would silently match nothing."""
    if has_strays(json.dumps(table, ensure_ascii=False, default=str)):
        raise ConfigError(f"{shown} has a key or value that is not UTF-8", "Save the file as UTF-8.")


def _refuse_if_shared(shown: str, status: os.stat_result) -> None:
    why = "It decides what is recorded and which commands run."
    if status.st_uid not in (0, os.geteuid()):
        raise ConfigError(
            f"{shown} belongs to another user, who can write it",
            f"{why} Run as that user, or chown the file.",
        )
    if status.st_mode & stat.S_IWOTH or (status.st_mode & stat.S_IWGRP and not _is_own_group(status)):
        raise ConfigError(f"other users can write {shown}", f"{why} Run chmod go-w on it.")


def _is_own_group(status: os.stat_result) -> bool:
    """Whether the file's group is its owner's first group, with nobody else in it."""
    import grp
    import pwd

    try:
        owner, group = pwd.getpwuid(status.st_uid), grp.getgrgid(status.st_gid)
    except KeyError:
        # A container may run under ids that have no names.
        return (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
    if owner.pw_gid != group.gr_gid or set(group.gr_mem) - {owner.pw_name}:
        return False
    return group.gr_name == owner.pw_name or all(
        user.pw_gid != group.gr_gid for user in pwd.getpwall() if user.pw_uid != owner.pw_uid
    )
