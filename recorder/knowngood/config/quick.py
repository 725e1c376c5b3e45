"""Where the config and the store are, as text. An idle run cannot afford `pathlib` or the config's parser."""

import os
import re


def config_file(explicit: str | None) -> str:
    chosen = explicit or os.environ.get("KNOWNGOOD_CONFIG")
    return (
        expanded(chosen) if chosen else os.path.join(xdg_folder("XDG_CONFIG_HOME", ".config"), "config.toml")
    )


def store_folder(config: str | None = None) -> str:
    """The one that a config names, or else the default."""
    if config and (named := _named_store(config)) is not None:
        return expanded(named, os.path.dirname(config))
    return xdg_folder("XDG_STATE_HOME", ".local/state")


def xdg_folder(variable: str, fallback: str) -> str:
    """Ours, in the one that the variable names. The XDG specification says to ignore a relative path."""
    value = os.environ.get(variable, "")
    return os.path.join(expanded(value if os.path.isabs(value) else f"~/{fallback}"), "knowngood")


def expanded(path: str, base: str = "") -> str:
    """`path` with `~` expanded, taken from `base` or the working folder. Links are left as they are."""
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))


def _named_store(config: str) -> str | None:
    # `init` writes one plain line, above any table. Only other spellings need the parser.
    top = b"\0"
    if os.path.isfile(config):
        with open(config, "rb") as file:
            top = file.read().partition(b"\n[")[0]
    if top.isascii() and not any(mark in top for mark in (b"\0", b"\\", b"'''", b'"""')):
        lines = [line for line in top.decode().splitlines() if "store" in line.partition("#")[0]]
        if not lines:
            return None
        if len(lines) == 1 and (plain := re.fullmatch(r'store = "([^"]*)" *(#.*)?', lines[0])):
            return plain[1]

    from pathlib import Path

    from knowngood.config.file import read_toml

    store = read_toml(Path(config), "Run `knowngood init` to write a config.").parse().get("store")
    return store if isinstance(store, str) else None
