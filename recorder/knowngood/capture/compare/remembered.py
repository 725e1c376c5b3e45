"""Compares a pair only if the same two versions were not compared before, under the same rules."""

import hashlib
import json
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import knowngood_filters
from knowngood.capture.compare.pair import Finding, Pair
from knowngood.capture.compare.states import compare_pair, is_first_sight
from knowngood.capture.sessions.hook_command import own_hooks
from knowngood.config.policy.resolve import Policies
from knowngood.model import limits
from knowngood.model.records import Change
from knowngood.store.comparisons import Comparisons

# Where the code and data lie that a comparison's result can follow from.
_PACKAGE = Path(__file__).parents[2]
_JUDGES = [
    *(_PACKAGE / each for each in ("capture", "config", "formats", "model", "profiles")),
    Path(knowngood_filters.__file__).parent,
]


def remembered_changes(comparisons: Comparisons, pair: Pair) -> list[Change]:
    """The changes among the findings of `compare_pair`."""
    return comparisons.changes(
        _key(pair), lambda: [each for each in compare_pair(pair) if isinstance(each, Change)]
    )


def itemized_findings(
    comparisons: Comparisons, never_skip: Mapping[str, Collection[str]], pair: Pair
) -> Iterable[Finding]:
    """Compares a pair, without assessing again what `remembered_changes` gave for the same keys."""
    as_reviewed = replace(pair, never_skip=never_skip.get(pair.path, ()), most=limits.DIFFERENCES)
    return compare_pair(replace(pair, assessed=comparisons.known(_key(as_reviewed)) or ()))


def _key(pair: Pair) -> bytes:
    facts = [
        _program(),
        _rules(pair.policies),
        pair.path,
        pair.file,
        [entry and entry.to_json() for entry in (pair.old, pair.new)],
        [pair.before.key_id, pair.after.key_id],
        is_first_sight(pair),
        sorted(pair.never_skip),
        pair.most,
    ]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).digest()


@lru_cache(maxsize=16)
def _rules(policies: Policies | None) -> str | None:
    if policies is None:
        return None
    hooks = policies.config_file and own_hooks(policies.config_file, policies.profile.name)
    return _digest([policies.source.describe(), hooks])


@cache
def _program() -> str:
    """By its files, since an install from git changes them and not the version."""
    stamps = []
    for top in _JUDGES:
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if name != "__pycache__"]
            stamps += [(name, os.stat(f"{folder}/{name}").st_ctime_ns) for name in names]
    return _digest([sys.version, sorted(stamps)])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
