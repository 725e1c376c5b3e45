"""Files and folders that only their owner can read, whatever the umask."""

import os
from pathlib import Path

from knowngood_mirror.disk import sync, sync_path


def make_private_folder(path: Path) -> None:
    if not path.parent.is_dir():
        make_private_folder(path.parent)
    path.mkdir(0o700, exist_ok=True)
    path.chmod(0o700)


def write_private(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file whole. The caller holds the repository's lock, so the draft's name can be fixed."""
    draft = path.with_name(path.name + ".draft")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(data)
        if durable:
            file.flush()
            sync(file.fileno())
    os.replace(draft, path)
    if durable:
        sync_path(path.parent)


def write_note(path: Path, text: str, *, durable: bool = False) -> None:
    write_private(path, text.encode(), durable=durable)


def read_note(path: Path) -> str | None:
    try:
        return path.read_text("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
