"""Small file operations that every part must do the same way."""

import os
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from knowngood_mirror.disk import sync, sync_path


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """After a crash, `path` holds its old bytes or all of the new ones."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(file.fileno(), mode)
            sync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A rename is durable only once its folder is."""
    sync_path(folder)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Serves for addresses too."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def way_to(path: str) -> Iterator[str]:
    """Each folder that the path lies in, outermost first, and then the path. Serves for keys too."""
    return accumulate(path.split("/"), "{}/{}".format)


def with_tilde(path: str | Path) -> str:
    """The path as a person would type it."""
    text, home = str(path), (os.environ.get("HOME") or os.path.expanduser("~")).rstrip("/")
    return "~" + text[len(home) :] if home and is_within(text, home) else text
