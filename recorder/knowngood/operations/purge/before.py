"""The removal that drops old snapshots, but for the known-good points and the last."""

from itertools import groupby

from knowngood.capture.compare.states import compare_states
from knowngood.capture.tasks.compact import FOLDER as CHECKPOINTS
from knowngood.model.clock import epoch
from knowngood.model.jsontext import Json
from knowngood.model.records import Snapshot
from knowngood.model.state import State
from knowngood.operations.purge.removal import Removal, SnapshotRecord, rewritten_record
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import resolve, time_named
from knowngood.store.marks import last_approved
from knowngood_mirror.browse import Original


class HistoryRemoval(Removal):
    kind = "before"

    def __init__(self, reader: Reader, first_kept: int) -> None:
        super().__init__()
        self._reader = reader
        snapshots = reader.history.index.snapshots()[::-1]
        first_kept = min(first_kept, reader.last.snapshot)
        good = {mark.snapshot for mark in reader.marks if not mark.revoked}
        # An acceptance is of a state, which must stay until a known-good point has taken it in.
        approved = last_approved(reader.marks) or 0
        good.update(
            each.snapshot
            for each in reader.decisions
            if each.verdict == "accepted" and each.snapshot > approved
        )
        self._gone = {each.snapshot for each in snapshots if each.snapshot < first_kept} - good
        # Tasks and daily reports are dropped by time: up to the last snapshot that goes.
        self._until = max((each.time for each in snapshots if each.snapshot in self._gone), default="")

        records: dict[int, SnapshotRecord] = {}
        kept = 0
        for is_gone, group in groupby(snapshots, key=lambda each: each.snapshot in self._gone):
            run = list(group)
            if is_gone:
                self.dropped.append([run[0].snapshot, run[-1].snapshot])
                continue
            if self.dropped:
                records[run[0].snapshot] = self._since(kept, run[0])
            kept = run[-1].snapshot
        self.rewritten = records

    def keeps(self, commit: Original, snapshot: int) -> bool:
        if commit.chain == "receipts":
            return not self._until or (
                commit.commit.time >= epoch(self._until) and snapshot not in self._gone
            )
        return snapshot not in self._gone

    def record(self, file: str, record: Json) -> Json | None:
        return None if file.startswith(f"{CHECKPOINTS}/") and record["updated"] < self._until else record

    def may_be_in(self, message: Json) -> bool:
        return message.get("snapshot") in self._gone

    def _since(self, kept: int, snapshot: Snapshot) -> SnapshotRecord:
        """The snapshot's record as one step from the last kept one or, with none, as the first."""
        reader, revision = self._reader, Revision(snapshot.snapshot)
        if kept:
            return rewritten_record(reader.history, snapshot, *diff_between(reader, Revision(kept), revision))
        state = reader.state(revision)
        found = compare_states(State(), state, state.entries, reader.policies(revision), first_content=False)
        return rewritten_record(reader.history, snapshot, found.changes, [])


def first_kept(reader: Reader, text: str) -> int:
    """The oldest snapshot to keep: the REV itself or, for a date or an age, the first taken at or
    after it.
    """
    if (when := time_named(text)) is None:
        return resolve(reader, text).number
    since = [each.snapshot for each in reader.history.index.snapshots() if each.time >= when]
    return min(since, default=reader.last.snapshot)
