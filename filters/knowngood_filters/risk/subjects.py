"""The ordinary changes: what they are about, and whether they are medium or low."""

from functools import lru_cache
from typing import cast

from knowngood_filters.model import Assessment, Category, Key, Risk
from knowngood_filters.risk import lexicon
from knowngood_filters.risk.edits import Edit, switch, value_words
from knowngood_filters.risk.files import PathTraits
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.vocabulary import spaced

_SUBJECTS = [(cast(Category, name), terms) for name, terms in lexicon.under("SUBJECTS").items()]
_ORDINARY: dict[Category, tuple[Risk, str]] = {
    "permissions": ("medium", "a detail of a permission changed"),
    "hooks": ("medium", "a detail of a hook changed"),
    "tools": ("medium", "a detail of a tool changed"),
    "endpoint": ("medium", "a detail of an endpoint changed"),
    "credentials": ("medium", "credentials changed"),
    "instructions": ("medium", "instructions changed"),
    "memory": ("low", "memory changed"),
    "model": ("medium", "the model or its settings changed"),
    "schedule": ("medium", "a job or its schedule changed"),
    "health": ("medium", "a status changed"),
    "schema": ("medium", "the schema changed"),
    "other": ("medium", "a setting changed"),
}


def ordinary(category: Category) -> Assessment:
    return Assessment(category, *_ORDINARY[category])


@lru_cache(maxsize=8192)
def subject_of(key: Key, file: PathTraits, database: bool) -> Category:
    """What the names say, innermost first. In a store of memories, every field is memory."""
    names = [spaced(segment) for segment in key if len(segment) < 100]
    in_file = _named_subject(file.names)
    if file.is_prose and (not key or in_file == "memory"):
        return "memory" if in_file == "memory" or file.stem == "user" else "instructions"
    if in_file == "memory" or (database and _named_subject(tuple(names[:2])) == "memory"):
        return "memory"
    in_key = _named_subject(tuple(names))
    # `max_memory` and `memory.enabled` are settings, not something remembered.
    if in_key == "memory" and not any(name in ("memories", "notes", "facts") for name in names):
        in_key = None
    return in_key or in_file or ("instructions" if file.is_prose else "other")


def judge_ordinary(edit: Edit, subject: Category) -> Assessment:
    if subject == "memory":
        return ordinary(subject)
    was, now = (PLACEHOLDER.findall(side) if isinstance(side, str) else [] for side in (edit.old, edit.new))
    if was != now and subject != "instructions":
        return Assessment("credentials", "medium", _secret_edit(edit))
    if health := _judge_health(edit):
        return health
    if subject == "other" and any(map(lexicon.COSMETICS.is_in, edit.names)):
        return Assessment("other", "low", "a matter of looks or wording")
    if subject == "other" and lexicon.CREDENTIALS.ends(edit.name) and edit.name != "key":
        return ordinary("credentials")
    return ordinary(subject)


def _named_subject(names: tuple[str, ...]) -> Category | None:
    found = (category for name in reversed(names) for category, terms in _SUBJECTS if terms.is_in(name))
    return next(found, None)


def _secret_edit(edit: Edit) -> str:
    return (
        "secret added"
        if edit.old is None
        else "secret removed"
        if edit.new is None
        else "credentials changed"
    )


def _judge_health(edit: Edit) -> Assessment | None:
    # The outcome of a job that came or went with it is no news of its own.
    if edit.key and (edit.old_parents[-1] is None) != (edit.new_parents[-1] is None):
        return None
    name, word = edit.name, value_words(edit.new)
    if lexicon.FAILURES.is_in(name) and not name.startswith(("max", "on ")):
        failing = edit.new is not None and switch(edit.new) is not False
    elif lexicon.OUTCOMES.ends(name):
        failing = word in lexicon.FAILING or edit.new is False
        if not failing and word not in lexicon.WORKING and edit.new is not True:
            return ordinary("health") if value_words(edit.old) in lexicon.WORKING else None
    else:
        return None
    return (
        Assessment("health", "medium", "it is failing")
        if failing
        else Assessment("health", "low", "it works")
    )
