"""What a snapshot run reports."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from knowngood.model.jsontext import Json
from knowngood.model.records import Change, MirrorState, Problem, Receipt, merge_receipts, riskiest_first
from knowngood.model.system.stamps import Stamp
from knowngood.operations.snapshot.earning import Earning

Outcome = Literal["recorded", "skipped", "unchanged"]


def _as_it_is(change: Change) -> Change:
    return change


@dataclass(frozen=True)
class SnapshotResult:
    outcome: Outcome
    # The newest snapshot, whether this run made it or not.
    snapshot: int | None
    changes: list[Change]
    receipts: list[Receipt]
    problems: list[Problem]
    mirrors: list[MirrorState] = field(default_factory=list)
    # What a person should hear of once: a problem that started or cleared, or something that was lost.
    notices: list[str] = field(default_factory=list)
    verdict: Earning = field(default_factory=Earning)
    # While every path keeps its stamp, another run would find nothing. None if a stat cannot show that.
    stamps: dict[str, Stamp] | None = field(default=None, repr=False, compare=False)
    # Gives a change with its first content, which a large run does not hold.
    filled: Callable[[Change], Change] = field(default=_as_it_is, repr=False, compare=False)

    @property
    def troubles(self) -> dict[str, str]:
        """What leaves the run incomplete: a line for each path or mirror, by its name."""
        paths = {each.path: f"{each.path}: {each.error}. {each.hint}" for each in self.problems}
        mirrors = {f"mirror {each.name}": each for each in self.mirrors if each.in_trouble}
        return paths | {
            name: f"{name} is {each.state}: {each.why}. {each.hint}" for name, each in mirrors.items()
        }

    @property
    def complete(self) -> bool:
        return not self.troubles

    def in_full(self) -> "SnapshotResult":
        """The result with all content in its changes, so that it can leave the process."""
        return replace(self, changes=list(map(self.filled, self.changes)), filled=_as_it_is)

    def to_json(self) -> Json:
        data = self.to_lazy_json()
        return data | {"changes": list(data["changes"])}

    def to_lazy_json(self) -> Json:
        """Its JSON with lists as iterators, for `jsontext.pieces`."""
        return {
            "outcome": self.outcome,
            "snapshot": self.snapshot,
            "changes": (self.filled(change).to_json() for change in self.changes),
            "receipts": [receipt.to_json() for receipt in self.receipts],
            "problems": [problem.to_json() for problem in self.problems],
            "mirrors": [mirror.to_json() for mirror in self.mirrors],
            "notices": self.notices,
            **self.verdict.to_json(),
        }

    def after(self, earlier: "SnapshotResult") -> "SnapshotResult":
        """Two passes, told as one run."""
        return replace(
            self,
            outcome=min(earlier.outcome, self.outcome, key=get_args(Outcome).index),
            changes=riskiest_first([*earlier.changes, *self.changes]),
            receipts=merge_receipts([*earlier.receipts, *self.receipts]),
            notices=[*earlier.notices, *self.notices],
            filled=lambda change: self.filled(earlier.filled(change)),
        )
