"""Completes the result of a restore: names each difference that is left, and tidies up after removals."""

import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath

from knowngood.capture.hindsight import without_newly_hidden
from knowngood.model.address import Address
from knowngood.model.records import Change, Problem
from knowngood.model.state import State
from knowngood.model.system.files import is_within, way_to
from knowngood.operations.restore.choice import WHOLE
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.scope import Scope
from knowngood.operations.restore.steps import Put
from knowngood.operations.restore.targets import Targets
from knowngood.operations.restore.unrecorded import UNSEEN
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.groups import grouped
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import is_unloaded

_OUR_OWN = "knowngood's own config and key are left alone"
_NOT_LOADED = "the file is there, but nothing leads the agent to it"


def name_the_rest(reader: Reader, restored: Revision, scope: Scope, result: Plan) -> None:
    left = changes_between(reader, restored, Revision(reader.last.snapshot))
    if left and reader.machine:
        left = without_newly_hidden(left, reader.machine.pending.observation.redactors)
    # A link that led through a planted one was refused, and came right when that one was fixed.
    links = {path for path, entry in reader.state(restored).entries.items() if entry.link}
    fixed = links - {each.path for each in left} - {each.path for each in reader.history.problems()}
    result.problems = [problem for problem in result.problems if problem.path not in fixed]

    reverted = {(change.path, change.key, change.aspect) for change in result.changes}
    # The next item takes the index of one that was removed or put back.
    shifted = {(each.path, each.key) for each in result.changes if each.kind != "changed"}
    left = [
        change
        for change in left
        if scope.covers(change)
        and (WHOLE in scope.keys(change.path) or (change.path, change.key) not in shifted)
    ]
    for change in _unnamed(left, result):
        if (change.path, change.key, change.aspect) in reverted and WHOLE in scope.keys(change.path):
            hint = "If the agent wrote it again, stop the agent and run this again."
            result.problems.append(Problem(change.path, f"{change.key or 'it'} still differs", hint))
        else:
            why = _OUR_OWN if change.aspect in ("rules", "key") else f"it still differs: {change.why}"
            why = _NOT_LOADED if is_unloaded(change) else why
            result.repairs.append(Repair(change.path))
            result.repairs[-1].keep(change.key, why)


def _unnamed(changes: list[Change], result: Plan) -> list[Change]:
    kept = {(each.path, parse_key(each.key)) for each in result.kept}
    above = {(path, key[:depth]) for path, key in kept for depth in range(len(key))}

    def is_named(change: Change) -> bool:
        key = parse_key(change.key)
        return (
            (change.path, key) in above
            or any((change.path, key[:depth]) in kept for depth in range(len(key) + 1))
            or any(is_within(change.path, problem.path) for problem in result.problems)
        )

    return [change for change in changes if not is_named(change)]


def remove_emptied_folders(repairs: list[Repair], recorded: State) -> None:
    """Removes the folders of a skill or plugin that hold nothing now, and that the snapshot did not have.

    Any other empty folder stays: no snapshot says whether it was there, and the agent may expect it.
    """
    removals = [
        (repair, step)
        for repair in repairs
        for step in repair.steps
        if repair.changes and isinstance(step, Put) and step.node is None
    ]
    held = {folder for path in recorded.entries for folder in way_to(path)} if removals else set()
    for repair, step in removals:
        group = grouped(repair.changes)[0]
        if group.kind in ("skill", "plugin"):
            for name, folder in zip(PurePosixPath(repair.path).parents, step.target.parents, strict=False):
                if is_within(str(name), group.folder) and name.name == folder.name and str(name) not in held:
                    with suppress(OSError):
                        folder.rmdir()


def preview_unseen(plan: Plan, recorded: State, targets: Targets) -> None:
    """Says in a preview what the restore will do with the files that nothing loads at present.

    It looks at them once their references are back, which a preview cannot do.
    """
    returning = {repair.path for repair in plan.repairs if repair.steps}
    unseen = [repair for repair in plan.repairs if UNSEEN in repair.kept]
    loaders = {each.path: Address.parse(recorded.entries[each.path].loaded_by or "").path for each in unseen}
    while more := {path for path, loader in loaders.items() if loader in returning} - returning:
        returning |= more
    for repair in (each for each in unseen if each.path in returning):
        plan.repairs.remove(repair)
        if not _is_as_recorded(targets.place(repair.path), recorded, repair.path):
            plan.notes.append(f"{repair.path} is loaded again by this, and goes back too if it has changed.")


def _is_as_recorded(file: Path, recorded: State, path: str) -> bool:
    data, mode = recorded.read(path) or b"", int(recorded.entries[path].mode or "0", 8)
    with suppress(OSError):
        status = file.lstat()
        return (status.st_mode, status.st_size) == (
            stat.S_IFREG | mode,
            len(data),
        ) and file.read_bytes() == data
    return False
