"""A file's extended attributes. On Linux its ACL is one of them."""

import os
from contextlib import suppress
from pathlib import Path

# Python has these calls on Linux only. Elsewhere a file keeps its attributes by being written in place.
CAN_COPY = hasattr(os, "listxattr")


def read_attributes(path: Path) -> dict[str, str]:
    """Each value in hex, by name. Empty where the file system has none."""
    with suppress(OSError):
        return {name: os.getxattr(path, name).hex() for name in (os.listxattr(path) if CAN_COPY else ())}
    return {}


def write_attributes(path: Path, wanted: dict[str, str]) -> list[str]:
    """Gives the file exactly these. Returns a note on each that it would not take."""
    has, notes = read_attributes(path), []
    for name in has.keys() - wanted.keys():
        # A security label is the kernel's to give.
        with suppress(OSError):
            os.removexattr(path, name)
    for name, value in wanted.items():
        try:
            if has.get(name) != value:
                os.setxattr(path, name, bytes.fromhex(value))
        except OSError as error:
            notes.append(f"its attribute {name} could not be kept: {error.strerror}")
    return notes
