"""What may leave the machine: everything but the content, keys and values under the `local` policy."""

from collections.abc import Iterable
from dataclasses import replace

from knowngood.model.decision import Decision
from knowngood.model.records import Change, Receipt, merge_receipts
from knowngood.model.state import Entry, State, name_only, table_part, tables_of

WITHHELD = "the details stay on its machine"


def public_entry(entry: Entry) -> Entry:
    if entry.policy.stays_local:
        return name_only(entry, entry.policy, entry.why, entry.origin)
    withheld = {table_part(name) for name, table in tables_of(entry).items() if table.policy.stays_local}
    if not withheld:
        return entry
    parts = {part: blob for part, blob in entry.parts.items() if part not in withheld}
    return replace(entry, parts=parts, secrets=[])


def public_changes(changes: Iterable[Change], *states: State) -> list[Change]:
    """The changes as a mirror gets them.

    A local one keeps only its path, table, kind, category and risk, and those that then read alike are
    merged.
    """
    shown: list[Change] = []
    withheld: dict[Change, None] = {}
    for change in changes:
        if change.local:
            key = _public_key(change, states)
            withheld[replace(change, key=key, old=None, new=None, item=None, line=None, why=WITHHELD)] = None
        else:
            shown.append(change)
    return [*shown, *withheld]


def public_decisions(decisions: Iterable[Decision], state: State) -> list[Decision]:
    """The decisions as a mirror gets them. One on a local change has no values and no reason."""

    def public(decision: Decision) -> Decision:
        entry = state.entries.get(decision.change.path)
        if not decision.change.local and (entry is None or not entry.policy.stays_local):
            return decision
        [change] = public_changes([replace(decision.change, local=True)], state)
        return replace(decision, id=change.id, change=change, why="")

    return list(map(public, decisions))


def public_receipts(receipts: Iterable[Receipt], *states: State) -> list[Receipt]:
    return merge_receipts(
        replace(receipt, key=_public_key(receipt, states), old=None, new=None, why=WITHHELD)
        if receipt.local
        else receipt
        for receipt in receipts
    )


def _public_key(record: Change | Receipt, states: Iterable[State]) -> str:
    """The table's name, if the database's schema is public anyway."""
    entries = [entry for state in states if (entry := state.entries.get(record.path))]
    if entries and all(entry.kind == "database" and not entry.policy.stays_local for entry in entries):
        return "/".join(record.key.split("/")[:2])
    return ""
