"""Tasks. A tiny one is one line; the view grows with failures, permissions and runtime changes."""

import math
from collections.abc import Iterator, Sequence

from rich.text import Text

from knowngood.cli.views.changes import change_table, changes_in_full
from knowngood.cli.views.log import only_the_newest
from knowngood.cli.views.phrases import ago, local_time
from knowngood.cli.views.terminal import Lines, cells, ending, fitted, line, screen_width
from knowngood.model import words
from knowngood.model.checkpoint import NO_WORK_TREE, Checkpoint, Command, Permission
from knowngood.model.records import Change
from knowngood.model.system.files import with_tilde
from knowngood.model.words import masked
from knowngood.operations.tasks.undo import Undo
from knowngood.queries.tasks.catalog import summary, without_edits
from knowngood.queries.tasks.diff import FileDiff
from knowngood.queries.tasks.resume import Resumption

_WIDTH = 64
_ROWS = 4
_HEIGHT = 23
_LABEL = 9
_STATUS_STYLES = {"passed": "green", "denied": "yellow", "unknown": "yellow", "allowed": ""}
_CLAIMS = {
    "done": "done",
    "proposed": "proposed",
    "decisions": "decided",
    "open": "open",
    "needs": "needs",
    "next": "next",
}

SectionRow = Sequence[str | tuple[str, str]]
_STYLES = {"+": "green", "-": "red", "@": "dim"}


def checkpoint_view(task: Checkpoint) -> Iterator[Text]:
    if _is_tiny(task):
        yield _tiny(task)
        return
    # The sections grow shorter together until all of them fit. Long lines wrap only if there is room.
    choices, width = ([*_whole(task, rows)] for rows in range(_ROWS, 0, -1)), screen_width()
    shown = next((each for each in choices if len(each) <= _HEIGHT), None) or [*_whole(task, 0)]
    may_wrap = sum(math.ceil(each.cell_len / width) for each in shown) <= _HEIGHT
    yield from shown if may_wrap else (fitted(each, width) for each in shown)


def _whole(task: Checkpoint, rows: int) -> Iterator[Text]:
    """All lines of a task, with at most `rows` rows in a section. With 0, each section has one line."""
    agreed = [*(["scope: ", each] for each in task.scope), *(["evidence: ", each] for each in task.evidence)]
    commits = [[f"{each.id[:8]} ", each.subject] for each in task.commits]
    ran = [_command(each) for each in _most_relevant(task.commands, max(rows, 1))]
    asked = [_permission(each) for each in sorted(task.permissions, key=_allowed_last)]
    runtime: list[SectionRow] = [
        [(f"{each.risk} ", "red" if each.risk == "high" else ""), f"{each.path}: {each.why}"]
        for each in task.runtime
    ]
    yield _heading(task)
    yield from _section("Agreed", agreed, rows=rows)
    yield from _section("Files", [[f"{each.kind} ", each.path] for each in task.files], rows=rows)
    yield from _section("Unseen", [[(f"edits not known: {why}", "yellow")] for why in task.unseen], rows=rows)
    yield from _section("Commits", commits, rows=rows)
    yield from _section("Ran", ran, rows=max(rows, 1), more=len(task.commands))
    yield from _section("Asked", asked, rows=rows)
    yield from _section("Runtime", runtime, rows=rows)
    yield from _section("Used", _used(task), rows=max(rows, 1))
    yield from _claims(task, rows)
    yield from _section("Left", [["not undone: ", path] for path in task.not_undone], rows=rows)
    yield from _section("Undo", [[each] for each in _ways_back(task)])


def list_view(tasks: list[Checkpoint], *, has_more: bool) -> Iterator[Text]:
    for task in tasks:
        when = local_time(task.started)
        yield line((task.short_id, "bold"), f"  {when}  {words.brief(task.task, 40)}: {summary(task)}")
    if has_more:
        yield from only_the_newest(len(tasks))
    if not tasks:
        yield line("No task is recorded yet. Wrap one: knowngood run -- CMD")


def begun_view(task: Checkpoint) -> Iterator[Text]:
    yield line("Task ", (task.short_id, "bold"), f" has begun in {task.folder}.")
    yield line("Run its checks with `knowngood checkpoint check -- CMD`, then `knowngood checkpoint end`.")


def resume_view(result: Resumption) -> Iterator[Text]:
    task = result.checkpoint
    yield _heading(task)
    yield from _section("Left", [[summary(task)]])
    if task.state == "open":
        yield from _section("No end", [["it was interrupted, or is still going on"]])
    yield from _section("Moved", [[(f"{each.kind} ", "yellow"), each.path] for each in result.moved], rows=12)
    stale = [[("stale ", "yellow"), *_command(each)] for each in result.stale]
    yield from _section(
        "Checks", [*stale, *(_command(each) for each in task.checks if each not in result.stale)]
    )
    if task.head_after and result.head != task.head_after:
        yield from _section("HEAD", [[f"was {task.head_after[:8]}, is {(result.head or 'gone')[:8]}"]])
    if result.snapshots_since:
        since = task.snapshot_after or task.snapshot_before
        yield from _section(
            "Runtime", [[f"{words.plural(result.snapshots_since, 'snapshot')} since: knowngood diff {since}"]]
        )
    yield from _claims(task)
    if not result.moved:
        yield line("The files are as the task left them.")


def _is_tiny(task: Checkpoint) -> bool:
    more = task.permissions or task.runtime or task.claims or task.commits or task.scope or task.evidence
    went_well = task.standing == "ended" and all(
        each.status == "passed" and not each.stale for each in task.commands
    )
    is_whole = not (task.unseen and task.files)
    return went_well and is_whole and not more and len(task.files) <= 1 and len(task.commands) <= 1


def _tiny(task: Checkpoint) -> Text:
    facts = [f"{each.kind} {each.path}" for each in task.files] or [without_edits(task)]
    facts += [f"passed {words.brief(each.command, 30)}" for each in task.commands]
    facts += [f"{task.usage.output:,} output tokens"] if task.usage else []
    facts += ["activity, so no commit"] if task.activity else []
    facts += [f"undo: {each}" for each in _ways_back(task)]
    return line((task.short_id, "bold"), f" {words.brief(task.task, 40)}: ", "; ".join(facts))


def _heading(task: Checkpoint) -> Text:
    state = "open, last heard of" if task.standing == "open" else task.standing
    place, when = f" in {ending(task.folder, 24)}, ", f" {ago(task.undone or task.updated)}"
    return line(
        (f"{task.short_id} {words.brief(task.task, _room(place, state, when))}", "bold"),
        place,
        (state, "red" if task.state == "interrupted" else ""),
        when,
    )


def _section(
    label: str, all_rows: Sequence[SectionRow], *, rows: int = _ROWS, more: int = 0
) -> Iterator[Text]:
    """A labelled section. `more` is how many there are in all, where `all_rows` is a choice already."""
    shown = list(all_rows if len(all_rows) <= rows + 1 else all_rows[:rows])
    if (left_out := max(more, len(all_rows)) - len(shown)) > 0:
        count = f"and {left_out} more" if shown else left_out
        shown.append([(f"{count}, in --json", "dim")])
    for index, row in enumerate(shown):
        yield line((f"{'' if index else label:{_LABEL}}", "dim"), *row)


def _most_relevant(commands: list[Command], rows: int) -> list[Command]:
    """The commands to show, in the order they ran: checks first, then the latest that did not pass."""
    ranked = sorted(
        enumerate(commands), key=lambda each: (each[1].check, each[1].status != "passed", each[0])
    )
    return commands if len(commands) <= rows + 1 else [command for _, command in sorted(ranked[-rows:])]


def _command(command: Command) -> SectionRow:
    notes = ["check"] if command.check else []
    notes += ["before the last edit"] if command.stale else []
    notes += [f"exit {command.exit_code}"] if command.exit_code else []
    notes += [words.duration(command.duration)] if command.duration and command.duration >= 1 else []
    last_words = f": {words.brief(command.tail.splitlines()[-1], 60)}" if command.tail else ""
    status, noted = command.status.replace("_", " "), f" ({', '.join(notes)})" if notes else ""
    return [
        (status, _STATUS_STYLES.get(command.status, "red")),
        f" {words.brief(command.command, _room(status, noted))}",
        (noted + last_words, "dim"),
    ]


def _room(*beside: str) -> int:
    """What is left of a row, so that a long text cannot push the facts after it off the screen."""
    return max(screen_width() - _LABEL - 1 - sum(map(cells, beside)), 12)


def _permission(permission: Permission) -> SectionRow:
    subject = permission.command or permission.path or permission.domain
    asked = f"{permission.tool}: {subject}" if subject else permission.tool
    by = "" if permission.outcome == "unknown" else f" (by {permission.by})"
    return [
        (permission.outcome, _STATUS_STYLES[permission.outcome]),
        f" {words.brief(asked, _room(permission.outcome, by))}",
        (by, "dim"),
    ]


def _allowed_last(permission: Permission) -> bool:
    return permission.outcome == "allowed"


def _used(task: Checkpoint) -> list[SectionRow]:
    tools = words.brief(", ".join(f"{name} ×{count}" for name, count in task.tools.items()), _WIDTH)
    rows: list[SectionRow] = (
        [[tools, f" (mode {', '.join(task.modes)})" if task.modes else ""]] if task.tools else []
    )
    for model, counts in task.usage.by_model.items():
        rows.append(
            [f"{model}: ", ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())]
        )
    return rows


def _claims(task: Checkpoint, rows: int = _ROWS) -> Iterator[Text]:
    said = [
        [f"{label}: ", words.brief("; ".join(texts), 200)]
        for kind, label in _CLAIMS.items()
        if (texts := getattr(task.claims, kind))
    ]
    yield from _section("Claims", said, rows=len(_CLAIMS))
    yield from _section(
        "Flagged", [[(words.brief(flag, 120), "red")] for flag in task.flags], rows=max(rows, 1)
    )


def _ways_back(task: Checkpoint) -> Iterator[str]:
    if task.standing != "undone" and (task.runtime or any(each.kind != "touched" for each in task.files)):
        yield f"knowngood checkpoint undo {task.short_id}"


def task_diff_view(task: Checkpoint, files: Sequence[FileDiff], changes: Sequence[Change]) -> Lines:
    for file in files:
        yield line((f"{file.kind} {file.path}", "bold"), (f"  {file.note}" if file.note else "", "dim"))
        for row in file.patch.split("\n")[:-1]:
            yield line((masked(row.removesuffix("\r")).expandtabs(4), _STYLES.get(row[0], "")))
    yield from (line(("Edits may be missing", "yellow"), f": {why}") for why in task.unseen)
    yield from changes_in_full(changes)
    if not (files or changes or task.unseen):
        yield line(f"Task {task.short_id}: {without_edits(task)}.")


def undo_view(undo: Undo) -> Lines:
    task = undo.checkpoint
    if not undo.has_work:
        left = "that can be undone" if undo.problems else "left to undo"
        yield line(f"Task {task.short_id} has no edits {left}.")
    elif undo.applied:
        yield line(f"Task {task.short_id} is {task.standing}:")
    else:
        yield line(f"To undo task {task.short_id}:")
    yield from (line(f"  {step.action} {step.path}") for step in undo.steps)
    yield from change_table(undo.runtime.changes, screen_width(), indent="  ")
    yield from (line(f"  left alone, as git does not see it: {path}") for path in undo.left_alone)
    yield from (line(f"  kept {masked(each.address)}: {masked(each.why)}") for each in undo.runtime.kept)
    for problem in undo.problems:
        yield line(("Not undone", "bold red"), f" {problem.path}: {masked(problem.error)}")
        yield line("  ", (problem.hint, "dim"))
    if NO_WORK_TREE in task.unseen:
        yield line((f"Edits to other files are not known, as {NO_WORK_TREE}.", "yellow"))
    if undo.steps and task.commits:
        yield line("Its commits stay. The undo shows as edits in the work tree.")
    if undo.steps and task.state != "ended":
        yield line(
            ("The task never ended, so edits that others made after it may count as its own.", "yellow")
        )
    if undo.displaced:
        yield line(
            (f"What was removed or overwritten is kept for a week in {with_tilde(undo.displaced)}", "dim")
        )
