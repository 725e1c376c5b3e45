"""Accepts or rejects open changes. When none is left, that is a known-good point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from knowngood.capture.observe import general_redactor
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.clock import timestamp
from knowngood.model.decision import Decision, Verdict
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Mark, MirrorState, Problem
from knowngood.model.state import State
from knowngood.operations.alerts.messages import queue_notifications
from knowngood.operations.alerts.outbox import send_notifications
from knowngood.operations.restore.endpoints import find_moves
from knowngood.operations.restore.model import Plan, Request
from knowngood.operations.restore.run import preview_in, restore_in
from knowngood.operations.snapshot.commit import Cause, commit_records
from knowngood.operations.snapshot.marks import new_mark
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.next_steps import can_be_restored
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import with_late_arrivals
from knowngood.queries.review.choosing import Chosen, OpenChanges
from knowngood.queries.review.partial import taken_back
from knowngood.store import journal_keys
from knowngood.store.deliver import deliver_all
from knowngood.store.marks import last_approved, sync_mark_tags
from knowngood.store.store import Store, reading, writing

# Picks from what is open. It is asked again under the store's lock, so it must go by ids or addresses.
Chooser = Callable[[OpenChanges], Chosen]

# Of the acceptances that a known-good point has taken in, so many stay listed. The history has the rest.
_SETTLED_KEPT = 200


@dataclass(frozen=True)
class Reviewer:
    name: str
    why: str = ""


@dataclass
class Review:
    """What came of one `accept` or `reject`."""

    decisions: list[Decision]
    notes: list[str]
    # What is still open.
    left: list[Change]
    # The known-good point that this made.
    mark: Mark | None = None
    restore: Plan | None = None
    problems: list[Problem] = field(default_factory=list)
    mirrors: list[MirrorState] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.problems and not any(mirror.in_trouble for mirror in self.mirrors)

    def to_json(self) -> Json:
        return (self.restore.to_json() if self.restore else {}) | {
            "decisions": [each.to_json() for each in self.decisions],
            "open": len(self.left),
            "known_good": self.mark and self.mark.snapshot,
            "notices": self.notes,
            "problems": [each.to_json() for each in self.problems],
            "mirrors": [each.to_json() for each in self.mirrors],
        }


def accept(config: Config, choose: Chooser, reviewer: Reviewer) -> Review:
    """Records the chosen changes as accepted, which takes them out of `status`."""
    with writing(config) as store:
        found, choice, problems = _snapshot_and_choose(config, store, choose)
        chosen = {repr(change) for change in choice.changes}
        in_part = {change.path for change in found.changes if repr(change) not in chosen}
        decisions = [
            each if each.change.path in in_part else replace(each, whole=True).without_values()
            for each in _decisions(config, store, "accepted", choice.changes, reviewer)
        ]
        review = Review(decisions, choice.notes, found.changes, problems=problems)
        _conclude(store, review, reviewer, decisions)
        _deliver(config, store, review)
    send_notifications(config, complete=False, retry=False)
    return review


def preview_reject(config: Config, choose: Chooser) -> Plan:
    with reading(config) as store:
        found, problems = OpenChanges(Reader.on_machine(config, store)), list[Problem]()
        choice = choose(found)
        request = _request(found, choice.changes, problems)
        plan = (
            preview_in(config, store, request)
            if request
            else Plan(found.baseline.number, found.reader.last.time)
        )
    return replace(plan, notes=choice.notes, problems=[*problems, *plan.problems])


def reject(config: Config, choose: Chooser, reviewer: Reviewer, agreed: Plan | None = None) -> Review:
    """Records the chosen changes as rejected, and takes them back in the live files.

    The decisions are committed first, so that after a kill the change stands out and a second run finishes.
    """
    with writing(config) as store:
        found, choice, _ = _snapshot_and_choose(config, store, choose)
        nothing = Plan(found.baseline.number, found.reader.last.time, applied=True)
        review = Review([], choice.notes, found.changes, restore=nothing)
        if request := _request(found, choice.changes, review.problems):
            refused = {problem.path for problem in review.problems}
            going = [change for change in choice.changes if change.address not in refused]
            review.decisions = _decisions(config, store, "rejected", going, reviewer)
            _commit(store, _reader_with(store, review.decisions), review.decisions)
            review.restore = restore_in(config, store, request, agreed)
            review.problems += review.restore.problems
        if review.decisions or choice.notes:
            _conclude(store, review, reviewer, [])
        _deliver(config, store, review)
    send_notifications(config, complete=False, retry=False)
    return review


def _snapshot_and_choose(
    config: Config, store: Store, choose: Chooser
) -> tuple[OpenChanges, Chosen, list[Problem]]:
    """Records the live state, and picks from what is then open. A bad id raises before any of that."""
    live = Reader.on_machine(config, store)
    is_recorded = not live.unrecorded.changes
    found = OpenChanges(Reader.of_store(store) if is_recorded else live)
    choice, head = choose(found), store.history.head
    run = run_snapshot(config, store, Cause("review"), recheck_mirrors=False)
    if not is_recorded or store.history.head != head:
        found = OpenChanges(Reader.of_store(store))
        choice = choose(found)
    return found, choice, run.problems


def _request(found: OpenChanges, chosen: Sequence[Change], problems: list[Problem]) -> Request | None:
    """A restore to the live state as it would be without these changes."""
    reader, open_paths = found.reader, sorted({path for change in found.changes for path in change.paths})
    old = reader.state(with_late_arrivals(reader, found.baseline, open_paths, reader.last.snapshot))
    new = reader.state(reader.live)
    hint = "Fix it by hand, or accept it."
    changes = [change for change in chosen if can_be_restored(change, old, new)]
    problems += [
        Problem(each.address, "the record cannot put it back", hint) for each in chosen if each not in changes
    ]
    if not changes:
        return None
    changes += _credentials_with(changes, found, old, new)
    wanted = new
    for path in dict.fromkeys(change.path for change in changes):
        own = [change for change in changes if change.path == path]
        wanted = taken_back(
            old, wanted, own, [each for each in found.changes if each.path == path and each not in own]
        )
    paths = tuple(dict.fromkeys(path for change in changes for path in change.paths))
    target = Revision(found.baseline.number, state=wanted)
    return Request(str(target.number), paths, memory=True, target=target, is_reject=True)


def _credentials_with(changes: Sequence[Change], found: OpenChanges, old: State, new: State) -> list[Change]:
    """The open changes to the credentials of the endpoints among `changes`.

    The restore decides whether each goes back.
    """
    addresses = {change.address for change in changes}
    moves = find_moves(old, new, {change.path for change in found.changes})
    wanted = {
        str(Address(move.credential.path, move.credential.key))
        for move in moves
        if str(Address(move.endpoint.path, move.endpoint.key)) in addresses
    }
    return [change for change in found.changes if change.address in wanted - addresses]


def _decisions(
    config: Config, store: Store, verdict: Verdict, changes: Sequence[Change], reviewer: Reviewer
) -> list[Decision]:
    number = Reader.of_store(store).last.snapshot
    why = general_redactor(config, store.key).redact_text(reviewer.why)
    return [
        Decision(verdict, change.id, number, timestamp(), reviewer.name, why, change=change)
        for change in changes
    ]


def _conclude(store: Store, review: Review, reviewer: Reviewer, new: list[Decision]) -> None:
    """Finds what is left open. Commits the `new` decisions and, if nothing is, a known-good point."""
    reader = _reader_with(store, new)
    review.left = OpenChanges(reader).changes
    good, last = last_approved(reader.marks) or 0, reader.last.snapshot
    if not review.left and good != last and any(each.snapshot > good for each in reader.decisions):
        why = next((each.why for each in review.decisions), "") or "every change was reviewed"
        review.mark = new_mark(store, last, by=reviewer.name, why=why)
    if new or review.mark:
        _commit(store, reader, new, review.mark)


def _reader_with(store: Store, new: list[Decision]) -> Reader:
    """A reader of the record as it will be with the `new` decisions, and without the oldest settled ones."""
    good, earlier = last_approved(store.history.marks()) or 0, store.history.decisions()
    settled = [each for each in earlier if each.verdict == "accepted" and each.snapshot <= good]
    dropped = set(map(id, settled[:-_SETTLED_KEPT]))
    return Reader.ahead_of(store, decisions=[*(each for each in earlier if id(each) not in dropped), *new])


def _commit(store: Store, reader: Reader, new: list[Decision], mark: Mark | None = None) -> None:
    said = [f"{new[0].verdict} {words.plural(len(new), 'change')}"] if new else []
    said += [f"snapshot {mark.snapshot} is known good"] if mark else []
    marks = [*reader.marks, mark] if mark else None
    commit_records(store, "; ".join(said), marks=marks, decisions=reader.decisions)
    sync_mark_tags(store)
    with store.journal.transaction():
        store.journal.put(journal_keys.REFUSED, None)  # time may now earn the tag that a change held back


def _deliver(config: Config, store: Store, review: Review) -> None:
    review.mirrors = deliver_all(config, store)
    queue_notifications(config, store, review.mirrors)
