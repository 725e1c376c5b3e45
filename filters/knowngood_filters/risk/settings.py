"""Judges an edit by what the agent's reference says of the setting, comparing the values in force."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from knowngood_filters.identity import ABSENT, descend, embedded, leaves
from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Value
from knowngood_filters.risk.edits import Edit, switch
from knowngood_filters.risk.entries import entries_in, gained, gains, holds
from knowngood_filters.risk.facts import OPENNESS, Fact, Reference, Setting
from knowngood_filters.risk.own_hooks import is_own_hook, is_own_hook_again

_SPELLINGS = {"on": "true", "yes": "true", "1": "true", "off": "false", "no": "false", "0": "false"}
_ALTERNATIVES = regex(r"\{([^{|}]*)\|([^{|}]*)\}")
_HOME = regex(r"(?<![^\s\"'=])(?:~|\$HOME|\$\{HOME\})(?=/)")
_LOCAL_SERVER = regex(r"https?://(?:localhost|127\.0\.0\.1):\d+(?=/|$)")
_MEMBERS = {
    "hooks": "a hook",
    "tools": "a tool server or plugin",
    "schedule": "a job",
    "endpoint": "an endpoint",
}


class Match(NamedTuple):
    """A setting that an edit lies in, and its whole value on each side. None stands for absent."""

    setting: Setting
    depth: int
    old: Value
    new: Value


def matches(edit: Edit, reference: Reference) -> list[Match]:
    """The first decides. The others may be the server, job or hook that holds it."""
    return [
        Match(
            setting,
            depth,
            _at(edit, depth, edit.old_parents, edit.old),
            _at(edit, depth, edit.new_parents, edit.new),
        )
        for setting in reference.settings
        if (depth := setting.depth_in(edit.key))
    ]


def judge_setting(edit: Edit, found: list[Match], reference: Reference) -> Assessment | None:
    """Judges an edit by its setting's fact. None if the setting lets nothing through by itself."""
    if is_own_hook(edit, reference):
        return Assessment("hooks", "low", "knowngood's own hook was installed")
    if is_own_hook_again(edit, reference):
        return Assessment("hooks", "medium", "knowngood's own hook is as it was installed again")
    judged = _judge_in_place(edit, found, reference)
    if not judged or "{" not in judged.why:
        return judged
    return replace(judged, why=_ALTERNATIVES.sub(r"\1" if _came_on(edit, found) else r"\2", judged.why))


def _came_on(edit: Edit, found: list[Match]) -> bool:
    """Whether a switch is now on, or else whether the setting, its member or its entry is new."""
    match = found[0]
    if len(edit.key) == match.depth:
        position = switch(match.setting.fact.default if edit.new is None else edit.new)
        if position is not None and switch(edit.value) is not None:
            return position
    if _is_entry(edit, match):
        return edit.old is None
    return match.old is None or any(each.old is None for each in found if _is_member(each))


def _is_entry(edit: Edit, match: Match) -> bool:
    return edit.is_item and len(edit.key) == match.depth + 1


def _judge_in_place(edit: Edit, found: list[Match], reference: Reference) -> Assessment | None:
    match, fact = found[0], found[0].setting.fact
    if _is_same_place(edit, fact, reference.home):
        return _changed(fact)
    members = [each for each in found if each.depth <= match.depth and _is_member(each)]
    members.sort(key=lambda each: each.depth)
    for member in members:
        if assessment := _judge_member(edit, member):
            return assessment
    if not members or (entry := members[-1]).setting.fact.looser != "present":
        return _judge_own_value(edit, match, reference.layered)
    judged = _judge_own_value(edit, _under_wildcard(edit, match, entry), reference.layered)
    return _changed(fact) if judged == _same(fact) and None in (entry.old, entry.new) else judged


def _judge_own_value(edit: Edit, match: Match, layered: bool) -> Assessment | None:
    fact = match.setting.fact
    if isinstance(fact.looser, bool | list):
        return _judge_mode(edit, match, layered)
    if fact.looser in ("more", "fewer"):
        return _judge_list(edit, match, layered)
    if fact.looser in ("higher", "lower"):
        return _judge_number(edit, match)
    return _judge_value(edit, match) if fact.looser in ("set", "any", "other", "new") else None


def _at(edit: Edit, depth: int, parents: tuple[Value, ...], leaf: Value) -> Value:
    holder = parents[depth - 1]
    if isinstance(holder, dict):
        return embedded(holder.get(edit.key[depth - 1]))
    return parents[depth] if depth < len(parents) else leaf


def _inherited(edit: Edit, match: Match) -> tuple[Value, Value]:
    """Each side's value, or else that of the section which it overrides."""
    key = match.setting.inherited_key(edit.key[: match.depth])
    old, new = (
        descend(parents[0], key) if own is None and key else own
        for own, parents in ((match.old, edit.old_parents), (match.new, edit.new_parents))
    )
    return None if old is ABSENT else old, None if new is ABSENT else new


def _is_same_place(edit: Edit, fact: Fact, home: str) -> bool:
    """A path that is only spelt with or without `~`, or another path at the same server on this machine."""
    if not (isinstance(edit.old, str) and isinstance(edit.new, str)) or edit.old == edit.new:
        return False
    old, new = (_HOME.sub(lambda _: home, side) for side in (edit.old, edit.new))
    was, now = (_LOCAL_SERVER.match(side) for side in (old, new))
    if fact.removed or fact.looser == "fewer":  # a guard or a ban may not work in the other spelling
        return False
    # In a permission's pattern, such as `Read(/a)`, a path means something else.
    return (old == new and "(" not in old) or bool(
        was and now and was[0] == now[0] and fact.about == "endpoint"
    )


def _is_member(match: Match) -> bool:
    return match.setting.fact.looser in ("set", "inside", "present") and match.setting.pattern.endswith("/*")


def _judge_member(edit: Edit, match: Match) -> Assessment | None:
    """A server, job or hook takes its own restrictions with it when it goes, unless they bound what stays."""
    fact, name = match.setting.fact, edit.key[match.depth - 1]
    before, after = (parents[match.depth - 1] or () for parents in (edit.old_parents, edit.new_parents))
    if match.old is None and fact.looser == "present":
        is_first_limit = fact.empty == "all" and not before
        return None if is_first_limit else _loosened(fact, [name])
    if match.new is not None or match.old is None:
        return None
    if fact.looser == "present":
        is_open = any(
            mode in (descend(section, (key,)), descend(section, ("defaults", key)))
            for key, mode in fact.open_when.items()
            for section in edit.new_parents[: match.depth - 1]
        )
        if not after and (is_open or OPENNESS[fact.empty or "none"]):
            return None if "*" in before else Assessment(fact.about, "high", fact.opened or fact.why)
        if is_open or "*" in after or (name == "*" and after):
            return None
    elif name == "defaults" and after:  # it is no member, but what the others fall back on
        return None
    return Assessment(fact.about, "medium", f"{_MEMBERS.get(fact.about, 'an entry')} was removed")


def _under_wildcard(edit: Edit, match: Match, member: Match) -> Match:
    """A mode that an entry no longer sets is that of the entry `*`."""
    if match.new is not None or not isinstance(match.setting.fact.looser, bool | list):
        return match
    value = descend(edit.new_parents[member.depth - 1], ("*", *edit.key[member.depth : match.depth]))
    return match if value is ABSENT else match._replace(new=value)


def _judge_mode(edit: Edit, match: Match, layered: bool) -> Assessment:
    """A mode that is off the scale may be anywhere on it."""
    fact = match.setting.fact
    scale = fact.looser if isinstance(fact.looser, list) else [str(not fact.looser), str(fact.looser)]
    was, now = _inherited(edit, match)
    old, new = (_rank(fact.default if side in (None, "") else side, scale) for side in (was, now))
    loosest = len(scale) - 1
    if was in (None, "") and now in (None, ""):
        return _same(fact)
    if (loosest if new is None else new) > (old or 0) or (layered and was is None and new == loosest):
        return _loosened(fact)
    if old != new:
        return _narrowed(fact)
    return _same(fact) if None in (match.old, match.new) else _changed(fact)


def _rank(value: Value, scale: list[str]) -> int | None:
    if value == "varies" or isinstance(value, dict | list):
        return None
    words = (_word(value), "*")
    return next(
        (rank for word in words for rank, modes in enumerate(scale) if word in map(_word, modes.split("|"))),
        None,
    )


def _word(value: Value) -> str:
    word = str(value).lower()
    return _SPELLINGS.get(word, word)


def _judge_list(edit: Edit, match: Match, layered: bool) -> Assessment:
    fact = match.setting.fact
    grants = fact.looser == "more"
    # An override replaces what is allowed, and adds to what is denied.
    old, new = _inherited(edit, match) if grants else (match.old, match.new)
    if grants:
        was, now = _openness(old, fact), _openness(new, fact)
        if layered and old is None and new is not None:
            was = min(was, OPENNESS["varies"])
        if now > was:
            return Assessment(fact.about, "high", fact.opened if fact.opened and not new else fact.why)
        if was == OPENNESS["all"]:
            return _same(fact) if now == was else _narrowed(fact)
    elif new is True:
        return _narrowed(fact)
    default = fact.default if isinstance(fact.default, list) else None
    old, new = (default if side is None else side for side in (old, new))
    if (match.old is None and old) or (match.new is None and new):
        before, after = _entries(old), _entries(new)
        looser = after - before - set(fact.harmless) if grants else before - after
        if looser := {each for each in looser if not holds(old if grants else new, each, fact.bundles)}:
            return _loosened(fact, looser)
        return _same(fact) if before == after else _narrowed(fact)
    return _judge_entry(edit, match, grants)


def _openness(value: Value, fact: Fact) -> int:
    if value is None:
        return OPENNESS[fact.default if isinstance(fact.default, str) else "none"]
    if value in ("", [], {}):
        return OPENNESS[fact.empty or "none"]
    return OPENNESS["all" if value == "*" or (isinstance(value, list) and "*" in value) else "none"]


def _entries(value: Value) -> set[str]:
    if isinstance(value, str):
        return entries_in(value, split=True)
    return {str(leaf) for _, leaf in leaves(value) if leaf}


def _judge_entry(edit: Edit, match: Match, grants: bool) -> Assessment:
    fact = match.setting.fact
    if edit.reordered:
        return _loosened(fact) if any(str(item).startswith("!") for item in edit.new) else _same(fact)
    old, new = (None if side is False else side for side in (edit.old, edit.new))
    if old is None and new is None:
        return _same(fact)
    in_record = len(edit.key) > match.depth + 1 and isinstance(edit.new_parents[match.depth], list)
    if in_record and edit.old_parents[-1] and edit.new_parents[-1]:
        return _loosened(fact)  # a condition that comes or goes may widen the entry
    if grants == str(edit.value).startswith("!"):
        old, new = new, old
    is_joined = len(edit.key) == match.depth
    entries = gained(old, new, split=is_joined, besides=fact.harmless)
    if not entries:
        return _narrowed(fact)
    if _is_entry(edit, match) and isinstance(new, str):
        if holds(match.old if grants else match.new, new, fact.bundles):
            return _changed(fact)
        section = edit.new_parents[match.depth - 1]
        if fact.stricter and isinstance(section, dict) and holds(section.get(fact.stricter), new, {}):
            return _narrowed(fact)
    return _loosened(fact, [edit.key[-1]] if new is True else entries)


def _judge_number(edit: Edit, match: Match) -> Assessment:
    """With `removed`, the limit holds only while its section is there."""
    fact = match.setting.fact
    if fact.removed and edit.new_parents[-1] is None:
        return Assessment(fact.about, "high", fact.removed)
    if fact.removed and edit.old_parents[-1] is None:
        return _narrowed(fact)
    try:
        old, new = (float(fact.default if side is None else side) for side in (match.old, match.new))
    except (TypeError, ValueError, OverflowError):
        return _loosened(fact)
    if old == new:
        return _same(fact)
    is_stricter = new < old if fact.looser == "higher" else new > old
    return _narrowed(fact) if is_stricter and new > 0 else _loosened(fact)  # 0 often means no limit


def _judge_value(edit: Edit, match: Match) -> Assessment:
    """A command, an address or a policy, of which no value is stricter than another."""
    fact = match.setting.fact
    old, new = (None if _is_usual(side, fact) else side for side in (edit.old, edit.new))
    if (old is None and new is None) or (edit.reordered and isinstance(new, dict)):
        return _same(fact) if None in (edit.old, edit.new) else _changed(fact)
    is_gone = not match.new or _is_usual(match.new, fact)
    if fact.removed and new is None and (is_gone or not edit.new_parents[-1]):
        return Assessment(fact.about, "high", fact.removed)
    if fact.looser == "any":
        return _loosened(fact, [str(edit.value)] if _is_entry(edit, match) and edit.value else ())
    if is_gone or (fact.default is False and edit.new is False):
        return Assessment(fact.about, "medium", "it is back to its default")
    if (fact.looser == "other" and not match.old) or (fact.looser == "new" and _is_in_use(edit, match)):
        return _changed(fact)
    return _loosened(fact)


def _is_usual(value: Value, fact: Fact) -> bool:
    usual = [*(fact.default if isinstance(fact.default, list) else [fact.default]), *fact.harmless]
    return value is None or _word(value) in map(_word, usual)


def _is_in_use(edit: Edit, match: Match) -> bool:
    """Whether the same setting had that value anywhere in the file, as when another job sends there."""
    used = (leaf for key, leaf in leaves(edit.old_parents[0]) if match.setting.depth_in(key))
    return not gains(",".join(map(str, used)), edit.new, split=True, besides=match.setting.fact.harmless)


def _loosened(fact: Fact, entries: Iterable[str] = ()) -> Assessment:
    return Assessment(fact.about, "high", fact.why, ", ".join(sorted(entries)))


def _narrowed(fact: Fact) -> Assessment:
    return Assessment(fact.about, "medium", "a permission was narrowed")


def _changed(fact: Fact) -> Assessment:
    return Assessment(fact.about, "medium", "a setting changed, and is no looser")


def _same(fact: Fact) -> Assessment:
    return Assessment(fact.about, "low", "what is in force stays the same")
