"""The two ways that the history grows: a snapshot, and a note that changes no state."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, TYPE_CHECKING, NamedTuple

from knowngood.capture.observe import redact_strings
from knowngood.capture.pending import Pending
from knowngood.config.policy.resolve import USER
from knowngood.model import jsontext
from knowngood.model.clock import timestamp
from knowngood.model.decision import Decision
from knowngood.model.records import (
    Change,
    Mark,
    Problem,
    Receipt,
    Record,
    Snapshot,
    merge_receipts,
    riskiest_first,
)
from knowngood.model.state import State
from knowngood.queries.reader import Reader
from knowngood.queries.subject import message, subject
from knowngood.store import tree
from knowngood.store.public import public_changes, public_decisions, public_receipts
from knowngood.store.state_edits import state_edits
from knowngood.store.store import Store

if TYPE_CHECKING:
    from knowngood.model.checkpoint import Checkpoint


class Cause(NamedTuple):
    """Why a run was started. Its text is redacted already."""

    trigger: str = "manual"
    reason: str | None = None
    task: str | None = None


def commit_snapshot(store: Store, pending: Pending, cause: Cause) -> Snapshot:
    """The private commit holds everything. The public one, its parent, lacks what is `local`."""
    # Most runs commit nothing, and are spared these.
    from tempfile import TemporaryFile

    from knowngood.queries.handoff.recorded import Newest, handoff_file
    from knowngood.queries.handoff.summary import summarize

    now, live = time.time(), pending.live
    changes = pending.findings.changes
    receipts = merge_receipts([*_waiting_receipts(store, pending), *pending.findings.receipts])
    shown = public_changes(changes, pending.recorded, live)
    snapshot = Snapshot(
        pending.after + 1,
        timestamp(now),
        cause.trigger,
        subject(shown),
        riskiest_first(changes)[0].risk,
        store.key_id,
        cause.reason,
        cause.task,
    )
    problems, policies = pending.observation.problems, _policies(pending)
    newest = Newest(snapshot, changes, receipts, policies, summarize(live, pending.observation.policies))
    reader = Reader.on_machine(pending.config, store, pending) if pending.after else None
    common: tree.Edits = {
        tree.IDENTITY: jsontext.dump_document(store.identity),
        tree.SNAPSHOT: jsontext.dump_document(snapshot.to_json()),
        tree.SOURCES: jsontext.dump_document(live.sources),
        tree.POLICIES: policies,
        tree.PROBLEMS: _lines(problems),
        tree.HANDOFF: handoff_file(store, reader, newest, problems),
    }
    skipped = public_receipts(receipts, pending.recorded, live)
    for captured in pending.observation.moved.values():
        if captured.large:
            captured.large.keep(store.repository)
    with ExitStack() as files:

        def spool() -> IO[bytes]:
            """A temporary file for a list of every path. That is redacted by now, so it may go to disk."""
            return files.enter_context(TemporaryFile(dir=store.cache))

        public, private = state_edits(store, live, pending.after, spool)
        private[tree.CHANGES] = _change_lines(changes, spool())
        public[tree.CHANGES] = private[tree.CHANGES] if shown == changes else _change_lines(shown, spool())
        public[tree.RECEIPTS], private[tree.RECEIPTS] = _lines(skipped), _lines(receipts)
        public |= common
        private |= common
        store.history.append(message(snapshot, shown), public, private, now)
    store.comparisons.save()
    return snapshot


def commit_records(
    store: Store,
    text: str,
    *,
    marks: list[Mark] | None = None,
    decisions: list[Decision] | None = None,
    problems: list[Problem] | None = None,
    files: Mapping[str, bytes | None] | None = None,
    tasks: Sequence["Checkpoint"] = (),
) -> None:
    """Tells the mirrors of something that is no new state: a mark, a decision, a problem or a task."""
    from knowngood.queries.handoff.recorded import handoff_file, newest_recorded

    history = store.history
    last = history.last()
    if last is None:
        return
    reader = Reader.ahead_of(store, marks=marks, decisions=decisions)
    problems = history.problems() if problems is None else problems
    edits: tree.Edits = {
        **(files or {}),
        tree.MARKS: _lines(reader.marks),
        tree.PROBLEMS: _lines(problems),
        tree.HANDOFF: handoff_file(store, reader, newest_recorded(reader), problems, tasks),
    }
    public, private = (
        edits if decisions is None else edits | {tree.DECISIONS: _lines(listed)}
        for listed in (
            public_decisions(decisions or [], history.state(last.snapshot) if decisions else State()),
            decisions or [],
        )
    )
    history.append(text + "\n", public, private)
    store.comparisons.save()


def _waiting_receipts(store: Store, pending: Pending) -> list[Receipt]:
    """Values that were skipped under one policy are not published under the next."""
    withdrawn = {change.path for change in pending.findings.changes if change.aspect == "policy"}
    return [
        replace(receipt, local=True) if receipt.path in withdrawn else receipt
        for receipt in store.journal.receipts(pending.after)
    ]


def _policies(pending: Pending) -> bytes:
    """What a profile ignores wholesale, such as a project's code, is not even named."""
    look = pending.observation
    wholesale = {source.profile.ignore_rest for source in pending.config.sources}
    rules = [
        {"source": name, **(redact_strings(rule, look.redactors[name]) if rule["origin"] == USER else rule)}
        for name, policies in look.policies.items()
        for rule in policies.rules()
    ]
    ignored = [
        {"path": path, "policy": decision.policy, "why": decision.why, "origin": decision.origin}
        for path, decision in sorted(look.ignored.items())
        if decision.why not in wholesale
    ]
    return jsontext.dump_lines([*rules, *ignored])


def _change_lines(changes: list[Change], file: IO[bytes]) -> IO[bytes]:
    for change in changes:
        file.write(f"{jsontext.dumps(change.stored())}\n".encode())
    return file


def _lines(records: Iterable[Record]) -> bytes:
    return jsontext.dump_lines(record.to_json() for record in records)
