"""An edit that starts or stops the loading of a file is as risky as that file's coming or going."""

from collections.abc import Callable
from dataclasses import replace

from knowngood.capture.compare.pair import Pair
from knowngood.model.address import Address
from knowngood.model.records import Change
from knowngood.model.state import CONTENT, State
from knowngood_filters.identity import leaves
from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Difference, Value
from knowngood_filters.reasons import is_guarded
from knowngood_filters.suffixes import PROSE_SUFFIXES, SCRIPT_SUFFIXES

_FILE_NAME = regex(r"[\w.-]+")


def with_what_they_load(changes: list[Change], before: State, pair_at: Callable[[str], Pair]) -> list[Change]:
    changes = list(changes)
    for number, pair in _files_named_by(changes, before, pair_at):
        cause, name = changes[number], pair.path.rpartition("/")[2]
        was, now = (entry and entry.loaded_by for entry in (pair.old, pair.new))
        if bool(was) == bool(now) or Address.parse(was or now or "").path != cause.path:
            continue
        if not pair.new:
            changes = [_gone_with(cause, each) if each.path == pair.path else each for each in changes]
        elif (found := _assess_start(pair) if now else _assess_stop(pair)).risk == "high":
            why = f"{name} is {'now' if now else 'no longer'} loaded: {found.why}"
            changes[number] = replace(cause, category=found.category, risk="high", why=why)
    return changes


def _files_named_by(
    changes: list[Change], before: State, pair_at: Callable[[str], Pair]
) -> list[tuple[int, Pair]]:
    """Each recorded file whose name an edit brings or drops, if that is no alarm yet, with its position."""
    naming: dict[str, list[int]] = {}
    for number, each in enumerate(changes):
        if each.risk != "high" and each.aspect == "content" and not each.is_work_product:
            for name in _names_in(each.old) ^ _names_in(each.new):
                naming.setdefault(name, []).append(number)
    paths = before.entries if naming else ()
    return [(number, pair_at(path)) for path in paths for number in naming.get(path.rpartition("/")[2], ())]


def _names_in(value: Value) -> set[str]:
    texts = (leaf for _, leaf in leaves(value) if isinstance(leaf, str))
    words = (word.rstrip(".") for text in texts for word in _FILE_NAME.findall(text))
    return {word for word in words if word.endswith((*PROSE_SUFFIXES, *SCRIPT_SUFFIXES))}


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
