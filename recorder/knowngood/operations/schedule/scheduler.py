"""What the system's schedulers have in common, and how their programs are called."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from knowngood.model.errors import KnowngoodError
from knowngood.model.system.files import with_tilde, write_atomically
from knowngood.operations.schedule.job import Job

# The text of a timer, by the file that holds it.
Texts = dict[str, str]

OTHER_SCHEDULER = "Or choose another scheduler with --with, or keep `knowngood watch` running."
_PATIENCE = 30


@dataclass(frozen=True)
class Caveat:
    """Why a timer may not run as its owner expects."""

    message: str
    hint: str


class Scheduler(Protocol):
    name: str

    def render(self, job: Job) -> Texts: ...

    def read(self, name: str) -> Texts:
        """What is installed for the job of that name."""

    def is_active(self, name: str) -> bool: ...

    def warnings(self, job: Job) -> Iterable[Caveat]: ...

    def install(self, job: Job) -> None: ...

    def remove(self, name: str) -> None: ...


def ask(*command: str, feed: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """A program that is missing or hangs has failed like any other."""
    environment = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(command, input=feed, capture_output=True, timeout=_PATIENCE, env=environment)
    except OSError as error:
        why = "it is not installed" if isinstance(error, FileNotFoundError) else str(error.strerror)
    except subprocess.TimeoutExpired:
        why = f"it did not answer within {_PATIENCE} s"
    return subprocess.CompletedProcess(command, 127, b"", why.encode())


def succeeds(*command: str) -> bool:
    return ask(*command).returncode == 0


def require(done: "subprocess.CompletedProcess[bytes]", hint: str) -> None:
    if done.returncode:
        why = " ".join(done.stderr.decode(errors="replace").split()) or f"exit {done.returncode}"
        raise KnowngoodError(f"`{shlex.join(done.args)}` failed: {why}", f"{hint} {OTHER_SCHEDULER}")


def read_files(paths: Iterable[Path]) -> Texts:
    return {str(path): path.read_text("utf-8", "replace") for path in paths if os.path.isfile(path)}


@contextmanager
def files_on_trial(texts: Texts) -> Iterator[None]:
    """Writes the files, and puts back what was there if the block fails."""
    before = read_files(map(Path, texts))
    write_files(texts)
    try:
        yield
    except KnowngoodError:
        write_files({path: before.get(path) for path in texts})
        raise


def write_files(texts: Mapping[str, str | None]) -> None:
    """None deletes."""
    for name, text in texts.items():
        path = Path(name)
        try:
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, text.encode(), 0o644)
        except OSError as error:
            raise KnowngoodError(
                f"cannot write {with_tilde(path)}: {error.strerror}",
                f"Run this as a user who may (root, for a system timer). {OTHER_SCHEDULER}",
            ) from None
