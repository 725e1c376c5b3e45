"""A snapshot's commit message: what changed, in one line and then in a few more."""

from collections import Counter
from itertools import groupby
from pathlib import PurePosixPath

from knowngood.model import words
from knowngood.model.records import Change, Snapshot, riskiest_first
from knowngood.model.state import split_path
from knowngood.model.values import describe_secret_change, row_counts
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import NOW_RECORDED, is_now_recorded

SUBJECT_WIDTH = 100
BODY_LINES = 20


def subject(changes: list[Change]) -> str:
    """The commit subject, with as many changes as fit: `bot: approvals.mode manual → off; 3 more`."""
    phrases = _phrases(changes)
    shown = len(phrases[:6])
    while shown > 1 and len(_join(phrases[:shown], len(phrases) - shown)) > SUBJECT_WIDTH:
        shown -= 1
    return _join(phrases[:shown], len(phrases) - shown)


def message(snapshot: Snapshot, changes: list[Change]) -> str:
    listed = riskiest_first(change for change in changes if change.aspect != "first")
    lines = [
        f"{change.risk:6} {words.brief(change.address, 90)}: {words.visible(change.why)}"
        for change in listed[:BODY_LINES]
    ]
    if len(listed) > BODY_LINES:
        lines.append(f"and {len(listed) - BODY_LINES:,} more in record/changes.jsonl")
    facts = {
        "Snapshot": str(snapshot.snapshot),
        "Trigger": snapshot.trigger,
        "Reason": snapshot.reason,
        "Task": snapshot.task,
    }
    trailers = [f"{name}: {words.brief(value, 200)}" for name, value in facts.items() if value]
    return "\n\n".join(filter(None, [snapshot.subject, "\n".join(lines), "\n".join(trailers)])) + "\n"


def _phrases(changes: list[Change]) -> list[tuple[str, str]]:
    """A phrase for each change, riskiest first, each with its source."""
    first = Counter(
        (split_path(change.path)[0], NOW_RECORDED if is_now_recorded(change) else "first snapshot")
        for change in changes
        if change.aspect == "first"
    )
    phrases = [
        (split_path(change.path)[0], phrase(change))
        for change in riskiest_first(changes)
        if change.aspect != "first" or change.risk == "high"
    ]
    phrases += [(source, f"{how}, {words.plural(count, 'file')}") for (source, how), count in first.items()]
    return list(dict.fromkeys(phrases))


def _join(phrases: list[tuple[str, str]], more: int) -> str:
    groups = [
        f"{words.visible(source)}: " + "; ".join(text for _, text in group)
        for source, group in groupby(phrases, key=lambda each: each[0])
    ]
    return "; ".join([*groups, *([f"{more:,} more"] if more else [])])


def phrase(change: Change) -> str:
    """One change in a few words, with no need of its path beside it."""
    file = words.brief(PurePosixPath(change.path).name)
    if change.local:
        return f"{words.brief(change.key[1:]) + ' in ' if change.key else ''}{file} changed"
    if change.aspect not in ("content", "first"):
        return _aspect_phrase(change, file)
    if change.key and (counts := row_counts(change)):
        table = words.brief(parse_key(change.key)[0])
        return f"table {table} emptied, {words.plural(counts[0], 'row')} gone"
    if change.key:
        return _key_phrase(change, file)
    if change.category == "health" or (change.kind == "changed" and change.line is None):
        return f"{file}: {words.visible(change.why)}"
    if change.line is None:
        return f"{file} {change.kind}"
    count = str(change.old if change.kind == "removed" else change.new).count("\n") + 1
    where = {"added": "added to", "removed": "removed from", "changed": "changed in"}[change.kind]
    return f"{words.plural(count, 'line')} {where} {file}"


def _aspect_phrase(change: Change, file: str) -> str:
    if change.aspect == "name":
        old, new = (words.brief(split_path(path)[1]) for path in (change.old_path, change.path))
        return f"{old} renamed to {new}"
    if change.aspect == "key":
        return "lost and made anew"
    if change.aspect == "rules":
        return (
            f"its {words.brief(parse_key(change.key)[0])} setting changed in the config"
            if change.key
            else f"source {change.kind}"
        )
    name = words.brief(change.key[1:]) if change.key else file
    if change.kind != "changed":
        return f"{change.aspect} {name} {change.kind}"
    return f"{name} {change.aspect} {words.brief(change.old, 24)} → {words.brief(change.new, 24)}"


def _key_phrase(change: Change, file: str) -> str:
    segments = [segment.partition("=")[2] or segment for segment in parse_key(change.key) if segment != "*"]
    named = [segment for segment in segments if not segment.isdigit()] or [file]
    name = f"{change.item} {named[-1]}" if change.item and change.item != named[-1] else ".".join(named[-2:])
    name = words.brief(name)
    old, new = words.brief(change.old, 24), words.brief(change.new, 24)
    if news := describe_secret_change(change.old, change.new):
        return f"{name} {news}"
    if change.kind == "changed":
        return f"{name} {old} → {new}" if old != new else f"{name} changed"
    value = change.new if change.kind == "added" else change.old
    if isinstance(value, dict | list):
        return f"{words.brief(change.item) if change.item and len(segments) <= 2 else name} {change.kind}"
    if segments[-1].isdigit():
        return f"{new} added to {name}" if change.kind == "added" else f"{old} removed from {name}"
    return f"{name} set to {new}" if change.kind == "added" else f"{name} removed"
