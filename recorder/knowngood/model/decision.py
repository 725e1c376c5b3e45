"""What a person decided about a change."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from knowngood.model.fields import Number, Time
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Record

Verdict = Literal["accepted", "rejected"]


@dataclass(frozen=True)
class Decision(Record):
    """A line of record/decisions.jsonl."""

    verdict: Verdict
    # The id that the change had. The change itself may have lost its values since: see `whole`.
    id: str
    change: Change
    # The snapshot that holds the state with the change in it.
    snapshot: Number
    time: Time
    by: str
    why: str = ""
    # Whether its path was accepted just as that snapshot has it.
    whole: bool = False

    def to_json(self) -> Json:
        """Flat, so that all which reads or purges changes can take it for one."""
        own = {name: value for name, value in vars(self).items() if name not in ("change", "why")}
        return self.change.stored() | own | {"reason": self.why}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return super().from_json(data | {"change": Change.from_json(data), "why": data.get("reason", "")})

    def without_values(self) -> Self:
        is_rename = self.change.aspect == "name"
        return self if is_rename else replace(self, change=replace(self.change, old=None, new=None))
