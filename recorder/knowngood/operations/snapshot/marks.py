"""Sets and withdraws known-good points."""

from dataclasses import replace

from knowngood.model.clock import timestamp
from knowngood.model.errors import UsageError
from knowngood.model.records import Mark
from knowngood.operations.snapshot.commit import commit_records
from knowngood.store.marks import sync_mark_tags, tag_message, tag_prefix, tagged_marks
from knowngood.store.store import Store


def mark_good(store: Store, snapshot: int, *, by: str, why: str, earned: bool = False) -> Mark:
    """Marking a snapshot again changes nothing, except that an operator's word is added to an earned one."""
    marks = store.history.marks()
    standing = [mark for mark in marks if mark.snapshot == snapshot and not mark.revoked]
    if standing and (earned or not standing[-1].earned):
        return standing[-1]
    mark = new_mark(store, snapshot, by=by, why=why, earned=earned)
    commit_records(store, f"snapshot {snapshot} is known good\n\n{tag_message(mark)}", marks=[*marks, mark])
    sync_mark_tags(store)
    return mark


def new_mark(store: Store, snapshot: int, *, by: str, why: str, earned: bool = False) -> Mark:
    return Mark(snapshot, f"{tag_prefix(store)}{snapshot}", timestamp(), by, why, earned=earned)


def revoke_good(store: Store, snapshot: int) -> Mark:
    marks, now = store.history.marks(), timestamp()
    standing = tagged_marks(marks).get(snapshot)
    if standing is None:
        raise UsageError(f"snapshot {snapshot} is not a known-good point", "See which are: knowngood log")
    marks = [
        replace(mark, revoked=mark.revoked or now) if mark.snapshot == snapshot else mark for mark in marks
    ]
    commit_records(store, f"snapshot {snapshot} is no longer known good", marks=marks)
    sync_mark_tags(store)
    return replace(standing, revoked=now)
