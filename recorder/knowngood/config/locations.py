"""Where the config, the store and the local mirror are unless the user says otherwise."""

from pathlib import Path

from knowngood.config import quick


def config_path(explicit: str | None) -> Path:
    return Path(quick.config_file(explicit))


def default_store() -> Path:
    return Path(quick.store_folder())


def store_named_in(config: Path) -> Path:
    """Found without checking the rest of the config."""
    from knowngood.config.file import read_toml

    named = read_toml(config, "Run `knowngood init` to write a config.").parse().get("store")
    return Path(quick.store_folder(str(config), named if isinstance(named, str) else None))


def default_mirror() -> Path:
    return Path(quick.xdg_folder("XDG_DATA_HOME", ".local/share"), "mirror")


def fetched_copies() -> Path:
    """The folder that caches the mirrors which `fleet` and `--from` have read."""
    return Path(quick.xdg_folder("XDG_CACHE_HOME", ".cache"), "fetched")


def absolute(path: str | Path, base: str | Path = "") -> Path:
    return Path(quick.expanded(str(path), str(base)))
