"""A state laid out in a folder, as FOLDER/SOURCE/PATH. The state may come from an untrusted mirror."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from knowngood.capture.recorded import is_held
from knowngood.formats.unredact import SecretFor
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Problem
from knowngood.model.state import Entry, State
from knowngood.operations.restore.content import original, why_not_held
from knowngood_mirror.errors import GitError
from knowngood_mirror.repository import Repository


@dataclass
class LaidOut:
    written: list[str] = field(default_factory=list)
    # Why, by path, for each entry of which the record holds no content.
    left_out: dict[str, str] = field(default_factory=dict)
    # What a database that was made again lacks.
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def blank(_placeholder: str) -> str:
    return ""


def lay_out(
    state: State,
    repository: Repository,
    folder: Path,
    *,
    paths: Iterable[str] | None = None,
    secret_for: SecretFor = blank,
    real_path: Callable[[str], str] = str,
) -> LaidOut:
    """Writes `paths`, or all, and replaces nothing. Folders are private, and no link is made or followed."""
    layout = LaidOut()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in sorted(state.entries if paths is None else paths):
        entry = state.entries[path]
        if not is_held(entry):
            layout.left_out[path] = why_not_held(entry)
            continue
        try:
            names = _names(real_path(path))
            data, notes = original(state, repository, path, secret_for)
            _write(_private_folder(folder, names[:-1]) / names[-1], data, entry)
        except (KnowngoodError, GitError) as error:
            layout.problems.append(Problem(path, error.message, error.hint))
        except OSError as error:
            hint = "Name a new folder, on a disk with room."
            layout.problems.append(Problem(path, f"it cannot be written: {error.strerror}", hint))
        except (ValueError, LookupError, TypeError):
            layout.problems.append(Problem(path, "its record is damaged", "Run `knowngood verify`."))
        else:
            layout.written.append(path)
            layout.notes += [f"{path}: {note}" for note in notes]
    return layout


def _names(path: str) -> list[str]:
    names = path.split("/")
    # A folder named .git would bring its config and hooks to life.
    if len(names) < 2 or any(name.lower() in ("", ".", "..", ".git") or "\0" in name for name in names):
        raise KnowngoodError("its path is not one that a source can have", "Do not trust this mirror.")
    return names


def _private_folder(folder: Path, names: list[str]) -> Path:
    for name in names:
        folder /= name
        if folder.is_symlink():
            raise KnowngoodError("a folder on its way is a link", "Name a new or empty folder.")
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _write(target: Path, data: bytes, entry: Entry) -> None:
    # No set-id bit, and nothing for others to write, whatever the record says.
    mode = int(entry.mode or "600", 8) & 0o775
    if os.path.lexists(target):
        if target.is_symlink() or not target.is_file() or target.read_bytes() != data:
            raise KnowngoodError("another file is already there", "Name a new or empty folder.")
        return
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
        os.fchmod(file.fileno(), mode)
    with suppress(OverflowError):
        os.utime(target, (entry.mtime, entry.mtime) if entry.mtime else None)
