"""Keeps the recorder from recording itself."""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from knowngood.config.model import Config, Source
from knowngood.model.system.files import with_tilde


def find_overlaps(config: Config) -> list[str]:
    """Asked on every load, since a link can move while the config stays the same."""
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
