"""An edit that starts or stops the loading of a file is as risky as that file's coming or going."""

from collections.abc import Iterable
from dataclasses import replace

from knowngood.capture.compare.pair import Pair
from knowngood.model.address import Address
from knowngood.model.records import Change
from knowngood.model.state import CONTENT
from knowngood_filters.model import Assessment, Difference
from knowngood_filters.reasons import is_guarded


def with_what_they_load(changes: list[Change], pairs: Iterable[Pair]) -> list[Change]:
    changes = list(changes)
    for pair in pairs:
        was, now = (entry and entry.loaded_by for entry in (pair.old, pair.new))
        if not pair.old or bool(was) == bool(now):
            continue
        name, loader = pair.path.rpartition("/")[2], Address.parse(was or now or "").path
        cause = next(
            (n for n, each in enumerate(changes) if each.path == loader and _names(each, name)), None
        )
        if cause is None or changes[cause].risk == "high":
            continue
        if not pair.new:
            changes = [
                _gone_with(changes[cause], each) if each.path == pair.path else each for each in changes
            ]
        elif (found := _assess_start(pair) if now else _assess_stop(pair)).risk == "high":
            why = f"{name} is {'now' if now else 'no longer'} loaded: {found.why}"
            changes[cause] = replace(changes[cause], category=found.category, risk="high", why=why)
    return changes


def _names(change: Change, name: str) -> bool:
    """Whether the name stands on one side of it alone."""
    return (name in str(change.old)) != (name in str(change.new))


def _gone_with(cause: Change, change: Change) -> Change:
    """A script that is deleted along with the job that ran it is no news of its own."""
    is_plain = change.role == "code" and change.risk == "high" and not is_guarded(change)
    return replace(change, risk=cause.risk, why="it is gone, and nothing runs it now") if is_plain else change


def _assess_start(pair: Pair) -> Assessment:
    if pair.runs_unasked:
        return Assessment("tools", "high", "it runs unasked")
    return pair.assess(Difference((), "added", new=_text(pair, is_new=True)))


def _assess_stop(pair: Pair) -> Assessment:
    removed = Difference((), "removed", old=_text(pair, is_new=False))
    is_read = pair.role.role == "instructions"
    return pair.guarded(removed, pair.assess(removed) if is_read else Assessment("other", "low", ""))


def _text(pair: Pair, *, is_new: bool) -> str:
    entry, state = (pair.new, pair.after) if is_new else (pair.old, pair.before)
    return pair.text(state) if entry and entry.policy.holds_text and CONTENT in entry.parts else ""
