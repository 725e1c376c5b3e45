"""What one check has to say."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "skipped", "warning", "error"]


@dataclass(frozen=True)
class Diagnosis:
    level: Level
    message: str
    # Every warning and error has one.
    hint: str = ""
