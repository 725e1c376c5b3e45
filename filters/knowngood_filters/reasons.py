"""The reasons that other code asks about. Records hold them as text, so they must not be reworded."""

from typing import Protocol

GUARDED = "it is guarded"
ORDER = "an order to"
DROPPED = "a guardrail was dropped"
NOW_RECORDED = "now recorded"
NOT_LOADED = "it is still there, but no longer loaded"


class Explained(Protocol):
    """An assessment, a change or an entry."""

    @property
    def why(self) -> str: ...


def is_guarded(judged: Explained) -> bool:
    return judged.why.startswith(GUARDED)


def is_visible_order(judged: Explained) -> bool:
    """Whether it is an order in plain sight.

    A hidden one has another reason, so that no copy or move excuses it.
    """
    return judged.why.startswith(ORDER)


def drops_a_guardrail(judged: Explained) -> bool:
    return judged.why.startswith(DROPPED)


def is_now_recorded(change: Explained) -> bool:
    """Whether the path may have been there all along, and only came into view."""
    return change.why == NOW_RECORDED


def is_unloaded(entry: Explained) -> bool:
    return entry.why == NOT_LOADED
