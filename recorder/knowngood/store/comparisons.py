"""A cache of the changes between two versions of a path, so that an open change is judged only once.

Only a run that holds the store's lock writes the file, so a reader cannot write back what a purge removed.
"""

import marshal
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from knowngood.model.records import Change, change_from_json
from knowngood.store.cache import read_checked, write_checked


class Comparisons:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._used: dict[bytes, bytes] = {}

    @cached_property
    def _saved(self) -> dict[bytes, bytes]:
        return read_checked(self._file) or {}

    def known(self, key: bytes) -> list[Change] | None:
        kept = self._used.get(key) or self._saved.get(key)
        return None if kept is None else [change_from_json(each) for each in marshal.loads(kept)]

    def changes(self, key: bytes, compare: Callable[[], list[Change]]) -> list[Change]:
        """The cached result for `key`, or else that of `compare`.

        The key must cover all that it depends on.
        """
        if (known := self.known(key)) is not None:
            self._used[key] = self._used.get(key) or self._saved[key]
            return known
        changes = compare()
        with suppress(ValueError):  # a value that marshal cannot hold is compared each time
            self._used[key] = marshal.dumps([change.stored() for change in changes])
        return changes

    def save(self) -> None:
        """Writes the results that were asked for, and drops the rest, so the file stays small."""
        if self._used.keys() != self._saved.keys():
            with suppress(OSError):
                write_checked(self._file, self._used, durable=False)
