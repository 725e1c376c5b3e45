"""A lost machine: make a store from its mirror, and carry the same history on."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from knowngood.capture.observe import Progress
from knowngood.config.load import config_from, load_config
from knowngood.config.locations import absolute, default_mirror, default_store
from knowngood.config.model import Config, Mirror
from knowngood.config.rebuilt import moved_home, rebuild_config
from knowngood.config.setup import Setup, mirror_url
from knowngood.model import store_layout as layout
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.system.files import with_tilde
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.operations.verify.commits import CommitReader
from knowngood.operations.verify.structure import record_findings
from knowngood.queries.mirrors import DEFAULT_BRANCH, MirrorAddress, mirror_history
from knowngood.queries.moves import MOVED, former_home
from knowngood.queries.reader import Reader
from knowngood.store import journal_keys, tree
from knowngood.store.checked import DamagedRecord
from knowngood.store.mirror_history import MirrorHistory
from knowngood.store.store import Store, writing
from knowngood_mirror.fetch import adopt
from knowngood_mirror.local import takes_deliveries
from knowngood_mirror.repository import PRIVATE, Repository
from knowngood_mirror.urls import is_path

# Whether these sources may be delivered to that remote.
Question = Callable[[MirrorAddress, Mapping[str, Json]], bool]


@dataclass(frozen=True)
class Adoption:
    setup: Setup
    # The host's name and last snapshot, as the mirror had them.
    name: str
    snapshot: int
    # MIRROR#BRANCH, if it takes deliveries and the config does not name it.
    left_behind: str | None


def adopt_mirror(
    config_file: Path, source: str, mirror: MirrorAddress | None, may_send: Question
) -> Adoption:
    """Makes the store, and the config if there is none, from a mirror.

    A config that is there is used as it is. Follow with `finish_adoption`.
    """
    config_file, origin = absolute(config_file), MirrorAddress.parse(source)
    with mirror_history(source) as history:
        _check_everything(history)
        identity = history.identity() or {}
        is_new = not os.path.exists(config_file)
        if is_new and _has_history(default_store()):
            raise _refusal(default_store())
        if is_new:
            config = _write_config(config_file, history, origin, mirror, may_send)
        else:
            config = load_config(config_file)
        if mirror and not _delivers_to(config, mirror):
            hint = "Leave out --mirror, and add it afterwards: knowngood init --mirror URL"
            raise UsageError(f"{with_tilde(config_file)} is used as it is, and lacks that mirror", hint)
        with writing(config) as store:
            if store.is_new:
                _take_over(history, store, identity["id"])
            elif not identity["id"] == store.identity["id"] == store.journal.get(journal_keys.ADOPTING):
                raise _refusal(config.store)
        setup = Setup(config, is_new, [source.name for source in config.sources] if is_new else [])
        folder = _folder(origin)
        is_left = not _delivers_to(config, origin) and (not folder or takes_deliveries(folder))
        left_behind = f"{folder or origin}#{history.branch}" if is_left else None
        return Adoption(setup, identity["name"], _last(history), left_behind)


def finish_adoption(config: Config, store: Store, progress: Progress | None) -> SnapshotResult:
    result = run_snapshot(config, store, Cause("manual", MOVED), progress)
    with store.journal.transaction():
        store.journal.put(journal_keys.ADOPTING, None)
    return result


def _check_everything(history: MirrorHistory) -> None:
    """Raises unless every commit is valid. A store trusts its history, so this comes first."""
    for commit in CommitReader(history.repository).chain("public", history.head):
        for finding in record_findings(commit):
            # A stray file is never read, so it is no reason to give up a history.
            if not finding.is_stray:
                raise DamagedRecord(finding.path or "record", finding.error or finding.why)
    if any(not mark.revoked and not history.index.numbered(mark.snapshot) for mark in history.marks()):
        raise DamagedRecord(tree.MARKS, "it names a snapshot that the history lacks")


def _write_config(
    path: Path, history: MirrorHistory, origin: MirrorAddress, given: MirrorAddress | None, may_send: Question
) -> Config:
    """Writes a config for the mirror's sources.

    It delivers to that mirror only if the user says so: the mirror chose the folders, and its host may still
    run.
    """
    sources, old_home = history.state(_last(history)).sources, former_home(history, _last(history))
    sources = {name: moved_home(source, old_home) for name, source in sources.items()}
    folder = _folder(origin)
    if given:
        url = mirror_url(given.url)
        branch = given.branch or (history.branch if _is_same(given, origin) else None)
    elif folder == default_mirror() or (
        (not folder or takes_deliveries(folder)) and may_send(origin, sources)
    ):
        url, branch = str(folder or mirror_url(origin.url)), history.branch
    else:
        url, branch = None, None
    rebuilt = rebuild_config(
        path, sources, url or str(default_mirror()), None if branch == DEFAULT_BRANCH else branch
    )
    for profile in rebuilt.profiles:
        profile.save()
    config = config_from(rebuilt.file)
    rebuilt.file.save()
    return config


def _take_over(history: MirrorHistory, store: Store, store_id: str) -> None:
    with store.journal.transaction():
        store.journal.put(journal_keys.ADOPTING, store_id)
        store.journal.clear_skipped()
        store.journal.add_receipts(_last(history), history.receipts_since_last())
    # The next to open the store makes this again, from the history. Tags follow from the history too.
    store.identity_file.unlink()
    adopt(history.repository, history.branch, store.repository)


def _last(history: MirrorHistory) -> int:
    return Reader(history).last.snapshot


def _has_history(store: Path) -> bool:
    return Repository(store / layout.HISTORY).head(PRIVATE) is not None


def _folder(address: MirrorAddress) -> Path | None:
    return Mirror("", str(absolute(address.url)) if is_path(address.url) else address.url).folder


def _is_same(one: MirrorAddress, other: MirrorAddress) -> bool:
    return (_folder(one) or one.url) == (_folder(other) or other.url)


def _delivers_to(config: Config, origin: MirrorAddress) -> bool:
    return any(_is_same(MirrorAddress(mirror.url), origin) for mirror in config.mirrors)


def _refusal(store: Path) -> KnowngoodError:
    return KnowngoodError(
        f"{with_tilde(store)} already holds a history, which is left as it is",
        "Move that store away, or name a new `store` in the config.",
    )
