"""The public Python API. It neither prints nor exits, and what it raises on purpose is a KnowngoodError."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from knowngood.capture.tasks.owner import this_process
from knowngood.capture.tasks.task import Task
from knowngood.config.load import load_config
from knowngood.config.locations import config_path
from knowngood.model.checkpoint import Checkpoint, Claims
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.records import Change, Receipt
from knowngood.model.system.worker import in_worker
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.take_snapshot import take_snapshot
from knowngood.operations.tasks import manual
from knowngood.queries.period import diff_between
from knowngood.queries.reader import open_reader
from knowngood.queries.revisions import resolve, resolve_start
from knowngood.queries.status import Status, read_status

_Path = str | os.PathLike[str]
_Texts = str | Sequence[str]


@dataclass(frozen=True)
class Diff:
    """What differs, riskiest first, and the receipts for what was skipped on the way."""

    changes: list[Change]
    receipts: list[Receipt]


@dataclass(frozen=True)
class CheckResult:
    """How a check ended. It is true if it passed."""

    status: Literal["passed", "failed", "timed_out", "could_not_run"]
    exit_code: int
    # The end of what it wrote, redacted.
    output: str

    def __bool__(self) -> bool:
        return self.status == "passed"


def snapshot(
    *, reason: str | None = None, trigger: str = "api", config: _Path | None = None
) -> SnapshotResult:
    """Records what changed and delivers it. A path or mirror in trouble is in the result, and not raised."""
    return in_worker(_snapshot, _file(config), Cause(trigger, reason))


def status(*, config: _Path | None = None) -> Status:
    """The live state against the last known-good point. It records nothing."""
    return in_worker(_status, _file(config))


def diff(start: str | int = "good", end: str | int = "live", *, config: _Path | None = None) -> Diff:
    """What differs between two REVs. It records nothing."""
    return in_worker(_diff, _file(config), str(start), str(end))


class OpenCheckpoint:
    """A task that is being recorded. Get one from `checkpoint`."""

    def __init__(self, config: Path, task: Task, folder: Path) -> None:
        self._config, self._task, self._folder = config, task, folder
        self._claims = Claims()
        self._record: Checkpoint | None = None

    @property
    def record(self) -> Checkpoint:
        """What was recorded, once the `with` block has ended."""
        if self._record is None:
            raise UsageError("the task has no record yet", "Read `record` after the `with` block.")
        return self._record

    def check(self, command: Sequence[_Path], *, timeout: float | None = None) -> CheckResult:
        """Runs a command in the task's folder, as evidence. One that fails raises nothing."""
        self._require_open()
        if isinstance(command, str | os.PathLike) or not command:
            raise UsageError("a check is a list of words", 'For example: check(["pytest", "-q"])')
        return in_worker(_check, self._task, [os.fspath(each) for each in command], timeout, self._folder)

    def claim(
        self,
        *,
        done: _Texts = (),
        proposed: _Texts = (),
        decisions: _Texts = (),
        open: _Texts = (),
        needs: _Texts = (),
        next: _Texts = (),
    ) -> None:
        """Adds to what the agent says of its work. It is kept apart from the evidence."""
        self._require_open()
        said = Claims(*map(_listed, (done, proposed, decisions, open, needs, next)))
        self._claims = replace(
            said, **{kind: [*texts, *getattr(said, kind)] for kind, texts in vars(self._claims).items()}
        )

    def _require_open(self) -> None:
        if self._record or not self._task.spool.is_open:
            raise UsageError("the task has ended already", "Call this inside the `with` block.")

    def _end(self, *, interrupted: bool) -> None:
        self._record = in_worker(_end, self._config, self._task, self._claims, interrupted)


@contextmanager
def checkpoint(
    task: str,
    *,
    scope: _Texts = (),
    evidence: _Texts = (),
    folder: _Path | None = None,
    config: _Path | None = None,
) -> Iterator[OpenCheckpoint]:
    """Records the block as one task. If it raises, the task ends as interrupted and the error goes on."""
    file, where = _file(config), Path(folder or ".").expanduser().resolve()
    if not where.is_dir():
        raise UsageError("the task's folder does not exist", "Make it first, or leave out `folder`.")
    begun = in_worker(_begin, file, task, _listed(scope), _listed(evidence), where, this_process())
    opened = OpenCheckpoint(file, begun, where)
    try:
        yield opened
    except BaseException:
        # The caller's own error matters more than a failure to record it.
        with suppress(KnowngoodError):
            opened._end(interrupted=True)
        raise
    opened._end(interrupted=False)


def _file(config: _Path | None) -> Path:
    return config_path(None if config is None else os.fspath(config)).absolute()


def _listed(texts: _Texts) -> list[str]:
    return [text for text in ([texts] if isinstance(texts, str) else texts) if text.strip()]


# All that reads a source or a work tree runs in a worker.


def _snapshot(config: Path, cause: Cause) -> SnapshotResult:
    return take_snapshot(load_config(config), cause).in_full()


def _status(config: Path) -> Status:
    with open_reader(load_config(config)) as reader:
        return read_status(reader)


def _diff(config: Path, start: str, end: str) -> Diff:
    with open_reader(load_config(config)) as reader:
        return Diff(*diff_between(reader, resolve_start(reader, start), resolve(reader, end)))


def _begin(
    config: Path,
    text: str,
    scope: list[str],
    evidence: list[str],
    folder: Path,
    owner: tuple[int, str] | None,
) -> Task:
    return manual.begin(load_config(config), text, scope=scope, evidence=evidence, folder=folder, owner=owner)


def _check(task: Task, command: list[str], timeout: float | None, folder: Path) -> CheckResult:
    ending = manual.check(task, command, timeout=timeout, streams="capture", cwd=folder)
    return CheckResult(ending.status, ending.exit_code, task.tasks.redactor().redact_text(ending.tail))


def _end(config: Path, task: Task, claims: Claims, interrupted: bool) -> Checkpoint:
    return manual.end(load_config(config), task, claims, interrupted=interrupted)
