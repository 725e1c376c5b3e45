"""Checks a restore against the snapshot taken after it, so that no difference is left without a word."""

from knowngood.capture.hindsight import without_newly_hidden
from knowngood.model.records import Change, Problem
from knowngood.model.system.files import is_within
from knowngood.operations.restore.choice import WHOLE
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.scope import Scope
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood_filters.pointer import parse_key

_OUR_OWN = "knowngood's own config and key are left alone"


def name_the_rest(reader: Reader, restored: Revision, scope: Scope, result: Plan) -> None:
    left = changes_between(reader, restored, Revision(reader.last.snapshot))
    if left and reader.machine:
        left = without_newly_hidden(left, reader.machine.pending.observation.redactors)
    # A link that led through a planted one was refused, and came right when that one was mended.
    links = {path for path, entry in reader.state(restored).entries.items() if entry.link}
    mended = links - {each.path for each in left} - {each.path for each in reader.history.problems()}
    result.problems = [problem for problem in result.problems if problem.path not in mended]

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
