"""Where the config and the store are, as text. An idle run cannot afford to import `pathlib`."""

import os


def config_file(explicit: str | None) -> str:
    chosen = explicit or os.environ.get("KNOWNGOOD_CONFIG")
    return (
        expanded(chosen) if chosen else os.path.join(xdg_folder("XDG_CONFIG_HOME", ".config"), "config.toml")
    )


def store_folder(config: str = "", named: str | None = None) -> str:
    """The store that a config names, or else the default one."""
    if named is None:
        return xdg_folder("XDG_STATE_HOME", ".local/state")
    return expanded(named, os.path.dirname(config))


def xdg_folder(variable: str, fallback: str) -> str:
    """knowngood's folder under the one that an XDG variable names.

    A relative value is ignored, as specified.
    """
    value = os.environ.get(variable, "")
    return os.path.join(expanded(value if os.path.isabs(value) else f"~/{fallback}"), "knowngood")


def expanded(path: str, base: str = "") -> str:
    """`path` with `~` expanded, taken from `base` or the working folder. Links are left as they are."""
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))
