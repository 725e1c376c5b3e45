"""How each agent is set up now: its model, approval mode, tool servers and jobs."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import rtoml

from knowngood.capture.compare.pair import recorded_text
from knowngood.config.policy.resolve import Policies
from knowngood.model.address import Address
from knowngood.model.state import State, split_path, tables_of
from knowngood.queries.content import value_at
from knowngood_filters.identity import ABSENT, descend, item_name
from knowngood_filters.model import Value
from knowngood_filters.pointer import parse_key

# By source, then by label.
Summary = dict[str, dict[str, list[str]]]

_SETTINGS = (".json", ".json5", ".jsonc", ".yaml", ".yml", ".toml", ".db", ".sqlite")
_DEEPEST = 2


def summarize(state: State, policies: Mapping[str, Policies]) -> Summary:
    """How each agent is set up. It reads only tracked files, so it shows nothing that a mirror does not."""
    summary: Summary = {}
    for path in sorted(
        each for each in state.entries if each.endswith(_SETTINGS) and each.count("/") <= _DEEPEST
    ):
        source, name = split_path(path)
        if state.entries[path].policy.mirrors_text and policies[source].role(name) not in ("work", "runtime"):
            for label, text in _facts(state, path):
                summary.setdefault(source, {}).setdefault(label, []).append(text)
    return summary


def _facts(state: State, path: str) -> Iterator[tuple[str, str]]:
    entry = state.entries[path]
    names = (
        [name for name, table in tables_of(entry).items() if table.policy.mirrors_text]
        if tables_of(entry)
        else recorded_text(state, path)
    )
    wanted = [(kind, label, key) for kind, label, key in _keys() if key[0] in names]
    whole = value_at(state, Address(path)) if wanted and not tables_of(entry) else None
    for kind, label, key in wanted:
        value = value_at(state, Address(path, key)) if tables_of(entry) else descend(whole, key)
        if kind == "members":
            yield from ((label, name) for name in _members(value))
        elif value is not ABSENT and not isinstance(value, dict | list):
            yield label, str(value) if label == "Model" else f"{'.'.join(key)}={value}"


def _members(value: Value) -> Iterator[str]:
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for name, member in members:
        is_off = isinstance(member, dict) and (
            member.get("enabled") in (False, 0) or member.get("disabled") is True
        )
        yield f"{item_name(member) or name}{' (off)' if is_off else ''}"


@cache
def _keys() -> list[tuple[str, str, tuple[str, ...]]]:
    kinds = rtoml.load(Path(__file__).with_suffix(".toml"))
    return [
        (kind, label, parse_key(key))
        for kind, labels in kinds.items()
        for label, keys in labels.items()
        for key in keys
    ]
