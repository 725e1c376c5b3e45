"""A restore from end to end: snapshot → plan → write → snapshot → name what still differs."""

from contextlib import suppress
from functools import partial

from knowngood.config.model import Config
from knowngood.model.address import Address
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.records import Snapshot
from knowngood.operations.restore.apply import apply_repairs
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.live import Live, look_at
from knowngood.operations.restore.model import Plan, Request
from knowngood.operations.restore.outcome import name_the_rest, preview_unseen, remove_emptied_folders
from knowngood.operations.restore.planner import Planner, target_of
from knowngood.operations.restore.scope import Scope, parse_scope, was_just_restored
from knowngood.operations.restore.snapshots import snapshot_after, snapshot_before, stopped_restoring_last
from knowngood.operations.restore.steps import changed_since_plan
from knowngood.operations.restore.undo_log import UndoLog, copy_for, last_log
from knowngood.operations.restore.unrecorded import UNSEEN
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import resolve
from knowngood.store.store import Store, reading, writing


def preview(config: Config, request: Request) -> Plan:
    """Plans a restore.

    It takes no lock and records nothing, so the user can think about it for as long as they like.
    """
    with reading(config) as store:
        return preview_in(config, store, request)


def preview_in(config: Config, store: Store, request: Request) -> Plan:
    snapshot, log = _begin(config, store, request, request.rev)
    live = _look(config, store, log)
    planner = Planner(live, snapshot, request, _scope(request, snapshot, live), log.gone)
    plan = planner.plan()
    if not request.spans:
        preview_unseen(plan, planner.recorded, planner.targets)
    return plan


def restore(config: Config, request: Request, agreed: Plan | None = None) -> Plan:
    with writing(config) as store:
        return restore_in(config, store, request, agreed)


def restore_in(config: Config, store: Store, request: Request, agreed: Plan | None = None) -> Plan:
    """The plan is made afresh under the lock. With `agreed`, a path that differs from that one is refused."""
    snapshot, log = _begin(config, store, request, str(agreed.snapshot) if agreed else request.rev)
    result = Plan(snapshot.snapshot, snapshot.time, is_reject=request.is_reject)
    log.repair_databases()
    if request.target:
        # It was worked out from the last snapshot, so what has changed since must be refused.
        result.before = Reader(store.history).last.snapshot
    else:
        snapshot_before(config, store, result, request.rev)
    live = _look(config, store, log)
    scope = _scope(request, snapshot, live)
    _apply(Planner(live, snapshot, request, scope, log.gone), _stale(live), agreed, log, result)

    # What lies behind a link or a reference can be seen only now that this is back.
    unseen = [repair for repair in result.repairs if UNSEEN in repair.kept and not request.spans]
    result.repairs = [repair for repair in result.repairs if repair not in unseen]
    linked = (repair for repair in result.repairs if repair.relinks)
    if behind := tuple(Address(repair.path) for repair in (*linked, *unseen)):
        again = _look(config, store, log)
        again.secrets.update(live.secrets)
        _apply(Planner(again, snapshot, request, Scope(behind), log.gone), set(), None, log, result)
    log.finish()
    snapshot_after(config, store, result)
    if not request.spans:
        reader = Reader.on_machine(config, store)
        name_the_rest(reader, target_of(reader, snapshot, request), scope, result)
    return result


def snapshot_named(reader: Reader, rev: str) -> Snapshot:
    snapshot = None if rev == "live" else reader.history.index.numbered(resolve(reader, rev).number)
    if snapshot is None:
        raise UsageError("the live state is there already", "Name a snapshot, such as good or last.")
    return snapshot


def _begin(config: Config, store: Store, request: Request, rev: str) -> tuple[Snapshot, UndoLog]:
    """A restore that was killed is carried on, so that one undo takes back both runs."""
    killed = None
    with suppress(KnowngoodError):
        killed = log if (log := last_log(config, store.key)) and log.unfinished else None
    # Its own first snapshot has become `last` since.
    if killed and killed.rev == rev == "last":
        rev = str(killed.snapshot)
    elif rev == "last" and (number := stopped_restoring_last(Reader.on_machine(config, store))):
        rev = str(number)
    snapshot = snapshot_named(Reader(store.history), rev)
    if killed and killed.snapshot == snapshot.snapshot:
        return snapshot, killed
    return snapshot, UndoLog(store.key, snapshot.snapshot, "last" if request.rev == "last" else rev)


def _scope(request: Request, snapshot: Snapshot, live: Live) -> Scope:
    recorded = live.reader.history.state(snapshot.snapshot)
    touched = live.reader.touched(Revision(snapshot.snapshot), live.reader.live) if request.addresses else ()
    done = partial(was_just_restored, live.reader)
    return parse_scope(request.addresses, recorded, live.state, done=done, touched=touched)


def _look(config: Config, store: Store, log: UndoLog) -> Live:
    live = look_at(config, store, map(copy_for, log.record_files()))
    log.gone = sorted({*log.gone, *live.gone})
    return live


def _stale(live: Live) -> set[str]:
    """The paths that have changed again since the snapshot just taken, which so does not hold them."""
    return {change.path for change in live.reader.unrecorded.changes}


def _apply(planner: Planner, stale: set[str], agreed: Plan | None, log: UndoLog, result: Plan) -> None:
    plan = planner.plan()
    result.tag = plan.tag
    result.problems += plan.problems
    result.notes += plan.notes
    shown = {
        repair.path: repair.basis for repair in (agreed or plan).repairs if repair.changes or repair.steps
    }
    as_agreed = []
    for repair in plan.repairs:
        with refusing(repair.path, result.problems):
            if repair.steps and (repair.path in stale or shown.get(repair.path) != repair.basis):
                raise changed_since_plan()
            as_agreed.append(repair)
    apply_repairs(as_agreed, log, result)
    remove_emptied_folders(result.repairs, planner.recorded)
