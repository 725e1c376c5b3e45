"""What changes are measured from: a known-good point, with all that was accepted since laid over it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from knowngood.capture.compare.merge import with_value
from knowngood.capture.compare.merge_text import text_with_value
from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import parsed, with_text
from knowngood.model.decision import Decision
from knowngood.model.records import Change
from knowngood.model.state import State, format_of, split_path
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.lines import without_accepted_lines
from knowngood.queries.review.partial import taken_back, with_entry_of
from knowngood.store.marks import last_approved
from knowngood_filters.identity import ABSENT, descend, embedded
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import is_now_recorded


def review_baseline(reader: Reader) -> Revision:
    """The state that a person last approved.

    A tag that checks or time earned settles only the changes that need no review.
    """
    start, good = Revision(last_approved(reader.marks) or reader.first.snapshot), reader.known_good
    if good and good.snapshot > start.number:
        changes = changes_between(reader, start, Revision(good.snapshot))
        unread = {name for change in changes if change.needs_review for name in change.paths}
        settled = [change for change in changes if unread.isdisjoint(change.paths)]
        start = _with_paths(reader, start, settled, good.snapshot) if unread else Revision(good.snapshot)
    return with_accepted(reader, start)


def with_accepted(reader: Reader, start: Revision) -> Revision:
    """`start`, with every change that was accepted since laid over it."""
    since = (each for each in reader.decisions if each.verdict == "accepted" and each.snapshot > start.number)
    for number, alike in groupby(since, key=lambda each: each.snapshot):
        decisions = [each for each in alike if number >= start.accepted.get(each.change.path, 0)]
        if not reader.history.index.numbered(number):
            continue
        for source in sorted({split_path(each.change.path)[0] for each in decisions}):
            start = _with_source(reader, start, source, number)
        whole = [each.change for each in decisions if each.whole]
        start = _with_paths(reader, start, whole, number)
        for path in {each.change.path for each in decisions} - {change.path for change in whole}:
            own = [each for each in decisions if each.change.path == path]
            start = with_late_arrivals(reader, start, [path], number)
            start = replace(start, state=_with_parts(reader, start, own))
    return start


def with_late_arrivals(reader: Reader, start: Revision, paths: Iterable[str], until: int) -> Revision:
    """`start`, with the paths that came into view after it as they were first recorded."""
    for path in paths:
        start = _with_source(reader, start, split_path(path)[0], until)
        if path not in start.accepted:
            history = reader.history.index.changes(start.number, until, path)
            if first := next((each for each in history if is_now_recorded(each[1])), None):
                start = _with_paths(reader, start, [first[1]], first[0])
    return start


def _with_source(reader: Reader, start: Revision, source: str, until: int) -> Revision:
    """`start`, with a source that joined since as it was first recorded."""
    state = reader.state(start)
    joined = None if source in state.sources else reader.history.index.first_within(source, start.number)
    if joined is None or joined > until or source not in (first := reader.history.state(joined)).sources:
        return start
    own = {path: entry for path, entry in first.entries.items() if split_path(path)[0] == source}
    state = replace(state.updated(own, {}), sources={**state.sources, source: first.sources[source]})
    return replace(start, state=state, accepted={**start.accepted, **dict.fromkeys(own, joined)})


def _with_paths(reader: Reader, start: Revision, changes: Sequence[Change], number: int) -> Revision:
    """`start`, with the paths of these changes as snapshot `number` has them."""
    state, then = reader.state(start), reader.history.state(number)
    paths = {path for change in changes for path in change.paths}
    state = state.updated({path: then.entries.get(path) for path in paths}, {})
    sources = {name: source for name, source in state.sources.items() if name not in paths}
    sources |= {name: source for name, source in then.sources.items() if name in paths}
    key_id = then.key_id if any(change.aspect == "key" for change in changes) else state.key_id
    state = replace(state, sources=sources, key_id=key_id)
    return replace(start, state=state, accepted={**start.accepted, **dict.fromkeys(paths, number)})


def _with_parts(reader: Reader, start: Revision, decisions: Sequence[Decision]) -> State:
    """`start`'s state, with one path as the decisions' snapshot has it, less the changes not accepted."""
    accepted, then = [each.change for each in decisions], Revision(decisions[0].snapshot)
    path, old, new = accepted[0].path, reader.state(start), reader.state(then)
    if any(each.withheld for state in (old, new) if (each := state.entries.get(path))):
        return old
    changes = changes_between(reader, start, then, only=path)
    places = {(each.key, each.aspect, each.kind) for each in accepted if each.line is None}
    keyed = [
        each for each in changes if each.line is None and (each.key, each.aspect, each.kind) not in places
    ]
    left = [*keyed, *without_accepted_lines([each for each in changes if each.line is not None], accepted)]
    state = taken_back(old, new, left, [each for each in changes if each not in left])
    found = {each.key for each in changes}
    for change in (each for each in accepted if each.key not in found and each.line is None):
        state = _with_inner_value(state, change)
    for name in {name for change in accepted for name in change.paths}:
        old = with_entry_of(old, state, name)
    return old


def _with_inner_value(state: State, change: Change) -> State:
    """The state, with a key that was accepted inside a map or list which came or went as a whole."""
    entry = state.entries.get(change.path)
    document = entry and entry.kind == "file" and parsed(recorded_text(state, change.path), format_of(entry))
    if not (entry and document) or change.kind == "removed":
        return state
    key, value = parse_key(change.key), document.value
    depth = next(depth for depth in reversed(range(len(key))) if descend(value, key[:depth]) is not ABSENT)
    inner = change.new
    for segment in reversed(key[depth + 1 :]):
        inner = [inner] if segment.isdecimal() or "=" in segment else {segment: inner}
    holder = embedded(descend(value, key[:depth]))
    merged = (
        [*holder, inner]
        if isinstance(holder, list)
        else {**(holder if isinstance(holder, dict) else {}), key[depth]: inner}
    )
    text = text_with_value(
        recorded_text(state, change.path), format_of(entry), with_value(value, key[:depth], merged)
    )
    return with_text(state, change.path, text)
