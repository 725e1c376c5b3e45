"""Small file operations that every part must do the same way."""

import os
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from knowngood_mirror.disk import replacing, sync_path, take_lock, write_atomically

__all__ = ["is_within", "replacing", "sync_path", "take_lock", "way_to", "with_tilde", "write_atomically"]


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. It works for addresses too."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def way_to(path: str) -> Iterator[str]:
    """Each folder above the path, outermost first, and then the path. It works for JSON Pointers too."""
    return accumulate(path.split("/"), "{}/{}".format)


def with_tilde(path: str | Path) -> str:
    """The path as a person would type it."""
    text, home = str(path), (os.environ.get("HOME") or os.path.expanduser("~")).rstrip("/")
    return "~" + text[len(home) :] if home and is_within(text, home) else text
