"""Which of a path's differences are taken back, and which stay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from knowngood.capture.compare.merge import Merge, addressed_parts
from knowngood.capture.compare.pair import Findings
from knowngood.model.records import Change, ContentChange, Receipt
from knowngood.operations.restore.model import Repair
from knowngood_filters.model import Key, Kind
from knowngood_filters.pointer import parse_key


class KeepReason(NamedTuple):
    why: str
    is_secret: bool = False
    # With a hint it is a problem: the change should go back, and cannot.
    hint: str = ""

    def note(self, change: Change, repair: Repair) -> None:
        if self.hint:
            repair.refuse(change.key, self.why, self.hint)
        else:
            repair.keep(change.key, self.why, is_secret=self.is_secret)


# Gives the reason why a change must stay, if there is one.
ReasonToKeep = Callable[[Change], KeepReason | None]

WHOLE: Key = ()


@dataclass
class Choice:
    """Both lists read from recorded to live."""

    reverted: list[Change] = field(default_factory=list)
    staying: list[Change] = field(default_factory=list)

    def merge(self) -> Merge:
        return Merge(
            ((parse_key(each.key), each.kind) for each in self.reverted if each.line is None),
            (parse_key(each.key) for each in self.staying if each.line is None),
        )


def choose(
    findings: Findings,
    keys: Sequence[Key],
    reason_to_keep: ReasonToKeep,
    repair: Repair,
    *,
    exact: bool,
    others: Sequence[Change] = (),
) -> Choice:
    """Sorts the findings at the addressed `keys`, and notes in `repair` those that stay."""
    choice = Choice(staying=[change for change in others if change.aspect == "content"])
    content = [(change, False) for change in findings.changes if change.aspect == "content"]
    noise = [(_as_change(receipt), True) for receipt in findings.receipts if receipt.rule != "summary"]
    for change, is_noise in (*content, *noise):
        parts = addressed_parts(change, keys)
        if parts and is_noise and not exact:
            repair.noise += 1
            parts = []
        elif parts and (reason := reason_to_keep(change)):
            reason.note(change, repair)
            parts = []
        choice.reverted += parts
        if not any(part is change for part in parts):
            choice.staying.append(change)
    return choice


def _as_change(receipt: Receipt) -> Change:
    old, new = receipt.old, receipt.new
    kind: Kind = "changed" if (old is None) == (new is None) else "added" if old is None else "removed"
    # With no key it is about lines of text, or about the spelling of the whole.
    line = None if receipt.key or (old is None and new is None) else 0
    return ContentChange(
        receipt.path, receipt.file, receipt.key, kind, old, new, "other", "low", receipt.why,
        line=line, local=receipt.local,
    )  # fmt: skip
