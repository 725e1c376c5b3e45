"""What a person decided about a change."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Number, Record, Time, change_from_json

Verdict = Literal["accepted", "rejected"]
# The reason of the snapshot that records what a `reject` took back.
REJECTED = "after a reject"


@dataclass(frozen=True)
class DecisionFields(Record):
    """The fields that a line of record/decisions.jsonl holds beside those of its change."""

    verdict: Verdict
    # The id that the change had. The change itself may have lost its values since: see `whole`.
    id: str
    # The snapshot that holds the state with the change in it.
    snapshot: Number
    time: Time
    by: str
    why: str = ""
    # Whether its path was accepted just as that snapshot has it.
    whole: bool = False


@dataclass(frozen=True)
class Decision(DecisionFields):
    """A person's verdict on one change."""

    change: Change = field(kw_only=True)

    def to_json(self) -> Json:
        """One flat object, so that code which reads or purges changes can treat it as a change."""
        own = {name: value for name, value in vars(self).items() if name not in ("change", "why")}
        return self.change.stored() | own | {"reason": self.why}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            **vars(DecisionFields.from_json(data | {"why": data.get("reason", "")})),
            change=change_from_json(data),
        )

    def without_values(self) -> Self:
        is_rename = self.change.aspect == "name"
        return self if is_rename else replace(self, change=replace(self.change, old=None, new=None))
