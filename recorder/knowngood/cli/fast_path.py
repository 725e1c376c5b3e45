"""The tricks that make the command start fast. docs/architecture.md has what each one gains.

This is imported before all else, so it loads next to nothing.
"""

import fcntl
import gc
import marshal
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from knowngood.config.quick import config_file, store_folder
from knowngood.model import store_layout as layout
from knowngood.model.system.stamps import all_unmoved, load_stamps
from knowngood.version import __version__

_VALUED = ("--config", "--trigger")
_FLAGS = ("--json", "--quiet")
_HOOK_SETUP = ("install", "remove", "--help", "-h")


@contextmanager
def little_collection(arguments: list[str]) -> Iterator[None]:
    """A run makes many objects and few cycles, and a snapshot is over before its few could matter."""
    gc.set_threshold(1_000_000 if "snapshot" in arguments else 100_000)
    yield
    gc.freeze()  # or the interpreter searches every object for cycles on its way out


def spare_optional_imports(arguments: list[str]) -> None:
    """deepdiff loads each of these that is installed, for values that no file holds."""
    if "mcp" not in arguments:
        for name in ("numpy", "pandas", "polars", "pydantic"):
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def defer_dataclass_methods() -> None:
    """Python 3.11 and 3.12 compile six methods for each dataclass at once. A run calls few of them."""
    if sys.version_info >= (3, 13):
        return
    import dataclasses

    create = vars(dataclasses)["_create_fn"]

    def create_on_first_call(name: str, *source: object, **scope: dict[str, object]) -> object:
        compiled = cache(partial(create, name, *source, **scope))

        def method(*arguments: object, **named: object) -> object:
            return compiled()(*arguments, **named)

        method.__name__ = name
        is_ours = str(scope["globals"].get("__name__")).startswith("knowngood")
        return method if is_ours else compiled()

    vars(dataclasses)["_create_fn"] = create_on_first_call


def exit_if_answered(arguments: list[str]) -> None:
    """A hook's event and a snapshot with nothing to do come too often to load the whole program for."""
    if _answer_if_hook_event(arguments) or answer_if_idle(arguments):
        os._exit(0)  # there is nothing to tidy up


def _answer_if_hook_event(arguments: list[str]) -> bool:
    """Whether this was an agent's call, which is then dealt with. Stray arguments do not matter."""
    words, config = [], None
    remaining = iter(arguments)
    for word in remaining:
        if word == "--config" or word.startswith("--config="):
            config = word.partition("=")[2] or next(remaining, None)
        elif word not in _FLAGS:
            words.append(word)
    is_from_a_person = any(word in _HOOK_SETUP for word in words) or (len(words) == 1 and os.isatty(0))
    if words[:1] != ["hook"] or is_from_a_person:
        return False
    from knowngood.cli.hook_event import answer_event

    answer_event("".join(words[1:2]), config)
    return True


def answer_if_idle(arguments: list[str]) -> bool:
    """Whether this was a `snapshot` with nothing to do, which is then done, for one stat a path.

    A full run leaves a note: what it would say again, and every path and variable that this rests on. On any
    doubt at all, the answer is "no" and the full run takes over.
    """
    options = _options(arguments)
    if options is None:
        return False
    config = config_file(options.get("--config"))
    try:
        output = _idle_output(config, _store_of(config), options)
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


def _store_of(config: str) -> str:
    """`init` writes one plain line, above any table. Only other spellings need the TOML parser."""
    top = b"\0"
    if os.path.isfile(config):
        with open(config, "rb") as file:
            top = file.read().partition(b"\n[")[0]
    if top.isascii() and not any(mark in top for mark in (b"\0", b"\\", b"'''", b'"""')):
        lines = [line for line in top.decode().splitlines() if "store" in line.partition("#")[0]]
        if not lines:
            return store_folder()
        if len(lines) == 1 and (plain := re.fullmatch(r'store = "([^"]*)" *(#.*)?', lines[0])):
            return store_folder(config, plain[1])

    from knowngood.config.locations import absolute, store_named_in

    return str(store_named_in(absolute(config)))


def _idle_output(config: str, store: str, options: dict[str, str]) -> str | None:
    from knowngood.store.run_log import log_idle_run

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
        log_idle_run(store, trigger)
    return str(note["json"] if "--json" in options else "" if "--quiet" in options else note["text"])
