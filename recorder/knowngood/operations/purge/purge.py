"""A purge: first a plan, which changes nothing, and then the rewrite."""

from collections.abc import Callable
from dataclasses import dataclass

from knowngood.config.model import Config
from knowngood.model.jsontext import Json
from knowngood.model.records import MirrorState, Problem
from knowngood.operations.purge.beside import clear_caches, purge_journal, purge_tasks
from knowngood.operations.purge.editor import PurgeEditor
from knowngood.operations.purge.removal import Removal
from knowngood.operations.snapshot.commit import commit_records
from knowngood.queries.reader import Reader
from knowngood.store.deliver import deliver_all
from knowngood.store.store import Store, reading, writing
from knowngood_mirror.browse import Chain, walk
from knowngood_mirror.refs import PRIVATE, PUBLIC, RECEIPTS
from knowngood_mirror.rewrite import rewrite

# A removal rests on the history as it stands, so it is made again once the store is locked.
RemovalMaker = Callable[[Reader, Store], Removal]

_CHAINS: dict[Chain, str] = {"public": PUBLIC, "private": PRIVATE, "receipts": RECEIPTS}
_NOTES = {"path": "a path was purged", "value": "a value was purged", "before": "old snapshots were purged"}


@dataclass(frozen=True)
class PurgePlan:
    kind: str
    # The snapshots that are altered, and those that go.
    altered: list[int]
    dropped: list[int]
    paths: list[str]
    warnings: list[Problem]

    @property
    def rewrites(self) -> bool:
        return bool(self.altered or self.dropped)

    def to_json(self) -> Json:
        return vars(self) | {"warnings": [warning.to_json() for warning in self.warnings]}


def plan_purge(config: Config, make_removal: RemovalMaker) -> PurgePlan:
    with reading(config) as store:
        return _plan(store, make_removal(Reader.on_machine(config, store), store))


def apply_purge(config: Config, make_removal: RemovalMaker) -> tuple[PurgePlan, list[MirrorState]]:
    """Purges the store.

    The rewrite takes effect in one step, and by then nothing beside the history holds what goes.
    """
    with writing(config) as store:
        reader = Reader.on_machine(config, store)
        removal = make_removal(reader, store)
        plan = _plan(store, removal)
        removal.hide_from_now_on()
        purge_journal(store, removal, reader.last.snapshot)
        purge_tasks(store, removal)
        clear_caches(store)
        if not plan.rewrites:
            return plan, []
        rewrite(store.repository, PurgeEditor(store.repository, removal), reword_tag=removal.text)
        # A reader takes no lock, and may have indexed the old history meanwhile.
        clear_caches(store)
    with writing(config) as store:
        commit_records(store, _NOTES[removal.kind])
        return plan, deliver_all(config, store)


def _plan(store: Store, removal: Removal) -> PurgePlan:
    """Rehearses the whole rewrite, so that whatever it would refuse is refused now."""
    repository = store.repository
    editor = PurgeEditor(repository, removal)
    for chain, ref in _CHAINS.items():
        for original in walk(repository, chain, repository.head(ref)):
            editor(original)
    numbers = sorted(filter(store.history.index.numbered, editor.snapshots))
    dropped = [
        number for number in numbers if any(first <= number <= last for first, last in removal.dropped)
    ]
    altered = sorted(set(numbers) - set(dropped))
    return PurgePlan(removal.kind, altered, dropped, sorted(editor.paths), removal.warnings())
