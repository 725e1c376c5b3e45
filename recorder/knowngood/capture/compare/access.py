"""A file's mode and owner: who may read, write and run it."""

import stat
from collections.abc import Iterator

from knowngood.capture.compare.pair import Pair
from knowngood.model.records import Change
from knowngood.model.state import Entry, format_of
from knowngood_filters.model import Assessment, Difference
from knowngood_filters.secrets.placeholder import PLACEHOLDER


def compare_access(pair: Pair, old: Entry, new: Entry) -> Iterator[Change]:
    if old.mode and new.mode and old.mode != new.mode:
        assessment = _assess_mode(pair, new, int(old.mode, 8), int(new.mode, 8))
        yield pair.change(Difference((), "changed", old.mode, new.mode), assessment, "mode")
    if old.owner and new.owner and old.owner != new.owner:
        assessment = Assessment("permissions", "medium", "its owner changed")
        yield pair.change(Difference((), "changed", old.owner, new.owner), assessment, "owner")


def _assess_mode(pair: Pair, entry: Entry, old: int, new: int) -> Assessment:
    gained, lost = new & ~old, old & ~new
    if gained & (stat.S_IRGRP | stat.S_IROTH) and _holds_secrets(pair, entry):
        return Assessment("permissions", "high", "it holds secrets, and others can now read it")
    if gained & (stat.S_IWOTH | stat.S_ISUID | stat.S_ISGID):
        return Assessment("permissions", "high", "its mode was opened up")
    if lost & stat.S_IRUSR:
        return Assessment("health", "high", "its owner can no longer read it")
    if lost & stat.S_IXUSR and _is_program(pair, entry):
        return Assessment("health", "high", "it no longer runs (it lost its execute bit)")
    if gained:
        return Assessment("permissions", "medium", "its mode was opened up")
    return Assessment("permissions", "low", "its mode was tightened")


def _holds_secrets(pair: Pair, entry: Entry) -> bool:
    """A fingerprinted file or table is all placeholders."""
    return bool(entry.secrets) or any(PLACEHOLDER.search(pair.text(pair.after, part)) for part in entry.parts)


def _is_program(pair: Pair, entry: Entry) -> bool:
    has_no_suffix = "." not in pair.path.rpartition("/")[2]
    return pair.is_code or entry.shape == "binary" or (has_no_suffix and format_of(entry) == "text")
