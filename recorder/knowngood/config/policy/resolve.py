"""The policy of each path and table: the user's rules first, then the profile's, then generic's."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from knowngood.config.model import Source
from knowngood.config.policy import folders, generic, tables
from knowngood.config.policy.globs import Cursor, matching
from knowngood.config.policy.layers import Layer
from knowngood.config.policy.profile import load_profile
from knowngood.config.policy.rules import FileFacts, PathRule
from knowngood.model.address import is_outside
from knowngood.model.policy import Policy, PolicyDecision, Syntax, TableDecision, TableFacts, stricter
from knowngood.model.system.files import way_to
from knowngood_filters.model import KeyRule, Role, Topic
from knowngood_filters.suffixes import SCRIPT_SUFFIXES

USER = "config"


class _Folder(NamedTuple):
    # The user's rules, then the profile's.
    named: tuple[Layer, ...]
    generic: Layer
    # Why to ignore the files that those don't match. With none, they fall to generic.
    rest: PolicyDecision | None
    # Whether that holds for folders too.
    sealed: bool = False


class Policies:
    """Answers for one source. Paths are relative to it, with `/` between names."""

    def __init__(self, source: Source, config_file: Path | None = None) -> None:
        self.source = source
        self.profile = source.profile
        # The config that names the source, where it is on this machine.
        self.config_file = config_file
        profile = source.profile
        named = [Layer.at_top(USER, source.rules)] if source.rules else []
        if profile is not load_profile(generic.ORIGIN):
            named.append(Layer.at_top(profile.name, profile.rules, profile.nested))
        rest = (
            PolicyDecision(Policy.IGNORE, profile.ignore_rest, profile.name) if profile.ignore_rest else None
        )
        self._folders = {"": _Folder(tuple(named), _generic_layer(), rest)}
        self._has_secret_places = any(facts.secrets for facts in profile.files)
        self._fact_cursors: dict[str, Cursor] = {}

    def for_folder(self, path: str, names: Collection[str]) -> PolicyDecision | None:
        """Why the folder must not be walked, if so. `names` are its entries, once they are known."""
        if not path:
            return None
        if names and (by_entries := folders.by_entries(names)):
            above, _, name = path.rpartition("/")
            self._folders[path] = _seal(self._folder(above), name, by_entries)
        return _unwalked(self._folder(path))

    def ignored(self, path: str) -> PolicyDecision | None:
        """Why the file is ignored, if its name is enough to tell."""
        above, _, name = path.rpartition("/")
        if generic.is_sidecar(name):
            return generic.SIDECAR
        folder = self._folder(above)
        decision = _named_decision(folder, name) or _first(folder.generic, name)
        return decision if decision and decision.policy.is_ignored else None

    def passes_over(self, path: str) -> bool:
        """Whether a walk leaves the file out, by its name or a folder's."""
        *above, _ = way_to(path)
        return any(self.for_folder(folder, ()) for folder in above) or bool(self.ignored(path))

    def is_sealed(self, folder: str) -> bool:
        return self._folder(folder).sealed

    def by_user(self, path: str) -> PolicyDecision | None:
        """What the config says of a file. Outside the folder, only a rule that says `@` may keep more."""
        above, _, name = path.rpartition("/")
        layer = next((each for each in self._folder(above).named if each.origin == USER), None)
        if layer is None or (number := layer.first_match(name)) is None:
            return None
        rule, decision = layer.rules[number], layer.decisions[number]
        is_meant = not is_outside(path) or any(is_outside(glob.lstrip("/")) for glob in rule.match)
        return None if decision and decision.policy.mirrors_content and not is_meant else decision

    def for_file(self, path: str, size: int, head: bytes) -> PolicyDecision:
        above, _, name = path.rpartition("/")
        if generic.is_sidecar(name, head):
            return generic.SIDECAR
        folder = self._folder(above)
        if decision := _named_decision(folder, name):
            return decision
        by_name = _generic_by_name(folder.generic, name)
        if by_name and by_name.policy.figures_only and self._is_program(path):
            by_name = _generic_by_name(_generic_layer(), name)  # a hook that is called `log` is no log
        decision = generic.for_file(path, size, head, by_name)
        # A backup copy is held as closely as the file that it is a copy of.
        of_original = _named_decision(folder, generic.original_name(name))
        return stricter(decision, of_original) if of_original else decision

    def for_table(self, path: str, table: TableFacts) -> TableDecision:
        above, _, name = path.rpartition("/")
        folder = self._folder(above)
        rules = [
            (layer.rules[number], decision)
            for layer in folder.named
            for number in _own_or_originals(layer, name)
            if (decision := layer.decisions[number])
        ]
        if (
            not any(rule.policy for rule, _ in rules)
            and (by_name := _generic_by_name(folder.generic, name))
            and by_name.policy.hashes_only
        ):
            rules.append((PathRule((), by_name.policy, by_name.why), by_name))
        return tables.decide(table, rules)

    def key_rules(self, path: str, read_as: str | None = None) -> tuple[KeyRule, ...]:
        users = (*self.source.signal, *self.source.noise)
        return (
            *(rule for number in matching(self._user_keys, path) for rule in users[number].rules),
            *(rule for facts in self._facts(read_as or path) for rule in facts.key_rules),
        )

    def topics(self, path: str) -> tuple[Topic, ...]:
        return tuple(topic for facts in self._facts(path) for topic in facts.topics)

    def is_transient(self, path: str) -> bool:
        return any(facts.transient for facts in self._facts(path))

    def is_settings(self, path: str) -> bool:
        return any(facts.settings for facts in self._facts(path))

    def role(self, path: str) -> Role | None:
        """The profile's first word on it. Generic's is only a guess."""
        if self.source.profile is load_profile(generic.ORIGIN):
            return None
        return next((facts.role for facts in self._facts(path) if facts.role), None)

    def syntax(self, path: str) -> Syntax | None:
        """How the agent reads the file: the profile's first word on it, or else generic's."""
        if own := next((facts.syntax for facts in self._facts(path) if facts.syntax), None):
            return own
        files = load_profile(generic.ORIGIN).files
        found = (files[number].syntax for number in _generic_facts().matches(path.rpartition("/")[2].lower()))
        return next(filter(None, found), None)

    def secret_places(self, path: str) -> tuple[str, ...]:
        if not self._has_secret_places:
            return ()
        copies = dict.fromkeys((path, generic.original_name(path)))
        return tuple(place for copy in copies for facts in self._facts(copy) for place in facts.secrets)

    def rules(self) -> list[dict[str, Any]]:
        """Every path rule in force, in order, as JSON holds it."""
        top = self._folders[""]
        listed = [_described(rule, layer.origin) for layer in top.named for rule in layer.rules]
        if top.rest:
            listed.append(_described(PathRule(("*",), Policy.IGNORE, top.rest.why), top.rest.origin))
        return listed + [_described(rule, generic.ORIGIN) for rule in top.generic.rules]

    @cached_property
    def _user_keys(self) -> Cursor:
        return Cursor.at_top(rule.match for rule in (*self.source.signal, *self.source.noise))

    def _is_program(self, path: str) -> bool:
        return path.endswith((*SCRIPT_SUFFIXES, ".yaml")) and self.role(path) == "code"

    def _facts(self, path: str) -> list[FileFacts]:
        if is_outside(path) and self.source.profile.name != "project":
            return _of_projects()._facts(path)
        above, _, name = path.rpartition("/")
        return [self.source.profile.files[number] for number in self._facts_in(above).matches(name)]

    def _facts_in(self, folder: str) -> Cursor:
        if folder not in self._fact_cursors:
            profile, (above, _, name) = self.source.profile, folder.rpartition("/")
            self._fact_cursors[folder] = (
                self._facts_in(above).enter(name)
                if folder
                else Cursor.at_top((facts.match for facts in profile.files), profile.nested)
            )
        return self._fact_cursors[folder]

    def _folder(self, path: str) -> _Folder:
        if path not in self._folders:
            above, _, name = path.rpartition("/")
            self._folders[path] = _enter(self._folder(above), name, is_skill=f"/{above}".endswith("/skills"))
        return self._folders[path]


def for_outside(target: Path, size: int, head: bytes) -> PolicyDecision:
    """Generic's word on a link's target that lies in no source, judged by its whole path."""
    if generic.is_sidecar(target.name, head):
        return generic.SIDECAR
    top = layer = _generic_layer()
    for name in target.parts[1:-1]:
        layer = layer.enter(name)
    by_name = _generic_by_name(top, target.name)
    for number in layer.matches(target.name):
        above = layer.decisions[number]
        # Dotfiles may well be kept under a folder called tmp or cache. Only keys and logs are told by theirs.
        if above and (layer.rules[number].sealed or above.policy.hashes_only or above.policy.figures_only):
            by_name = stricter(by_name, above) if by_name else above
    return generic.for_file(target.name, size, head, by_name)


@cache
def _of_projects() -> Policies:
    """That profile knows every agent's files by their names, wherever they are."""
    return Policies(Source.from_description("project", {"path": "/", "profile": "project"}))


@cache
def _generic_layer() -> Layer:
    return Layer.at_top(generic.ORIGIN, load_profile(generic.ORIGIN).rules, any_case=True)


@cache
def _generic_facts() -> Cursor:
    return Cursor.at_top(facts.match for facts in load_profile(generic.ORIGIN).files)


def _enter(folder: _Folder, name: str, *, is_skill: bool) -> _Folder:
    named = tuple(layer.enter(name) for layer in folder.named)
    inside = _Folder(named, folder.generic.enter(name), folder.rest, folder.sealed)
    for before, now in zip((*folder.named, folder.generic), (*named, inside.generic), strict=True):
        first = now.first
        if first is not None and first != before.first and now.rules[first].sealed:
            return _seal(folder, name, now.decisions[first])
    # A skill that is called `cache` or `logs` is about those. One called `secrets` may hold some.
    by_name = inside.generic.first
    is_guarded = by_name is not None and inside.generic.rules[by_name].policy is Policy.FINGERPRINT
    if is_skill and not is_guarded and not name.startswith("."):
        return inside._replace(generic=folder.generic.enter("skill"))
    return inside


def _seal(folder: _Folder, name: str, why: PolicyDecision | None) -> _Folder:
    """Enters a folder such as node_modules, where a rule like `*.md` must not follow."""
    named = tuple(layer.enter(name, sealed=True) for layer in folder.named)
    return _Folder(named, folder.generic.enter(name), why, sealed=True)


def _unwalked(folder: _Folder) -> PolicyDecision | None:
    for layer in folder.named:
        if layer.looks_further(floating=layer.origin == USER):
            return None
        if layer.first is not None:
            if decision := layer.decisions[layer.first]:
                return decision if decision.policy.is_ignored else None
            break
    else:
        if folder.rest:
            return folder.rest if folder.sealed else None
    layer = folder.generic
    if layer.first is None or layer.looks_further(floating=False):
        return None
    decision = layer.decisions[layer.first]
    return decision if decision and decision.policy.is_ignored else None


def _named_decision(folder: _Folder, name: str) -> PolicyDecision | None:
    """What the user or the profile says of a file, or None if it is generic's to decide."""
    for layer in folder.named:
        if (found := layer.first_match(name)) is not None:
            return layer.decisions[found]
    return folder.rest


def _own_or_originals(layer: Layer, name: str) -> tuple[int, ...]:
    """A backup copy that no rule gives a policy has the rules of the file that it is a copy of."""
    is_decided = layer.first_match(name) is not None
    return layer.matches(name) + (() if is_decided else layer.matches(generic.original_name(name)))


def _first(layer: Layer, name: str) -> PolicyDecision | None:
    found = layer.matches(name)
    return layer.decisions[found[0]] if found else None


def _generic_by_name(layer: Layer, name: str) -> PolicyDecision | None:
    found = layer.matches(name) + layer.matches(generic.original_name(name))
    return layer.decisions[min(found)] if found else None


def _described(rule: PathRule, origin: str) -> dict[str, Any]:
    return {
        "match": ", ".join(rule.match),
        "policy": rule.policy,
        "why": rule.why,
        "origin": origin,
        "tables": {name: entry.policy for entry in reversed(rule.tables) for name in entry.match},
    }
