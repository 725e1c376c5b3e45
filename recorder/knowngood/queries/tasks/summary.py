"""A checkpoint in a few words, for a list or a commit's subject."""

from collections import Counter

from knowngood.model.checkpoint import Checkpoint
from knowngood.model.words import plural


def summary(checkpoint: Checkpoint) -> str:
    counted = (
        (len(checkpoint.files), "file"),
        (len(checkpoint.commits), "commit"),
        (len(checkpoint.runtime), "runtime change"),
    )
    pieces = [plural(count, noun) for count, noun in counted if count]
    if checkpoint.commands:
        statuses = Counter(each.status for each in checkpoint.commands)
        outcomes = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in statuses.items())
        pieces.append(f"{plural(len(checkpoint.commands), 'command')} ({outcomes})")
    if checkpoint.flags:
        pieces.append("claims flagged")
    if not pieces or (checkpoint.unseen and not checkpoint.files):
        pieces.append(without_edits(checkpoint))
    text = ", ".join(pieces)
    return text if checkpoint.standing == "ended" else f"{checkpoint.standing}; {text}"


def without_edits(checkpoint: Checkpoint) -> str:
    """What can be said of the work tree of a task that lists no file."""
    if checkpoint.unseen:
        return "edits not known"
    return "nothing changed" if checkpoint.head_before == checkpoint.head_after else "only HEAD moved"
