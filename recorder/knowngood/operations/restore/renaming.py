"""A snapshot's files under the names that a scan gives them today."""

import os

from knowngood.model.address import HOME, ROOT
from knowngood.model.state import Entry, State, split_path
from knowngood.model.system.files import is_within


def under_todays_home(live: State, recorded: State) -> State:
    """The recorded state, with files outside a source named from the present HOME.

    A source that stayed where it was still loads the same files, though `@home` may now mean another folder.
    """
    moves: dict[str, Entry | None] = {}
    for name, was in recorded.sources.items():
        now = live.sources.get(name, {})
        old_home, home = (side.get("outside", {}).get(HOME) for side in (was, now))
        if not old_home or not home or old_home == home or was["path"] != now["path"]:
            continue
        old_home, home = os.path.realpath(old_home), os.path.realpath(home)
        for path, entry in recorded.entries.items():
            source, inside = split_path(path)
            place, _, below = inside.partition("/")
            if source == name and place in (HOME, ROOT):
                file = os.path.join(old_home if place == HOME else "/", below)
                inside = HOME + file[len(home) :] if home != "/" and is_within(file, home) else ROOT + file
                moves = {path: None} | moves | {f"{name}/{inside}": entry}
    return recorded.updated(moves, {}) if moves else recorded
