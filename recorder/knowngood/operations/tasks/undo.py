"""Takes back one task, in its work tree and in the agent's runtime state, and no one else's work."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.details import Details
from knowngood.capture.tasks.edits import FileEdit, by_path
from knowngood.capture.tasks.listing import TreeListing
from knowngood.capture.tasks.spool import Tasks
from knowngood.config.model import Config
from knowngood.model.checkpoint import NO_WORK_TREE, Checkpoint
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.model.state import split_path
from knowngood.model.system.files import with_tilde
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.model import Plan, Request
from knowngood.operations.restore.run import preview, restore
from knowngood.operations.restore.steps import has_side_files
from knowngood.operations.tasks.publish import mark_undone
from knowngood.operations.tasks.undo_files import FilePlan, FileStep, apply_files, plan_files, refusal
from knowngood.queries.tasks.catalog import Catalog

# What a problem with all of the runtime state goes by.
_RUNTIME = "the runtime state"


@dataclass(frozen=True)
class Undo:
    """A plan or, once it is `applied`, what came of one."""

    checkpoint: Checkpoint
    files: FilePlan
    request: Request | None = None
    runtime: Plan = field(default_factory=lambda: Plan(0, ""))
    applied: bool = False
    # Where the work tree's files that were removed or overwritten are kept.
    displaced: Path | None = None

    @property
    def steps(self) -> list[FileStep]:
        """The steps to show, without the folders that only come or go along with their files."""
        paths = [step.path.rstrip("/") for step in self.files.steps if step.write]
        parents = {str(parent) for path in paths for parent in Path(path).parents}
        return [
            step
            for step in self.files.steps
            if step.write or step.action == "revert" or step.path.rstrip("/") not in parents
        ]

    @property
    def has_work(self) -> bool:
        return bool(self.files.steps) or self.runtime.has_work

    @property
    def problems(self) -> list[Problem]:
        runtime = [each for each in self.runtime.problems if each.path not in self.runtime.unread]
        return [*self.files.problems, *runtime]

    @property
    def left_alone(self) -> list[str]:
        """Files that a tool wrote outside the work tree's view."""
        return [each.path for each in self.checkpoint.files if each.kind == "touched"]

    def to_json(self) -> Json:
        return {
            "id": self.checkpoint.id,
            "applied": self.applied,
            "files": [{"path": step.path, "action": step.action} for step in self.steps],
            "left_alone": self.left_alone,
            "changes": [change.to_json() for change in self.runtime.changes],
            "kept": [kept.to_json() for kept in self.runtime.kept],
            "problems": [problem.to_json() for problem in self.problems],
            "displaced": self.displaced and with_tilde(self.displaced),
        }


def plan_undo(config: Config, catalog: Catalog, task: Checkpoint) -> Undo:
    """Plans the undo of a task.

    Of a task that was undone before, only what could not be taken back then is tried again.
    """

    def is_due(path: str) -> bool:
        return task.undone is None or path in task.not_undone

    details = catalog.details(task.id)
    chains = by_path(details.edits) if details else {}
    files = plan_files(
        task, {path: chain for path, chain in chains.items() if is_due(path)}, Tasks(config.store)
    )
    edited = [each.path for each in task.files if each.kind != "touched"]
    files.problems += [refusal(task, path, "expired") for path in edited if not details and is_due(path)]
    hint = "Look for them with git status."
    files.problems += [
        Problem(task.folder, f"some edits may not be known: {why}", hint)
        for why in task.unseen
        if why != NO_WORK_TREE
    ]
    undo = Undo(task, files)
    is_runtime_due = task.undone is None or set(task.not_undone) - {*chains, *edited, task.folder}
    if is_runtime_due and (spans := own_spans(task, catalog)):
        changed = {change.path for span in spans for _, change in catalog.history.index.changes(*span)}
        without = _in_work_tree(config, changed, files.top, details, chains)
        request = Request(str(spans[0][0]), memory=True, spans=spans, without=without)
        with refusing(_RUNTIME, undo.runtime.problems):
            undo = replace(undo, request=request, runtime=preview(config, request))
    return undo


def apply_undo(config: Config, plan: Undo) -> Undo:
    """Carries out the plan. If it is killed, the next plan passes over what is back as it was."""
    files, displaced = apply_files(plan.files, Tasks(config.store))
    result = replace(plan, files=files, displaced=displaced, applied=True)
    if plan.request and plan.runtime.has_work:
        result = replace(result, runtime=Plan(0, ""))
        with refusing(_RUNTIME, result.runtime.problems):
            result = replace(result, runtime=restore(config, plan.request))
    task, left = plan.checkpoint, sorted({problem.path for problem in result.problems})
    is_back_already = not left and bool(task.runtime or len(task.files) > len(plan.left_alone))
    if result.has_work or (is_back_already and task.standing != "undone"):
        result = replace(result, checkpoint=mark_undone(config, task, left))
    return result


def own_spans(task: Checkpoint, catalog: Catalog) -> tuple[tuple[int, int], ...]:
    """The pairs of snapshots around its runtime changes, less those of tasks that ran meanwhile."""
    own = _snapshots_of(task)
    for other in catalog.begun_during(task) if own else ():
        # One in the same folder is a step of this one, unless both are agents' sessions.
        is_apart = other.folder != task.folder or other.trigger == task.trigger == "hook"
        if is_apart and other.updated <= task.updated:
            own -= _snapshots_of(other)
    firsts, lasts = (sorted(each for each in own if each + step not in own) for step in (-1, 1))
    return tuple((first - 1, last) for first, last in zip(firsts, lasts, strict=True))


def _in_work_tree(
    config: Config, paths: set[str], top: Path, details: Details | None, chains: dict[str, list[FileEdit]]
) -> frozenset[str]:
    """Those runtime files that the work tree's record speaks for, as it alone knows what was only pulled."""
    left = details and details.left and TreeListing.load(Copies(Tasks(config.store)), details.left.listing)
    if not left:
        return frozenset()
    sources, covered = {source.name: source.path for source in config.sources}, set()
    for path in paths:
        name, inner = split_path(path)
        if (source := sources.get(name)) is None:
            continue
        file = source if source.is_file() else source / inner
        file = file.parent.resolve() / file.name
        if file.is_relative_to(top) and not has_side_files(file):
            relative = str(file.relative_to(top))
            is_ignored = relative in left.files and left.files[relative].is_ignored
            is_kept = not any(edit.obstacle for edit in chains.get(relative, ()))
            if is_kept and not left.is_blind_to(relative) and (relative in chains or not is_ignored):
                covered.add(path)
    return frozenset(covered)


def _snapshots_of(task: Checkpoint) -> set[int]:
    if not task.runtime or task.snapshot_before is None or task.snapshot_after is None:
        return set()
    turns = task.turns or [[task.snapshot_before, task.snapshot_after]]
    return {number for before, after in turns for number in range(before + 1, after + 1)}
