"""Tasks that are announced: begun and ended by a person or an agent, or wrapped around one command."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from knowngood.capture.sessions.transcript import read_transcripts
from knowngood.capture.tasks.call import Call
from knowngood.capture.tasks.compact import program
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.task import Opening, Task, open_tasks
from knowngood.config.model import Config
from knowngood.model.checkpoint import Checkpoint, Claims
from knowngood.model.errors import UsageError
from knowngood.model.system.process import Ending, run_process
from knowngood.model.system.process_output import Streams
from knowngood.operations.tasks.publish import publish, starting
from knowngood.store.version import require_known_store

# Set for a wrapped command, so that its own checks and claims reach its task.
TASK_VARIABLE = "KNOWNGOOD_TASK"


def begin(
    config: Config,
    text: str,
    *,
    scope: Sequence[str] = (),
    evidence: Sequence[str] = (),
    folder: Path | None = None,
    owner: tuple[int, str] | None = None,
) -> Task:
    """Opens a task. A task that was begun in the same folder and never ended is closed as interrupted."""
    if not text.strip():
        raise UsageError("the task has no text", 'Say what it is: --task "fix the rounding"')
    opening = Opening(text, "manual", folder or Path.cwd(), list(scope), list(evidence), owner=owner)
    with starting(config, opening, _fresh_name()) as task:
        pass
    for other in open_tasks(task.tasks):
        is_earlier = other.start["time"] < task.start["time"]
        if is_earlier and other.start["trigger"] == "manual" and other.folder == task.folder:
            with other.spool.locked() as ours:
                if ours and not other.has_ended:
                    other.end("interrupted", other.events()[-1]["time"])
                    publish(config, other)
    return task


def current(config: Config, folder: Path | None = None) -> Task:
    """The open task that a call from this folder means."""
    require_known_store(config.store)
    here = (folder or Path.cwd()).resolve()
    tasks = [task for task in open_tasks(Tasks(config.store)) if not task.has_ended][::-1]
    by_hand = [task for task in tasks if task.start["trigger"] == "manual"]
    sessions = [task for task in tasks if task.start["trigger"] == "hook" and task.state == "open"]
    choices = (
        sorted((task for task in by_hand if here.is_relative_to(task.folder)), key=_deepest_first),
        [task for task in tasks if task.spool.folder.name == os.environ.get(TASK_VARIABLE)],
        # A call from an agent's shell follows its own session's last event.
        sorted((task for task in sessions if here.is_relative_to(task.folder)), key=_last_heard_first),
        by_hand if len(by_hand) == 1 else [],
    )
    for found in choices:
        if found:
            return found[0]
    raise UsageError("no task is open in this folder", 'Begin one: knowngood checkpoint begin --task "…"')


def check(
    task: Task,
    command: Sequence[str],
    *,
    timeout: float | None = None,
    streams: Streams = "tee",
    cwd: Path | None = None,
) -> Ending:
    """Runs a command as evidence for the task."""
    with task.spool.running():
        call = _announce(task, command, checked="")
        ending = run_process(command, timeout=timeout, streams=streams, cwd=cwd)
        if task.spool.is_open:
            _report(task, call._replace(checked=task.edits_now()), ending)
    return ending


def end(config: Config, task: Task, claims: Claims, *, interrupted: bool = False) -> Checkpoint:
    """An agent's session or a wrapped command only takes the claims: it ends when its process does."""
    hide = task.tasks.redactor().redact_text
    with task.spool.locked() as ours:
        if not ours:
            raise UsageError("the task has ended already", "See it: knowngood checkpoint show")
        said = {kind: list(map(hide, texts)) for kind, texts in vars(claims).items()}
        if task.start["trigger"] == "manual":
            task.spool.append("claims", **said)
            task.end("interrupted" if interrupted else "ended")
            return publish(config, task)
        read_transcripts(task)
        task.look()
        task.spool.append("claims", **said)
        latest = publish(config, task)
        claiming = (part.checkpoint for part in reversed(task.parts()) if part.checkpoint.claims)
        return next(claiming, latest) if claims else latest


def run(
    load_config: Callable[[], Config],
    command: Sequence[str],
    *,
    text: str | None,
    timeout: float | None,
    on_error: Callable[[Exception], None],
) -> Ending:
    """Runs a command as a task of its own. Whatever goes wrong with the record, the command runs."""
    with ExitStack() as resources:
        task = None
        with _forgiving(on_error):
            config = load_config()
            with starting(config, _job(command, text), _fresh_name()) as opened:
                resources.enter_context(opened.spool.running())
                task, call = opened, _announce(opened, command)
        variables = {TASK_VARIABLE: task.spool.folder.name} if task else {}
        ending = run_process(command, timeout=timeout, variables=variables)
        if task:
            with _forgiving(on_error), task.spool.locked():
                _report(task, call, ending)
                task.end("interrupted" if ending.killed else "ended")
                publish(config, task)
    return ending


def _job(command: Sequence[str], text: str | None) -> Opening:
    name, folder = program(shlex.join(command)), Path.cwd()
    return Opening(text or name, "run", folder, agent=name, job=ascii([text, str(folder), *command]))


def _announce(task: Task, command: Sequence[str], checked: str | None = None) -> Call:
    """Written before it runs, so that a kill leaves it in the record with no outcome."""
    call = Call(id=_fresh_name(), command=shlex.join(command), checked=checked)
    task.spool.append("before", call=call.redacted(task.tasks.redactor()).to_json())
    return call


def _report(task: Task, call: Call, ending: Ending) -> None:
    exit_code = ending.exit_code if ending.status in ("passed", "failed") else None
    call = call._replace(
        status=ending.status, exit_code=exit_code, duration=ending.duration, tail=ending.tail
    )
    task.spool.append("after", call=call.redacted(task.tasks.redactor()).to_json())


@contextmanager
def _forgiving(on_error: Callable[[Exception], None]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        on_error(error)


def _fresh_name() -> str:
    return os.urandom(8).hex()


def _deepest_first(task: Task) -> int:
    return -len(task.folder.parts)


def _last_heard_first(task: Task) -> float:
    return -task.spool.log.stat().st_mtime
