"""The note that lets the next `snapshot` prove by stat alone that it has nothing to do."""

import marshal
import os
import time
from contextlib import suppress

from knowngood.capture.tasks.spool import Tasks
from knowngood.config.model import Config
from knowngood.config.policy.location import VARIABLE
from knowngood.model import jsontext
from knowngood.model import store_layout as layout
from knowngood.model.system.files import write_atomically
from knowngood.model.system.stamps import is_settled, packed, stamp_at
from knowngood.operations.snapshot.due import next_due
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.store.mirror_stamps import stamps_file
from knowngood.store.reports import receipts_due
from knowngood.store.store import Store, reading
from knowngood.version import __version__
from knowngood_mirror.local import is_local

# A full run also expires old details, so one happens this often even if nothing else is due.
LONGEST_IDLE_SECONDS = 3600


def leave_idle_note(config: Config, result: SnapshotResult, text: str, started_ns: int) -> None:
    """Writes the note, if a stat can prove the next run idle.

    `text` is what an idle run prints. A mirror that is no checkout, or an open task, needs a full run.
    """
    if result.stamps is None:  # an older note may list a name that is now known to be secret
        with suppress(OSError):
            (config.store / layout.IDLE_NOTE).unlink()
        return
    tasks = Tasks(config.store).open
    settings = {str(path): stamp_at(str(path)) for path in (*config.files, tasks)}
    if (
        not result.complete
        or not all(is_local(mirror.url) for mirror in config.mirrors)
        or not all(mirror.state == "delivered" for mirror in result.mirrors)
        or not all(is_settled(stamp, started_ns) for stamp in settings.values())
        or any(tasks.glob("*"))
    ):
        return
    idle = SnapshotResult("unchanged", result.snapshot, [], [], [], result.mirrors)
    with reading(config) as store:
        note = {
            "version": __version__,
            "config": str(config.path),
            "written": time.time(),
            "until": _next_due(config, store),
            "has_checks": bool(config.known_good.checks),
            "variables": {name: os.environ.get(name) for name in _variables(config)},
            "stamps": packed(result.stamps | settings),
            "mirrors": [str(stamps_file(config.store, mirror.url)) for mirror in config.mirrors],
            "json": jsontext.dumps(idle.to_json()) + "\n",
            "text": text,
        }
    # It only saves time. The lock is no longer held, so the next run may sweep its draft away.
    with suppress(OSError):
        write_atomically(config.store / layout.IDLE_NOTE, marshal.dumps(note))


def _next_due(config: Config, store: Store) -> float:
    return min(time.time() + LONGEST_IDLE_SECONDS, receipts_due(store), next_due(config, store))


def _variables(config: Config) -> set[str]:
    locations = repr(
        [source.profile.table.get(part) for source in config.sources for part in ("location", "loads")]
    )
    return {"HOME", *VARIABLE.findall(locations)}
