"""What a purge takes out, as a set of questions about each thing that the store holds."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Literal

from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.operations.purge.snapshot_record import SnapshotRecord
from knowngood_filters.model import Value
from knowngood_mirror.rewrite import Original


class Removal:
    """This one takes nothing out. Each method gives what is left of its argument, or None if nothing is."""

    kind: ClassVar[Literal["path", "value", "before"]]
    # Whether an old HANDOFF.md can be mended as text. If not, it is emptied.
    mends_handoff: ClassVar[bool] = False

    def __init__(self) -> None:
        # The snapshots whose record must be written anew, by number.
        self.rewritten: Mapping[int, SnapshotRecord] = {}
        # The first and last number of each run of snapshots that goes.
        self.dropped: list[list[int]] = []
        # The fingerprint of each address that goes.
        self.paths: list[str] = []

    def keeps(self, commit: Original, snapshot: int) -> bool:
        return True

    def entry(self, entry: Json) -> Json | None:
        """A line of the manifest. It lists the parts that stay, by their old places."""
        return entry

    def part_name(self, part: str) -> str:
        return part

    def content(self, entry: Json, part: str, read: Callable[[], bytes]) -> bytes | None:
        """The new bytes of one part of an entry. Here None means that it stays as it is."""
        return None

    def record(self, file: str, record: Json) -> Json | None:
        """A record of that file of the tree."""
        return record

    def text(self, text: str) -> str:
        """A message or a page."""
        return text

    def value(self, value: Value) -> Value:
        """Any JSON that is kept beside the history."""
        return value

    def concerns(self, path: str) -> bool:
        """Whether a value that was read from this path may be one that goes."""
        return False

    def may_be_in(self, message: Json) -> bool:
        """Whether a notification that waits could tell of what goes, in words that `value` cannot mend."""
        return False

    def covers_file(self, name: str) -> bool:
        """Whether it takes out this file of a task's work tree."""
        return False

    def hide_from_now_on(self) -> None:
        """Keeps it from being recorded again, as far as that is possible."""

    def warnings(self) -> list[Problem]:
        """Where it would be recorded again, or is recorded still."""
        return []
