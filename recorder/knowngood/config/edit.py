"""Writes rules into the config."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knowngood.config.discover import written_path
from knowngood.config.file import TomlFile
from knowngood.config.load import config_from, read_config
from knowngood.config.setup import add_tables
from knowngood.config.validation import suggestion
from knowngood.formats.edit import delete_key, edit_once, set_key
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.system.files import with_tilde

RuleTable = dict[str, Any]


def add_noise_rule(path: Path, source: str, rule: RuleTable) -> None:
    """Adds a noise rule to the config, in place of any earlier one for the same files and key."""
    file, rules = _read_rules(path, source, "noise")
    rule = {name: value for name, value in rule.items() if value is not None}
    subject = (rule.get("match"), rule.get("key"))
    earlier = [index for index, old in enumerate(rules) if (old["match"], old["key"]) == subject]
    _write_rule(file, source, "noise", rule, earlier[0] if earlier else len(rules), earlier)


def add_guard(path: Path, source: str, match: str, key: str, why: str) -> None:
    """Adds a guard to the config, in place of any earlier `signal` rule for the same files and key."""
    file, rules = _read_rules(path, source, "signal")
    earlier = [index for index, old in enumerate(rules) if (old["match"], old.get("key", "")) == (match, key)]
    rule = {"match": match, **({"key": key} if key else {}), "guard": True, "why": why}
    _write_rule(file, source, "signal", rule, 0, earlier)


def set_policy(path: Path, source: str, match: str, policy: str, why: str, table: str | None = None) -> None:
    """Adds a policy rule in front of the others, so that it wins.

    For a table, all else about the file stays as it was.
    """
    file, rules = _read_rules(path, source, "rules")
    earlier = [index for index, old in enumerate(rules) if old["match"] == match]
    rule: RuleTable = {"match": match, "policy": policy, "why": why}
    if table is not None:
        base: RuleTable = rules[earlier[0]] if earlier else {"match": match}
        rule = {**base, "tables": {**base.get("tables", {}), table: {"policy": policy, "why": why}}}
    _write_rule(file, source, "rules", rule, 0, earlier)


def _read_rules(path: Path, source: str, kind: str) -> tuple[TomlFile, list[RuleTable]]:
    file = read_config(path)
    config = config_from(file)
    sources = {one.name: one for one in config.sources}
    if source not in sources:
        raise UsageError(f"the config has no source {source}", suggestion(source, sources))
    if source in config.discover.found:
        table = {"path": written_path(sources[source].path), "profile": sources[source].profile.name}
        file = replace(file, text=add_tables(file.text, "sources", {source: table}))
    return file, sources[source].written[kind]


def _write_rule(file: TomlFile, source: str, kind: str, rule: RuleTable, index: int, drop: list[int]) -> None:
    """Puts the rule at `index` in place of those at `drop`, and saves the config if it is still valid."""
    key, text = ("sources", source, kind), file.text
    try:
        if index in drop:
            text, drop = edit_once(text, "toml", "replace", (*key, index), rule), drop[1:]
        else:
            text, drop = set_key(text, "toml", (*key, index), rule, insert=True), [at + 1 for at in drop]
        for at in reversed(drop):
            text = delete_key(text, "toml", (*key, at))
    except KnowngoodError:
        raise KnowngoodError(
            f"cannot add the rule to {with_tilde(file.path)} without disturbing the rest",
            f"Add it by hand, to {kind} under [sources.{source}].",
        ) from None
    edited = replace(file, text=text)
    config_from(edited)
    edited.save()
