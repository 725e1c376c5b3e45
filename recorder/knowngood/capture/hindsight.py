"""Keeps a secret that an earlier snapshot missed from being repeated as the old side of a change."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood_filters.model import Value
from knowngood_filters.pointer import format_key, parse_key
from knowngood_filters.secrets.redactor import Redactor

_STILL_RECORDED = "it is hidden from now on, but earlier snapshots hold it: knowngood purge --value"


def redacted_again(changes: Iterable[Change], redactors: Mapping[str, Redactor]) -> list[Change]:
    """The changes, redacted again with each source's current patterns and known secrets."""
    pairs = ((change, redactors.get(split_path(change.path)[0])) for change in changes)
    return [_renamed(_redacted(change, each), each) if each else change for change, each in pairs]


def without_newly_hidden(changes: Iterable[Change], redactors: Mapping[str, Redactor]) -> list[Change]:
    """All but those in which the file is the same, and only the record now hides more of it."""
    changes = list(changes)
    again = redacted_again(changes, redactors)
    return [change for change, each in zip(changes, again, strict=True) if each.why != _STILL_RECORDED]


def _renamed(change: Change, redactor: Redactor) -> Change:
    """A path that is no longer live, or a link's old target, was named by what was known then."""

    def hidden(name: str) -> str:
        spans = redactor.find(name, place="prose")
        secrets = (name[start:end] for start, end in spans)
        return str(_hidden(name, {secret: redactor.placeholder(secret) for secret in secrets}))

    if change.aspect in ("name", "link") and isinstance(change.old, str):
        change = replace(change, old=hidden(change.old), why=hidden(change.why))
        if change.old == change.new:
            return replace(change, category="credentials", risk="low", why=_STILL_RECORDED)
    is_left = (
        change.kind == "removed" and not change.key and change.line is None
    ) or change.aspect == "policy"
    return replace(change, path=hidden(change.path), file=hidden(change.file)) if is_left else change


def _redacted(change: Change, redactor: Redactor) -> Change:
    if change.old is None or change.aspect != "content":
        return change
    key = parse_key(change.key)
    findings = [*redactor.find_all(change.old, key=key), *redactor.find_all(dict.fromkeys(key))]
    missed = {each.text[start:end] for each in findings for start, end in each.spans}
    if not missed:
        return change
    placeholders = {secret: redactor.placeholder(secret) for secret in sorted(missed, key=len, reverse=True)}
    change = replace(
        change,
        key=format_key(tuple(_hidden(segment, placeholders) for segment in key)),
        old=_hidden(change.old, placeholders),
        item=_hidden(change.item, placeholders),
    )
    is_same = change.old == change.new
    return replace(change, category="credentials", risk="low", why=_STILL_RECORDED) if is_same else change


def _hidden(value: Value, placeholders: Mapping[str, str]) -> Value:
    if isinstance(value, dict):
        return {_hidden(name, placeholders): _hidden(child, placeholders) for name, child in value.items()}
    if isinstance(value, list):
        return [_hidden(item, placeholders) for item in value]
    if isinstance(value, str):
        for secret, placeholder in placeholders.items():
            value = value.replace(secret, placeholder)
        return value
    return placeholders.get(str(value), value)
