"""One branch of a fetched mirror, as a history. Nothing in it is trusted."""

import json
from functools import cached_property

from knowngood.model.records import Receipt
from knowngood.store import tree
from knowngood.store.checked import CheckedRepository, DamagedRecord
from knowngood.store.history import History, known_good
from knowngood.store.mirror_index import MirrorIndex
from knowngood.store.shapes import DailyReport
from knowngood_mirror.fetch import require_whole
from knowngood_mirror.refs import HEADS


class MirrorHistory(History):
    def __init__(self, repository: CheckedRepository, branch: str) -> None:
        # First, so that a newer format is refused before any of it is misread.
        repository.read(HEADS + branch, tree.IDENTITY)
        self.repository, self.branch, self.head = repository, branch, repository.head(HEADS + branch)
        self.index = MirrorIndex(repository, HEADS + branch)
        self._states = {}
        self._reports = repository.head(f"{HEADS}{branch}-receipts")
        if (good := known_good(self.marks())) and not self.index.numbered(good.snapshot):
            require_whole(repository)
            raise DamagedRecord(tree.MARKS, "it names a snapshot that the history lacks")

    def close(self) -> None:
        self.index.close()

    def receipts_since_last(self) -> list[Receipt]:
        """Those of the newest daily report, unless a snapshot has taken them in since."""
        last = self.last()
        if not (last and self._report and self._report.snapshot == last.snapshot):
            return []
        return [Receipt.from_json(line) for line in self._records_in(self._reports, tree.RECEIPTS)]

    def last_success(self) -> str:
        return max(each.time for each in (self.last(), self._report) if each)

    @cached_property
    def _report(self) -> DailyReport | None:
        data = self._reports and self.repository.read(self._reports, tree.REPORT)
        return DailyReport.from_json(json.loads(data)) if data else None
