"""Names that are safe as a folder in the mirror and as part of a git ref."""

import re
import unicodedata
from collections.abc import Collection

_LONGEST = 64


def is_safe_name(name: str) -> bool:
    return len(name) <= _LONGEST and bool(re.fullmatch(r"\w[\w.-]*", name)) and is_branch_name(name)


def is_branch_name(name: str) -> bool:
    """Whether `git check-ref-format --branch` would accept the name."""
    if name in ("HEAD", "@") or name.startswith("-") or name.endswith("."):
        return False
    if not name.isprintable() or re.search(r"[ ~^:?*\[\\]|\.\.|@\{", name):
        return False
    return all(part and not part.startswith(".") and not part.endswith(".lock") for part in name.split("/"))


def safe_name(text: str, fallback: str) -> str:
    """The safe name nearest to `text`."""
    name = re.sub(r"[^\w.-]+|\.{2,}", "-", unicodedata.normalize("NFC", text)).lstrip(".-")
    # Room is left for the number that makes it unique.
    name = re.sub(r"\.lock$", "-lock", name[: _LONGEST - 4].rstrip(".-"))
    return name if is_safe_name(name) else fallback


def unique_name(name: str, taken: Collection[str]) -> str:
    """`name`, numbered if it is taken. Case is ignored, as some file systems ignore it."""
    folded = {other.casefold() for other in taken}
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)
