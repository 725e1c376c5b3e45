"""The placeholders of purged values, so that such a value stays hidden wherever it turns up again."""

from pathlib import Path

from knowngood.model import store_layout as layout
from knowngood.model.system.files import write_atomically


def hidden_values(store: Path) -> list[str]:
    try:
        return (store / layout.HIDDEN).read_text(errors="replace").split()
    except FileNotFoundError:
        return []


def keep_hidden(store: Path, placeholder: str) -> None:
    placeholders = sorted({*hidden_values(store), placeholder})
    write_atomically(store / layout.HIDDEN, "".join(f"{each}\n" for each in placeholders).encode())
