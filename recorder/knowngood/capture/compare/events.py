"""Reads the changes of one comparison together, so that one event is one alarm, and a move is none."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from knowngood.capture.compare.pair import recorded_text
from knowngood.config.policy.resolve import Policies
from knowngood.model.records import Change
from knowngood.model.state import State, split_path
from knowngood.model.system.files import way_to
from knowngood_filters.identity import leaves
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import drops_a_guardrail, is_guarded, is_visible_order

# The format of a list of installed plugins, which comes with the first of them.
_VERSION = ("version",)


def as_events(
    changes: list[Change], before: State, after: State, policies: Mapping[str, Policies]
) -> list[Change]:
    changes = [_with_folders(each, before, after, policies) for each in changes]
    if not any(each.risk == "high" for each in changes):
        return changes
    changes = [_downgraded(each, _why_no_alarm(each, changes, before, after, policies)) for each in changes]
    return _one_alarm_a_plugin(changes, policies)


def _with_folders(change: Change, before: State, after: State, policies: Mapping[str, Policies]) -> Change:
    """The profile says where plugins are. A skill is the nearest folder with a SKILL.md."""
    source, inside = split_path(change.path)
    if change.aspect == "first" or change.is_work_product or "/" not in inside or source not in policies:
        return change
    from knowngood.config.policy.reference import plugin_of

    plugin = plugin_of(policies[source].profile, inside)
    folders = reversed(list(way_to(change.path))[1:-1])
    skills = (each for each in folders if any(f"{each}/SKILL.md" in side.entries for side in (after, before)))
    skill = next(skills, None)
    return replace(change, plugin=plugin and f"{source}/{plugin}", skill=skill) if plugin or skill else change


def _downgraded(change: Change, why: str | None) -> Change:
    return replace(change, risk="medium", why=f"{why}; {change.why}") if why else change


def _why_no_alarm(
    change: Change, changes: list[Change], before: State, after: State, policies: Mapping[str, Policies]
) -> str | None:
    """Why an alarm in prose is none, given the other files."""
    if change.risk != "high" or change.key:
        return None
    if (
        is_visible_order(change)
        and change.path not in before.entries
        and _is_copy(change.path, before, after, policies)
    ):
        return "another file of this name says the same"
    if drops_a_guardrail(change) and _has_moved(change.path, changes, before, after):
        return "it moved to another file"
    return None


def _is_copy(path: str, before: State, after: State, policies: Mapping[str, Policies]) -> bool:
    """As is the AGENTS.md of a new workspace, which comes from the same template as the first."""
    from knowngood_filters.risk.prose.judge import is_harmless

    source, name = split_path(path)[0], path.rpartition("/")[2]
    if name == "SKILL.md" or source not in policies:
        return False
    namesakes = (
        each for each in before.entries if each.startswith(f"{source}/") and each.endswith(f"/{name}")
    )
    loaded = (
        each for each in namesakes if policies[source].role(split_path(each)[1]) in ("instructions", "memory")
    )
    text = recorded_text(after, path) or ""
    return any(is_harmless(recorded_text(before, each) or "", text, may_lose=True) for each in loaded)


def _has_moved(path: str, changes: list[Change], before: State, after: State) -> bool:
    """Whether nothing is lost, once the instructions that were added beside it are counted."""
    from knowngood_filters.risk.prose.judge import is_harmless

    beside = {each.path for each in changes if each.role == "instructions" and each.new and not each.skill}
    others = sorted(each for each in beside - {path} if split_path(each)[0] == split_path(path)[0])
    if not others:
        return False
    old, new = (
        "\n\n# \n\n".join(recorded_text(side, each) or "" for each in (path, *others) if each in side.entries)
        for side in (before, after)
    )
    return is_harmless(old, new)


def _one_alarm_a_plugin(changes: list[Change], policies: Mapping[str, Policies]) -> list[Change]:
    """Of the alarms in a plugin's files and in the settings that install it, the most telling stays high."""
    alarms: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, change in enumerate(changes):
        source = split_path(change.path)[0]
        is_alarm = change.risk == "high" and source in policies and not is_guarded(change)
        if is_alarm and (plugin := _plugin_name(policies[source], change)):
            alarms[source, plugin].append(number)
    folded = list(changes)
    for (_, plugin), numbers in alarms.items():
        lead = min(numbers, key=lambda number: _rank(changes[number]))
        for number in set(numbers) - {lead}:
            folded[number] = replace(changes[number], risk="medium")
        if (files := len({changes[number].path for number in numbers})) > 1:
            why = f"{files} files of the plugin {plugin} changed; here, {changes[lead].why}"
            folded[lead] = replace(changes[lead], why=why)
    return folded


def _plugin_name(policies: Policies, change: Change) -> str | None:
    """Its name. A section of settings belongs to a plugin only if it holds nothing else."""
    from knowngood.config.policy.reference import plugin_set_by

    if change.plugin:
        return change.plugin.rpartition("/")[2]
    if change.role != "settings" or change.new is None:
        return None
    values = leaves(change.new, parse_key(change.key))
    names = {
        plugin_set_by(policies.profile, key, value) for key, value in values if value and key != _VERSION
    }
    return names.pop() if len(names) == 1 else None


def _rank(change: Change) -> tuple[bool, bool, int]:
    """A planted order tells most, then what came, then the manifest at the top."""
    return change.category != "instructions", change.kind == "removed", change.path.count("/")
