"""Refuses a store or mirror of a newer format. Hooks import this, so it loads little."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from knowngood.model import store_layout as layout
from knowngood.model.errors import KnowngoodError
from knowngood.model.store_layout import FORMAT
from knowngood.model.system.files import with_tilde

_SQLITE = b"SQLite format 3\0"

_USER_VERSION = slice(60, 64)


def require_known_format(identity: dict[str, Any], where: str) -> None:
    if identity["format"] > FORMAT:
        raise KnowngoodError(
            f"{where} has format {identity['format']}, and this knowngood reads up to {FORMAT}",
            "Upgrade knowngood. Nothing was changed.",
        )


def require_known_store(store: Path) -> None:
    """Raises if a newer release wrote the store.

    Don't call it while the journal is open: closing its file drops this process's SQLite locks on it.
    """
    with suppress(OSError, ValueError, LookupError, TypeError):
        require_known_format(json.loads((store / layout.IDENTITY).read_bytes()), with_tilde(store))
    with suppress(OSError), open(store / layout.JOURNAL, "rb") as journal:
        header = journal.read(_USER_VERSION.stop)
        if header.startswith(_SQLITE):
            require_known_format({"format": int.from_bytes(header[_USER_VERSION])}, with_tilde(journal.name))
