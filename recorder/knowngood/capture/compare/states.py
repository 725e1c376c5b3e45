"""Two states, path by path: what came, went, was renamed or changed."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from knowngood.capture.compare.access import compare_access
from knowngood.capture.compare.alarms import quieted
from knowngood.capture.compare.content import broken, compare_content, has_collapsed, whole_content
from knowngood.capture.compare.databases import compare_database, whole_database
from knowngood.capture.compare.events import as_events
from knowngood.capture.compare.loading import with_what_they_load
from knowngood.capture.compare.pair import Finding, Findings, Pair
from knowngood.capture.compare.policies import compare_keys, compare_sources, policy_change
from knowngood.capture.compare.readability import compare_readability, obstacles_in
from knowngood.capture.compare.renames import find_renames
from knowngood.capture.compare.summaries import compare_file_figures, compare_writes
from knowngood.config.policy.generic import BULK_DATA
from knowngood.config.policy.resolve import USER, Policies
from knowngood.formats.encoding import NOT_TEXT, is_retired
from knowngood.model import limits, words
from knowngood.model.address import is_outside
from knowngood.model.records import Change, Receipt
from knowngood.model.state import CONTENT, Entry, State, encoding_of, split_path
from knowngood.model.system.files import way_to
from knowngood_filters.model import Assessment, Difference, Skip, Value
from knowngood_filters.noise.health import is_failing
from knowngood_filters.reasons import (
    NOT_LOADED,
    NOW_RECORDED,
    drops_a_guardrail,
    is_guarded,
    is_unloaded,
    is_visible_order,
)


def compare_states(
    before: State,
    after: State,
    paths: Iterable[str],
    policies: Mapping[str, Policies],
    never_skip: Mapping[str, Collection[str]] | None = None,
    *,
    itemized: bool = False,
    first_content: bool = True,
    widened: Collection[str] = (),
    compare: Callable[[Pair], Iterable[Finding]] | None = None,
) -> Findings:
    """Looks at `paths` alone. `never_skip` are keys, by path, that no rule may skip.

    Unless `itemized`, very many differences in one file or table are one change. Without `first_content`,
    the paths of a new source are only named, as the record has them. In the `widened` sources,
    more is looked at than before. `compare` stands in for `compare_pair`.
    """
    compare = compare or compare_pair
    most = math.inf if itemized else limits.DIFFERENCES
    in_order = sorted(set(paths))

    def pair_at(path: str) -> Pair:
        return Pair(
            path, before, after, policies.get(split_path(path)[0]), (never_skip or {}).get(path, ()), most
        )

    def differing() -> Iterator[Pair]:
        """Made anew each time, since a first run has one for every file."""
        pairs = (pair_at(path) for path in in_order if split_path(path)[0] in after.sources)
        return (pair for pair in pairs if pair.old != pair.new)

    findings: list[Finding] = [*compare_keys(before, after), *compare_sources(before, after)]
    renamed = find_renames(differing)
    old_names = {old.path for old in renamed.values()}
    for pair in differing():
        if earlier := renamed.get(pair.path):
            moved = [_rename(earlier, pair), *compare(pair.continuing(earlier))]
            findings += quieted(pair, moved) if earlier.is_output else moved
        elif split_path(pair.path)[0] in widened and _is_newly_covered(pair):
            findings.append(
                pair.change(Difference((), "added"), Assessment("other", "low", NOW_RECORDED), "first")
            )
        elif pair.path not in old_names:
            findings += quieted(pair, compare(pair))
    changes = [each for each in findings if isinstance(each, Change)]
    changes = with_what_they_load(changes, before, pair_at)
    changes = as_events(changes, before, after, policies)
    return Findings(
        with_first_content(changes, after) if first_content else changes,
        [each for each in findings if isinstance(each, Receipt)],
    )


def with_first_content(changes: Iterable[Change], state: State) -> list[Change]:
    """Gives each path that is recorded for the first time its content as its new value."""
    nothing = State()

    def content(path: str) -> Value:
        entry = state.entries[path]
        is_text = CONTENT in entry.parts and not entry.policy.holds_raw_bytes
        if is_text and encoding_of(entry) == "utf-8":
            return state.blob(entry.parts[CONTENT]).decode(errors="replace")
        pair = Pair(path, nothing, state, None)
        return pair.text(state) if is_text else _whole(pair, state)

    return [replace(each, new=content(each.path)) if each.aspect == "first" else each for each in changes]


def compare_pair(pair: Pair) -> Iterable[Finding]:
    old, new = pair.old, pair.new
    if any(entry.withheld for entry in pair.entries):
        if old and new and old.policy != new.policy:
            return [policy_change(pair, old, new)]
        return [pair.withheld()]
    if old and new and is_unloaded(new):
        unloaded = Difference((), "changed", old.policy, new.policy)
        return [pair.change(unloaded, Assessment("other", "low", NOT_LOADED), "policy")]
    if old and new and is_unloaded(old):
        return _came_or_went(replace(pair, before=pair.before.updated({pair.path: None}, {})), new)
    if old and new:
        return _changed(pair, old, new)
    if new and is_first_sight(pair):
        return _first_recorded(pair, new)
    return _came_or_went(pair, pair.entries[0])


def is_first_sight(pair: Pair) -> bool:
    """Whether the path is new to the record, and may have been there all along."""
    if pair.old or not pair.new:
        return False
    return split_path(pair.path)[0] not in pair.before.sources or _was_overlooked(pair, pair.new)


def _was_overlooked(pair: Pair, entry: Entry) -> bool:
    """Whether the path was there before, and an earlier release ignored it."""
    is_by_rule = entry.origin != USER and not entry.loaded_by
    return is_by_rule and not pair.before.ignored_by_profile().isdisjoint(way_to(pair.path))


def _is_newly_covered(pair: Pair) -> bool:
    """Whether only a reference brings the path in, so that it may have been there all along."""
    if not (pair.new and pair.new.loaded_by and pair.policies):
        return False
    if pair.old:
        return not pair.old.policy.is_comparable and pair.old.policy != pair.new.policy
    name = split_path(pair.path)[1]
    return is_outside(name) or pair.policies.passes_over(name)


def _first_recorded(pair: Pair, entry: Entry) -> Iterator[Change]:
    """A new source is a baseline: there is nothing yet that it could have drifted from."""
    if entry.policy.is_for_runtime and not entry.parts:
        return
    first = Assessment("other", "low", "no rule claims it" if entry.policy.is_unclaimed else "first recorded")
    yield pair.change(Difference((), "added"), _invalid_when_added(pair, entry) or first, "first")


def _invalid_when_added(pair: Pair, entry: Entry) -> Assessment | None:
    """Settings that the agent will pass over. Prose and scripts that never worked take nothing away."""
    if entry.kind != "file":
        return None
    if entry.broken:
        return broken(entry.broken)
    is_data = entry.format in ("json", "yaml", "toml") and pair.syntax
    found = obstacles_in(pair, pair.after) if is_data else []
    return broken(f"{found[0].what}, line {found[0].line}") if found else None


def _came_or_went(pair: Pair, entry: Entry) -> Iterator[Finding]:
    if entry.policy.is_ignored:
        return
    if entry.policy.is_unclaimed and pair.new:
        yield pair.change(
            Difference((), "added"), Assessment("other", "low", "no rule claims it, so it is not copied")
        )
    elif entry.policy.is_unclaimed:
        yield pair.receipt(Difference((), "removed"), Skip("activity", "unclassified", "it is gone"))
    elif entry.kind == "file" and entry.policy.figures_only:
        yield from compare_file_figures(pair)
    elif _is_routine(pair, entry):
        skip = Skip("activity", "restart", "it is there only while the agent runs")
        yield pair.receipt(Difference((), "added" if pair.new else "removed"), skip)
    elif entry.kind == "database" and pair.new:
        skip = Skip("activity", "summary", "it appeared, with nothing in it to keep")
        yield from list(compare_database(pair)) or [pair.receipt(Difference((), "added"), skip)]
    elif pair.new:
        added = Difference((), "added", new=_whole(pair, pair.after))
        assessment = _invalid_when_added(pair, entry) or pair.assess(added)
        yield pair.change(added, assessment, "link" if entry.kind == "link" else "content")
    else:
        removed = Difference((), "removed", old=_whole(pair, pair.before))
        yield pair.change(removed, pair.assess(removed), "link" if entry.kind == "link" else "content")


def _is_routine(pair: Pair, entry: Entry) -> bool:
    """Whether it is a file that comes and goes with its process, and brings no word of a failure."""
    if entry.kind != "file" or not pair.is_transient:
        return False
    content = pair.new and _whole(pair, pair.after)
    return not entry.broken and not (isinstance(content, dict) and is_failing(content))


def _changed(pair: Pair, old: Entry, new: Entry) -> Iterator[Finding]:
    if old.link != new.link and (old.policy.is_comparable or new.policy.is_comparable):
        relinked = Difference((), "changed", old.link, new.link)
        yield pair.change(relinked, Assessment("other", "medium", "its link target changed"), "link")
    if is_retired(encoding_of(old)) and new.shape == "binary":
        cause = f"it is no longer copied, as it is {NOT_TEXT}: save it as UTF-8"
        uncopied = Difference((), "changed", old.policy, new.policy)
        yield pair.change(uncopied, Assessment("other", "low", cause), "policy")
        return
    if why := _loss(old, new):
        lost = Difference((), "changed", _whole(pair, pair.before), _whole(pair, pair.after))
        yield pair.change(lost, Assessment("health", "high", why))
        return
    if old.policy != new.policy:
        yield policy_change(pair, old, new)
    if old.policy != new.policy and new.shape == "opaque" and old.loaded_by == new.loaded_by and old.parts:
        hidden = Assessment(pair.category(), "high", "its text can no longer be compared")
        yield pair.change(Difference((), "changed"), hidden)
    yield from _bulk_loss(pair, old, new)
    if (old.policy.is_comparable and new.policy.is_comparable) or old.kind == new.kind == "database":
        yield from compare_access(pair, old, new)
    if old.policy == new.policy or (old.policy.holds_text and new.policy.holds_text):
        yield from list(_same_policy(pair, old, new)) or _rewritten(pair, old, new)


def _loss(old: Entry, new: Entry) -> str | None:
    """What has become of content that can no longer be read as it was. No rule had a say in this."""
    is_looked_into = not (new.policy.is_ignored or new.policy.holds_raw_bytes)
    if old.kind == "database" and new.kind != "database" and is_looked_into:
        return "it is no longer a database"
    if not old.parts:
        return None
    if new.kind == "special":
        return "a socket, pipe or device took its place"
    if new.kind == "link":
        return "it is now a link to nothing that is recorded"
    was_text = old.kind == "file" and old.policy.holds_text and not old.empty
    return "it is no longer text in UTF-8 or marked UTF-16" if was_text and new.shape == "binary" else None


def _bulk_loss(pair: Pair, old: Entry, new: Entry) -> Iterator[Change]:
    """Data that is summarized for its size alone is no log, and is not cut in ordinary life."""
    if old.why != BULK_DATA.why or new.kind != "file" or not (new.figures or new.parts):
        return
    was = old.figures["bytes"]
    now = new.figures["bytes"] if new.figures else len(pair.after.read(pair.path) or b"")
    if has_collapsed(was, now):
        why = f"the file shrank from {words.size(was)} to {words.size(now)}"
        shrank = Difference((), "changed", {"bytes": was}, {"bytes": now})
        yield pair.change(shrank, Assessment("health", "high", why))


def _rewritten(pair: Pair, old: Entry, new: Entry) -> list[Finding]:
    """A write that only the traces show: a VACUUM, or one that left all hashes and figures alone."""
    if not old.traces or not new.traces or old.traces == new.traces:
        return []
    if new.kind == "database" and old.traces.get("schema_version") == new.traces.get("schema_version"):
        return list(compare_writes(pair, old, new))
    if new.kind == "file" and old.traces.get("bytes") == new.traces.get("bytes"):
        return []
    if new.kind == "file" and (changes := list(compare_readability(pair))):
        return [*changes]
    if old.traces.get("meaning") != new.traces.get("meaning") and pair.before.key_id == pair.after.key_id:
        edited = Assessment("other", "low", "a comment or the type of a value changed")
        return [pair.change(Difference((), "changed"), edited)]
    skip = Skip("noise", "format", "it was written again, and all that is kept of it is the same")
    return [pair.receipt(Difference((), "changed"), skip)]


def _same_policy(pair: Pair, old: Entry, new: Entry) -> Iterable[Finding]:
    if new.kind == "database":
        return compare_database(pair)
    if new.policy.figures_only:
        return compare_file_figures(pair)
    if new.policy.holds_raw_bytes:
        return _large_file(pair, old, new)
    if old.kind == new.kind:
        return compare_content(pair) if new.parts else ()
    replaced = Difference((), "changed", _whole(pair, pair.before), _whole(pair, pair.after))
    return [pair.change(replaced, pair.assess(replaced))]


def _large_file(pair: Pair, old: Entry, new: Entry) -> Iterator[Change]:
    if old.figures == new.figures:
        return
    was, now = old.figures.get("bytes", 0), new.figures.get("bytes", 0)
    why = f"its content changed, {words.size(was)} → {words.size(now)}" if now else "the file was emptied"
    assessment = Assessment(pair.category(), "medium" if now else "high", why)
    yield pair.change(Difference((), "changed", old.figures, new.figures), assessment)


def _whole(pair: Pair, state: State) -> Value:
    entry = state.entries[pair.path]
    if entry.kind == "database":
        return whole_database(pair, state)
    if entry.policy.holds_raw_bytes:
        return entry.figures
    return whole_content(pair, state) if entry.parts else entry.link


def _rename(source: Pair, target: Pair) -> Change:
    """A new name can switch a file on or off, so it is as risky as that, unless it keeps its role."""
    renamed = Difference((), "changed", source.path, target.path)
    if source.file == target.file:  # as when HOME is another folder
        return target.change(
            renamed, Assessment("other", "low", "it lies where it did, under another name"), "name"
        )
    content = _whole(target, target.after)
    removed = Difference((), "removed", old=content)
    went = source.guarded(removed, source.assess(removed))
    came = target.assess(Difference((), "added", new=content))
    if source.role == target.role and is_visible_order(came):  # the agent read that order before, too
        came = replace(came, risk="medium")
    if source.role == target.role and drops_a_guardrail(went) and _stays_in_place(source.path, target.path):
        went = replace(went, risk="medium")
    riskiest = next(
        (each for each in (went, came) if each.risk == "high"), went if target.is_output else came
    )
    why = "it was renamed" + (
        f"; {riskiest.why}" if riskiest.risk == "high" and not is_guarded(riskiest) else ""
    )
    change = target.change(renamed, replace(riskiest, why=why, quote=""), "name")
    return replace(change, role=source.role.role) if target.is_output else change


def _stays_in_place(old: str, new: str) -> bool:
    """Whether a file keeps its suffix and stays in its folder or below, where the agent still finds it."""
    was, now = PurePosixPath(old), PurePosixPath(new)
    return was.suffix == now.suffix and now.is_relative_to(was.parent) and len(was.parts) > 2
