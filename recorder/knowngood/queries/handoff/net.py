"""The net effect of a period's changes, worked out from the changes alone, with no state compared."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from knowngood.model import jsontext
from knowngood.model.records import Change
from knowngood_filters.model import RISKS, Value


@dataclass(frozen=True)
class Step:
    change: Change
    # The last snapshot that had a part in it. None if none has recorded it yet.
    snapshot: int | None
    # Whether things are back as they were. `change` is then the riskiest of those that were undone.
    undone: bool = False


def net_changes(steps: Iterable[Step]) -> list[Step]:
    """Takes them oldest first. Gives what stands before what was undone, each riskiest and newest first."""
    places: dict[tuple[object, ...], list[Step]] = {}
    for step in steps:
        places.setdefault(_place(step.change), []).append(step)
    net = [
        _joined(chain)
        for same in places.values()
        for chain in (_chains(same) if _is_positional(same[0].change) else [same])
    ]
    return sorted(net, key=importance)


def importance(step: Step) -> tuple[object, ...]:
    risk = RISKS.index(step.change.risk)
    return (step.undone, -risk, step.snapshot is not None, -(step.snapshot or 0))


def _is_positional(change: Change) -> bool:
    """Lines of text and plain list items have no name: only their content says which is which."""
    is_item = change.key.rpartition("/")[2].isdigit() or change.key.endswith("/-")
    is_plain = not isinstance(change.old, dict) and not isinstance(change.new, dict)
    return change.line is not None or (is_item and is_plain) or "/*/" in change.key


def _place(change: Change) -> tuple[object, ...]:
    if change.local:
        return (change.path, "local")
    positional = _is_positional(change)
    return (
        change.path,
        change.aspect,
        positional,
        change.key.rpartition("/")[0] if positional else change.key,
    )


def _chains(steps: list[Step]) -> list[list[Step]]:
    """Each step carries on the one that left what it found. Within one snapshot that would be a move."""
    chains: list[list[Step]] = []
    ends: dict[tuple[object, ...], list[Step]] = {}
    for step in steps:
        change = step.change
        found = _gap(change, change.new) if change.kind == "added" else (jsontext.dumps(change.old),)
        if found in ends and ends[found][-1].snapshot != step.snapshot:
            chain = ends.pop(found)
        else:
            chains.append(chain := [])
        chain.append(step)
        ends[_gap(change, change.old) if change.kind == "removed" else (jsontext.dumps(change.new),)] = chain
    return chains


def _gap(change: Change, value: Value) -> tuple[object, ...]:
    """Order can matter, so what was removed is back only if it is in the same spot."""
    return (jsontext.dumps(value), change.key, change.line)


def _joined(chain: list[Step]) -> Step:
    if len(chain) == 1:
        return chain[0]
    first, last = chain[0].change, chain[-1].change
    riskiest = _riskiest(chain)
    was_there, is_there = first.kind != "added", last.kind != "removed"
    if last.local:
        return Step(riskiest, chain[-1].snapshot)
    if was_there == is_there and (not is_there or _is_same(first, last)):
        return Step(_riskiest(chain[:-1][::-1]), chain[-1].snapshot, undone=True)
    # In doubt the net change is as risky as its riskiest step.
    net = replace(last, old=first.old, risk=riskiest.risk, category=riskiest.category, why=riskiest.why)
    return Step(
        replace(net, kind="changed" if was_there and is_there else "added" if is_there else "removed"),
        chain[-1].snapshot,
    )


def _riskiest(steps: list[Step]) -> Change:
    """Of equals, the last."""
    return max((step.change for step in reversed(steps)), key=lambda change: RISKS.index(change.risk))


def _is_same(first: Change, last: Change) -> bool:
    """As JSON, since 1 == True. A change that has no values cannot be seen to be undone."""
    has_values = first.old is not None or first.new is not None
    return has_values and jsontext.dumps(first.old) == jsontext.dumps(last.new)
