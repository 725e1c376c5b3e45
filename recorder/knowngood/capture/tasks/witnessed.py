"""Joins what each witness said of a task's tool calls, and sorts calls and usage into its parts."""

from dataclasses import dataclass, field

from knowngood.capture.tasks.call import Call
from knowngood.capture.tasks.spool import Event
from knowngood.formats.usage import Counts


@dataclass
class Witnessed:
    call: Call
    part: int
    began: float
    finished: bool = False


@dataclass
class Work:
    """Of one part."""

    calls: list[Call] = field(default_factory=list)
    # Each model reply, with its model.
    replies: list[tuple[str, Counts]] = field(default_factory=list)


def work_by_part(events: list[Event]) -> list[Work]:
    """A hook's calls belong to the part in which they began. The rest goes by the transcript's order."""
    parts = [Work() for _ in range(1 + sum(event["event"] == "cut" for event in events))]
    live = witnessed_calls(events)
    replies, told = _transcript(events)
    by_id = {each.call.id: each for each in live if each.call.id}
    nameless: dict[tuple[str | None, str | None], list[Witnessed]] = {}
    for each in reversed(live):
        if not each.call.id:
            nameless.setdefault((each.call.tool, each.call.likeness), []).append(each)

    part, position = 0, -1.0
    order = {id(each): float(index) for index, each in enumerate(live)}
    for call, earlier_replies, is_ours in told:
        alike = nameless.get((call.tool, call.likeness)) if is_ours else None
        found = (by_id.get(call.id) if call.id else None) or (alike.pop() if alike else None)
        if found:
            # Of the outcome the transcript knows best, and of the rest the hook.
            outcome = Call(status=call.status, exit_code=call.exit_code, tail=call.tail, by=call.by)
            found.call = call.updated_by(found.call).updated_by(outcome)
            part, position = found.part, order[id(found)]
        elif is_ours and call.tool:
            live.append(Witnessed(call, part, 0))
            order[id(live[-1])] = position + 0.5
        parts[part].replies += [replies.pop(reply) for reply in earlier_replies]
    parts[-1].replies += replies.values()
    for each in sorted(live, key=lambda each: order[id(each)]):
        parts[each.part].calls.append(each.call)
    return parts


def witnessed_calls(events: list[Event]) -> list[Witnessed]:
    """The calls that were seen as they happened: before, when permission was asked, and after."""
    calls: list[Witnessed] = []
    by_id: dict[str | None, Witnessed] = {}
    part = 0
    for event in events:
        stage = event["event"]
        part += stage == "cut"
        if stage not in ("before", "asked", "after"):
            continue
        call = Call(**event["call"])
        found = by_id.get(call.id) if call.id else None if stage == "before" else _waiting(calls, call)
        if found is None:
            calls.append(found := Witnessed(call, part, event["time"] if stage == "before" else 0))
            by_id[call.id] = found
        found.call = found.call.updated_by(call)
        if stage == "after":
            found.finished = True
            # The wait for a person's answer is not the command's time.
            if found.call.duration is None and found.began and not found.call.asked:
                found.call = found.call._replace(duration=max(event["time"] - found.began, 0))
    return calls


def _waiting(calls: list[Witnessed], call: Call) -> Witnessed | None:
    """The latest unfinished call that a witness with no id may mean."""
    for each in reversed(calls[-200:]):
        alike = each.call.likeness == call.likeness and call.tool in (None, each.call.tool)
        if alike and not each.finished and not (call.asked and each.call.asked):
            return each
    return None


def _transcript(
    events: list[Event],
) -> tuple[dict[str, tuple[str, Counts]], list[tuple[Call, list[str], bool]]]:
    """The last word on each reply. Then each call, the replies that led to it, and whether it is ours."""
    replies: dict[str, tuple[str, Counts]] = {}
    calls: dict[str | None, tuple[Call, list[str], bool]] = {}
    leading: list[str] = []
    for event in events:
        if event["event"] == "reply":
            if event["id"] not in replies:
                leading.append(event["id"])
            replies[event["id"]] = (event["model"], Counts(*event["counts"]))
        elif event["event"] == "told":
            call = Call(**event["call"])
            if call.id in calls:
                earlier, led_by, is_ours = calls[call.id]
                calls[call.id] = (earlier.updated_by(call), led_by, is_ours)
            else:
                calls[call.id] = (call, leading, event["ours"])
                leading = []
    return replies, list(calls.values())
