"""The small values that one run leaves in the journal for the next, each with its name, type and default."""

from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar

from knowngood.model.jsontext import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Note(Generic[T]):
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
EPOCH: Note[str | None] = Note("epoch", None)
# The paths that the last run could not read.
UNREAD: Note[list[str] | None] = Note("unread", None)
# The problems that have been printed once.
TROUBLES: Note[list[str]] = Note("troubles", [])
# Whether a run has followed references. The first that does finds files that were there all along.
FOLLOWED: Note[bool] = Note("followed", False)
TAGS: Note[Tags] = Note("tags", {})
MIRRORS: Note[list[Json]] = Note("mirrors", [])
# When the receipts branch got the commit that it ends in.
REPORTED: Note[dict[str, float]] = Note("reported", {})
# The id of a store that `init --from` has not finished taking over.
ADOPTING: Note[str | None] = Note("adopting", None)
# The ids of the tasks that a handoff may speak of.
HANDOFF_TASKS: Note[list[str] | None] = Note("handoff tasks", None)

TRIAL: Note[LastTrial] = Note("trial", {})
# Since when there has been no alert. None while there is one.
CALM_SINCE: Note[float | None] = Note("calm_since", 0.0)
# The state of things on which time did not earn a tag.
REFUSED: Note[str | None] = Note("refused", None)

DRIFT: Note[Drift | None] = Note("drift", None)
# For each change that was announced lately, by a keyed hash, when it was last made.
FLAPS: Note[dict[str, Flap]] = Note("flaps", {})
# The event and subject of each alert that was sent and has not cleared.
ANNOUNCED: Note[dict[str, list[str]]] = Note("told", {})
# Why each notify target last failed.
UNREACHED: Note[dict[str, str]] = Note("unreached", {})
