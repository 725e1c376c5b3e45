"""`restore --to DIR`: a snapshot written beside the live state, which stays as it is."""

import os
from pathlib import Path

from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import is_held, with_text
from knowngood.model.errors import UsageError
from knowngood.model.records import ContentChange
from knowngood.model.state import State, format_of
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.jobs import LastSeen
from knowngood.operations.restore.layout import lay_out
from knowngood.operations.restore.live import look_at
from knowngood.operations.restore.model import Plan, Repair, Request
from knowngood.operations.restore.run import snapshot_named
from knowngood.operations.restore.scope import parse_scope
from knowngood.operations.restore.secrets import Filling, Secrets
from knowngood.operations.restore.tables import with_settled_rows
from knowngood.operations.restore.texts import followed
from knowngood.queries.reader import Reader
from knowngood_filters.secrets.placeholder import fill


def export(reader: Reader, request: Request, folder: Path) -> Plan:
    """Whole files, as recorded. A mirror alone has no live secrets to fill in."""
    _require_elsewhere(reader, folder)
    snapshot = snapshot_named(reader, request.rev)
    recorded = reader.history.state(snapshot.snapshot)
    scope = parse_scope(request.addresses, recorded)
    live = look_at(reader.machine.config, reader.machine.store) if reader.machine else None
    secrets = Secrets(live.secrets if live else {}, request.blank_secrets)

    def real_path(path: str) -> str:
        """A secret that is no longer on this machine leaves its placeholder in the name."""
        return fill(path, lambda placeholder: secrets.known.get(placeholder, placeholder))

    plan = Plan(snapshot.snapshot, snapshot.time, applied=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in sorted(filter(scope.keys, recorded.entries)):
        repair = Repair(path)
        with refusing(path, plan.problems):
            state = _with_live_secrets(recorded, live.state if live else State(), Filling(secrets), repair)
            layout = lay_out(
                state,
                reader.history.repository,
                folder,
                paths=[path],
                secret_for=secrets,
                real_path=real_path,
            )
            plan.problems += layout.problems
            plan.notes += layout.notes
            if layout.written:
                file = with_tilde(folder / path)
                repair.changes.append(
                    ContentChange(path, file, "", "added", None, None, "other", "low", "written")
                )
            elif layout.left_out and recorded.entries[path].policy.is_comparable:
                repair.keep("", layout.left_out[path])
            if not layout.problems:
                plan.repairs.append(repair)
    return plan


def _with_live_secrets(recorded: State, live: State, filling: Filling, repair: Repair) -> State:
    path, entry = repair.path, recorded.entries[repair.path]
    if not is_held(entry) or entry.policy.holds_raw_bytes:
        return recorded
    if entry.kind == "database":
        state = with_settled_rows(recorded, live, path, LastSeen([], None, repair), filling)
    else:
        text = followed(filling, recorded_text(recorded, path), format_of(entry), live, path)
        state = with_text(recorded, path, text)
    filling.require_all()
    filling.settle(repair)
    return state


def _require_elsewhere(reader: Reader, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{with_tilde(folder)} is not a folder", "Name a new or empty folder.")
    if reader.machine is None:
        return
    config = reader.machine.config
    taken = [
        config.store,
        *(mirror.folder for mirror in config.mirrors),
        *(each.path for each in config.sources),
    ]
    for place in filter(None, taken):
        for written in (folder, *(folder / source.name for source in config.sources)):
            if is_within(os.path.realpath(written), os.path.realpath(place)):
                raise UsageError(
                    f"that would write inside {with_tilde(place)}",
                    "Name a folder outside the sources, the store and the mirrors.",
                )
