"""Loads the config. One that was found valid before, and is unchanged, is not checked again."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from knowngood.config.build import build_config
from knowngood.config.draft import Draft
from knowngood.config.file import TomlFile, read_toml
from knowngood.config.locations import absolute
from knowngood.config.model import Config, Source
from knowngood.model import store_layout as layout
from knowngood.model.errors import ConfigError
from knowngood.model.system.files import with_tilde, write_atomically


def load_config(path: Path) -> Config:
    return config_from(read_config(path))


def read_config(path: Path) -> TomlFile:
    return read_toml(absolute(path), "Run `knowngood init` to write a config, or name one with --config.")


def config_from(file: TomlFile) -> Config:
    """The config that a text gives, whether or not it has been saved."""
    draft = Draft.of(file)
    if not _is_remembered(draft.store, draft.checksum):
        from knowngood.config.errors import find_errors

        _refuse(file, find_errors(draft))
    config = build_config(draft)
    _refuse(file, find_overlaps(config))
    return config


def remember_valid(config: Config) -> None:
    """Caches that this config is valid. It makes no store, and a failure to write only costs time."""
    if not _is_remembered(config.store, config.checksum):
        file = _cache_file(config.store)
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(file, config.checksum.encode())


def _is_remembered(store: Path, checksum: str) -> bool:
    try:
        return _cache_file(store).read_bytes() == checksum.encode()
    except OSError:
        return False


def _cache_file(store: Path) -> Path:
    return store / layout.VALID_CONFIG


def _refuse(file: TomlFile, errors: list[str]) -> None:
    if errors:
        count = "an error" if len(errors) == 1 else f"{len(errors)} errors"
        raise ConfigError(
            f"the config {with_tilde(file.path)} has {count}:",
            "Fix what is listed, then try again. docs/config.md describes every key.",
            errors,
        )


def find_overlaps(config: Config) -> list[str]:
    """An error for each store or mirror that overlaps a source, or a mirror that holds the store.

    It runs on every load, since a link can move while the config stays the same.
    """
    mirrors = {f"mirrors.{one.name}.url": one.folder for one in config.mirrors if one.folder}
    found = [
        f"{key}: {with_tilde(folder)} {problem}"
        for key, folder in {"store": config.store, **mirrors}.items()
        for source in config.sources
        for problem in _source_problems(source, folder)
    ]
    found += [
        f"{key}: {with_tilde(folder)} holds the store, which must never be shared. Keep them apart."
        for key, folder in mirrors.items()
        if _inside(config.store, folder)
    ]
    return list(dict.fromkeys(found))


def _source_problems(source: Source, folder: Path) -> Iterator[str]:
    for prefix, root in {"": source.path, **source.places}.items():
        if _inside(root, folder):
            yield f"holds the source {source.name}, which would be recorded from it. Keep them apart."
        elif not all(_is_ignored(source, prefix / inner) for inner in _inside(folder, root)):
            yield f"would be recorded as part of the source {source.name}. Move it, or ignore it there."


def _inside(path: Path, folder: Path) -> set[Path]:
    """The relative paths by which `folder` leads to `path`, as written and with links followed."""
    spellings = product({path, Path(os.path.realpath(path))}, {folder, Path(os.path.realpath(folder))})
    return {inner.relative_to(outer) for inner, outer in spellings if inner.is_relative_to(outer)}


def _is_ignored(source: Source, folder: Path) -> bool:
    from knowngood.config.policy.resolve import Policies

    policies = Policies(source)
    return any(policies.for_folder(str(step), ()) for step in (*folder.parents[:-1], folder))
