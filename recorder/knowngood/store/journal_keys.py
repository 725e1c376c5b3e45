"""The keys of the small values that one run leaves in the journal for the next, with types and defaults."""

from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar

from knowngood.model.jsontext import Json

T = TypeVar("T")


@dataclass(frozen=True)
class JournalKey(Generic[T]):
    # The name is in journals on disk, so it stays.
    name: str
    default: T


class LastTrial(TypedDict, total=False):
    time: float
    # The state of things on which the checks passed. None if they did not.
    passed_on: str | None


class Tags(TypedDict, total=False):
    """The commit, tags and marks that were last seen to agree."""

    head: str | None
    refs: dict[str, str]
    marks: list[Json]


class Drift(TypedDict, total=False):
    # The last snapshot that was looked at for news.
    upto: int
    # Until the changes that were announced clear: where they began, their paths, and the commit last checked.
    since: int
    paths: list[str]
    head: str | None


class Flap(TypedDict):
    time: float
    # The snapshot in which it came back unannounced, if it did.
    muted: int | None


# Renewed whenever the file cache stops describing the journal.
EPOCH: JournalKey[str | None] = JournalKey("epoch", None)
# The paths that the last run could not read.
UNREAD: JournalKey[list[str] | None] = JournalKey("unread", None)
# The problems that have been printed once.
TROUBLES: JournalKey[list[str]] = JournalKey("troubles", [])
# Whether a run has followed references. The first that does finds files that were there all along.
FOLLOWED: JournalKey[bool] = JournalKey("followed", False)
TAGS: JournalKey[Tags] = JournalKey("tags", {})
MIRRORS: JournalKey[list[Json]] = JournalKey("mirrors", [])
# When the receipts branch got the commit that it ends in.
REPORTED: JournalKey[dict[str, float]] = JournalKey("reported", {})
# The id of a store that `init --from` has not finished taking over.
ADOPTING: JournalKey[str | None] = JournalKey("adopting", None)
# The ids of the tasks that a handoff may speak of.
HANDOFF_TASKS: JournalKey[list[str] | None] = JournalKey("handoff tasks", None)

TRIAL: JournalKey[LastTrial] = JournalKey("trial", {})
# Since when there has been no alert. None while there is one.
CALM_SINCE: JournalKey[float | None] = JournalKey("calm_since", 0.0)
# The state of things on which time did not earn a tag.
REFUSED: JournalKey[str | None] = JournalKey("refused", None)

DRIFT: JournalKey[Drift | None] = JournalKey("drift", None)
# For each change that was announced lately, by a keyed hash, when it was last made.
FLAPS: JournalKey[dict[str, Flap]] = JournalKey("flaps", {})
# The event and subject of each alert that was sent and has not cleared.
ANNOUNCED: JournalKey[dict[str, list[str]]] = JournalKey("told", {})
# Why each notify target last failed.
UNREACHED: JournalKey[dict[str, str]] = JournalKey("unreached", {})
