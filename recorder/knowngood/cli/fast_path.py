"""The run that finds nothing, which is most runs. It costs one stat a path and loads next to nothing.

A full run leaves a note: what it would say again, and every path and variable that this rests on. On any
doubt at all, the answer here is "no" and the full run takes over.
"""

import fcntl
import marshal
import os
import time

from knowngood.config.quick import config_file, store_folder
from knowngood.model import store_layout as layout
from knowngood.model.system.stamps import all_unmoved, load_stamps
from knowngood.version import __version__

_VALUED = ("--config", "--trigger")
_FLAGS = ("--json", "--quiet")


def answer_if_idle(arguments: list[str]) -> bool:
    """Whether this was a `snapshot` with nothing to do, which is then done."""
    options = _options(arguments)
    if options is None:
        return False
    config = config_file(options.get("--config"))
    try:
        output = _idle_output(config, store_folder(config), options)
    except Exception:
        return False
    if output is None:
        return False
    unwritten = output.encode()
    try:
        while unwritten:
            unwritten = unwritten[os.write(1, unwritten) :]
    except OSError:
        pass  # nobody is reading
    return True


def _options(arguments: list[str]) -> dict[str, str] | None:
    options, words = {}, iter(arguments)
    for word in words:
        options[word] = next(words, "-") if word in _VALUED else ""
    plain = options.keys() <= {"snapshot", *_VALUED, *_FLAGS} and "snapshot" in options
    # Only the full run can redact, so a trigger must be a plain word.
    trigger = options.get("--trigger", "manual")
    is_sound = trigger.isalpha() and len(trigger) <= 12 and not options.get("--config", "").startswith("-")
    return options if plain and is_sound else None


def _idle_output(config: str, store: str, options: dict[str, str]) -> str | None:
    trigger = options.get("--trigger", "manual")
    with open(os.path.join(store, layout.LOCK), "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with open(os.path.join(store, layout.IDLE_NOTE), "rb") as file:
            note = marshal.loads(file.read())
        holds = (
            (note["version"], note["config"]) == (__version__, config)
            and not (note["has_checks"] and trigger == "manual")
            and note["written"] <= time.time() < note["until"]
            and all(os.environ.get(name) == value for name, value in note["variables"].items())
            and all_unmoved(note["stamps"])
            and all(all_unmoved(load_stamps(path)) for path in note["mirrors"])
        )
        if not holds:
            return None
        _add_run(os.path.join(store, layout.JOURNAL), trigger)
    return str(note["json"] if "--json" in options else "" if "--quiet" in options else note["text"])


def _add_run(journal: str, trigger: str) -> None:
    import sqlite3

    os.stat(journal)  # connecting would make it anew
    database = sqlite3.connect(journal)
    try:
        if database.execute("PRAGMA user_version").fetchone()[0] != layout.FORMAT:
            raise sqlite3.DatabaseError("the journal is not one that this release made")
        database.execute("PRAGMA fullfsync = ON")
        with database:
            database.execute("INSERT INTO runs VALUES (?, ?, 'unchanged', 1)", (time.time(), trigger))
    finally:
        database.close()
