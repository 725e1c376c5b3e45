"""Makes checkpoints of a task's events. An agent's session gives one for each stretch up to a code commit."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise, takewhile

from knowngood.capture.tasks.call import Call
from knowngood.capture.tasks.edits import FileEdit, net_files
from knowngood.capture.tasks.spool import Event
from knowngood.capture.tasks.witnessed import Work, work_by_part
from knowngood.formats.usage import Counts
from knowngood.model.checkpoint import (
    NO_WORK_TREE,
    Checkpoint,
    Claims,
    CodeCommit,
    Command,
    File,
    Permission,
    RuntimeChange,
    TaskState,
    Usage,
)
from knowngood.model.system.files import is_within, with_tilde

# What our own bookkeeping adds says nothing of when the task was last heard of.
_SIGNS_OF_LIFE = ("start", "prompt", "before", "asked", "after", "claims", "stop", "cut", "end")


@dataclass(frozen=True)
class Part:
    checkpoint: Checkpoint
    # Oldest first.
    edits: list[FileEdit]


def new_id(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return f"{moment:%Y%m%d-%H%M%S}-{moment.microsecond // 4000:02x}{os.urandom(2).hex()}"


def assemble(events: list[Event], state: TaskState) -> list[Part]:
    """Builds a task's parts from its events.

    `state` is that of the last part. The others ended with their commit.
    """
    stretches, works = _claims_moved_back(split_at_cuts(events)), work_by_part(events)
    parts = [
        _with_undo(_part(events[0], stretch, work), stretch, events)
        for stretch, work in zip(stretches, works, strict=True)
    ]
    last = parts[-1].checkpoint
    if len(parts) > 1 and is_empty(last):
        # The reply that follows a commit is no task of its own.
        works[-2].replies += works[-1].replies
        return [*parts[:-2], _with_undo(_part(events[0], stretches[-2], works[-2]), stretches[-2], events)]
    return [*parts[:-1], replace(parts[-1], checkpoint=replace(last, state=state))]


def _with_undo(part: Part, stretch: list[Event], events: list[Event]) -> Part:
    """A task that has gone on to edit files since it was undone is undone no longer."""
    for undo in reversed(of_kind(events, "undone")):
        later = [event for event in stretch if event["time"] > undo["time"]]
        if undo["id"] == part.checkpoint.id and not edits_in(later):
            marked = replace(part.checkpoint, undone=undo["undone"], not_undone=undo["not_undone"])
            return replace(part, checkpoint=marked)
    return part


def is_empty(checkpoint: Checkpoint) -> bool:
    """Whether nothing happened. An agent that used no tool did not cause what changed around it."""
    done = checkpoint.files or checkpoint.commits or checkpoint.commands or checkpoint.tools
    return not (done or checkpoint.claims or (checkpoint.runtime and checkpoint.trigger != "hook"))


def split_at_cuts(events: list[Event]) -> list[list[Event]]:
    """Each stretch opens with a `start` or a `cut`."""
    stretches: list[list[Event]] = [[]]
    for event in events:
        if event["event"] == "cut":
            stretches.append([])
        stretches[-1].append(event)
    return stretches


def _claims_moved_back(stretches: list[list[Event]]) -> list[list[Event]]:
    """What is claimed after a commit, before any new edit or check, speaks of the work that was committed."""
    for earlier, later in pairwise(stretches):
        for claims in of_kind([*takewhile(lambda event: not _is_new_work(event), later)], "claims"):
            later.remove(claims)
            earlier.append(claims)
    return stretches


def _is_new_work(event: Event) -> bool:
    return bool(event.get("edits")) or "checked" in event.get("call", ())


def edits_in(events: list[Event]) -> list[FileEdit]:
    return [FileEdit.from_json(edit) for look in of_kind(events, "look") for edit in look["edits"]]


def of_kind(events: list[Event], *kinds: str) -> list[Event]:
    return [event for event in events if event["event"] in kinds]


def turns_in(events: list[Event]) -> list[list[int]]:
    """The snapshots around each stretch of work. Those of one stretch that follow each other are joined."""
    turns: list[list[int]] = []
    last = None
    for event in of_kind(events, "start", "cut", "pause", "snapshot"):
        number = event["number"] if event["event"] == "snapshot" else event["snapshot"]
        if event["event"] == "snapshot" and last and number and number > last:
            turns.append([turns.pop()[0] if turns and turns[-1][1] == last else last, number])
        last = number or last
    return turns


def edits_digest(edits: list[FileEdit]) -> str:
    """The same for as long as the task's files stand as they are. Checks may write ignored ones."""
    return hashlib.sha256(
        ascii(net_files([each for each in edits if not each.is_ignored])).encode()
    ).hexdigest()[:16]


def _part(start: Event, events: list[Event], work: Work) -> Part:
    opening, edits, looks = events[0], edits_in(events), of_kind(events, "look")
    snapshots = of_kind(events, "snapshot")
    prompts = [event["line"] for event in of_kind(events, "prompt") if event.get("line")]
    folder, final = start["folder"], edits_digest(edits)
    checkpoint = Checkpoint(
        id=opening["id"],
        task=prompts[0] if prompts else start["task"],
        task_from_prompt=bool(prompts),
        trigger=start["trigger"],
        state="ended",
        started=_moment(opening["time"]),
        updated=_moment(of_kind(events, *_SIGNS_OF_LIFE)[-1]["time"]),
        folder=with_tilde(folder),
        agent=start["agent"],
        session=start["session"],
        scope=start["scope"],
        evidence=start["evidence"],
        snapshot_before=opening["snapshot"],
        snapshot_after=snapshots[-1]["number"] if snapshots else None,
        runtime=[RuntimeChange.from_json(each) for each in (snapshots[-1]["changes"] if snapshots else ())],
        head_before=looks[0]["head_before"] if looks else None,
        head_after=looks[-1]["head"] if looks else None,
        files=_files(edits, work.calls, folder),
        commits=[CodeCommit.from_json(commit) for look in looks for commit in look["commits"]],
        commands=[_command(call, final) for call in work.calls if call.command],
        tools=dict(Counter(call.tool for call in work.calls if call.tool).most_common()),
        permissions=[
            _permission(call, folder) for call in work.calls if call.asked or call.status == "denied"
        ],
        modes=list(dict.fromkeys(call.mode for call in work.calls if call.mode)),
        usage=_usage(work.replies),
        claims=_claims(of_kind(events, "claims")),
        unseen=sorted({why for look in looks for why in look.get("unseen", ())})
        if start["reflog"]
        else [NO_WORK_TREE],
        turns=turns_in(events),
    )
    return Part(replace(checkpoint, flags=_flags(checkpoint)), edits)


def _moment(seconds: float) -> str:
    """To the millisecond, since tasks can follow each other within a second."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def shown_path(path: str, folder: str) -> str:
    return os.path.relpath(path, folder) if is_within(path, folder) else with_tilde(path)


def _files(edits: list[FileEdit], calls: list[Call], folder: str) -> list[File]:
    written = {
        shown_path(path, folder) for call in calls if call.status == "passed" for path in call.paths or ()
    }
    touched = sorted(written - {edit.path for edit in edits})
    return [*net_files(edits), *(File(path, "touched") for path in touched)]


def _command(call: Call, final_edits: str) -> Command:
    status = call.status or "unknown"
    return Command(
        call.command or "",
        status,
        0 if status == "passed" else None if status == "denied" else call.exit_code,
        None if call.duration is None or status == "denied" else round(call.duration, 3),
        check=call.checked is not None,
        stale=bool(call.checked) and call.checked != final_edits,
        tail=None if status == "passed" else call.tail or None,
    )


def _permission(call: Call, folder: str) -> Permission:
    return Permission(
        call.tool or "unknown",
        "denied" if call.status == "denied" else "allowed" if call.status else "unknown",
        call.by or "unknown",
        call.mode,
        call.command,
        shown_path(call.paths[0], folder) if call.paths else None,
        call.domain,
    )


def _usage(replies: list[tuple[str, Counts]]) -> Usage:
    total, by_model = Counts(), dict[str, Counts]()
    for model, counts in replies:
        total, by_model[model] = total.plus(counts), by_model.get(model, Counts()).plus(counts)
    return Usage(*total, {model: counts._asdict() for model, counts in by_model.items() if any(counts)})


def _claims(events: list[Event]) -> Claims:
    return Claims(**{name: [text for event in events for text in event[name]] for name in vars(Claims())})


def _flags(checkpoint: Checkpoint) -> list[str]:
    if not checkpoint.claims.done:
        return []
    if not checkpoint.checks:
        return ["claimed as done, but no check ran"]
    flags = []
    for check in checkpoint.checks:
        if check.status != "passed":
            flags.append(f"claimed as done, but the last check {STATUS_WORDS[check.status]}: {check.command}")
        elif check.stale:
            flags.append(f"claimed as done, but a check is stale, from before the last edit: {check.command}")
    return flags


STATUS_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "timed_out": "timed out",
    "could_not_run": "could not run",
    "denied": "was denied",
    "unknown": "has no known outcome",
}
