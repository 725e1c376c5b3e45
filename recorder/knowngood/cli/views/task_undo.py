"""A task's diff, and its undo."""

from collections.abc import Sequence

from knowngood.cli.views.changes import change_table, changes_in_full
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model.checkpoint import NO_WORK_TREE, Checkpoint
from knowngood.model.records import Change
from knowngood.model.system.files import with_tilde
from knowngood.model.values import masked
from knowngood.operations.tasks.undo import Undo
from knowngood.queries.tasks.diff import FileDiff
from knowngood.queries.tasks.summary import without_edits

_STYLES = {"+": "green", "-": "red", "@": "dim"}


def diff_view(task: Checkpoint, files: Sequence[FileDiff], changes: Sequence[Change]) -> Lines:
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
