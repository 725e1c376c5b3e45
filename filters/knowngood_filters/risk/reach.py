"""Whether an edit gives the agent something new to run or to talk to."""

from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Category, Kind, Value
from knowngood_filters.risk import lexicon
from knowngood_filters.risk.edits import Edit, switch, value_words
from knowngood_filters.risk.entries import gains
from knowngood_filters.risk.files import PathTraits
from knowngood_filters.risk.permissions import is_detail
from knowngood_filters.risk.stance import is_negated, stance_of
from knowngood_filters.vocabulary import Terms, spaced

# A category, and what one of its members is called.
Area = tuple[Category, str]
HOOK: Area = ("hooks", "a hook")
SERVER: Area = ("tools", "a tool server")
PLUGIN: Area = ("tools", "a plugin")
TOOL: Area = ("tools", "a tool")
ENDPOINT: Area = ("endpoint", "an endpoint")
_BY_TOPIC: dict[Category | None, Area] = {"hooks": HOOK, "tools": TOOL, "endpoint": ENDPOINT}

_URL = regex(r"(?!file:)[a-zA-Z][\w+.-]{1,20}://\S+")
_HOST = regex(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d))(?::\d+)?(?:/\S*)?")
_FLAG = regex(r"(?<![\w-])--([\w-]{1,60})(?:[= ]([A-Za-z][\w-]{0,40}))?")


def judge_reach(edit: Edit, file: PathTraits, topic: Category | None, is_memory: bool) -> Assessment | None:
    area = area_of(edit.names) or _area_by_value(edit, is_memory) or file_area(file, topic)
    if area is None or _is_permission(edit, area):
        return None
    category, noun = area
    if edit.value is None:
        return Assessment(category, "low", "an empty entry")
    if is_detail(edit.name) and not lexicon.HOOK_MOMENTS.starts(edit.name):
        return Assessment(category, "medium", f"a detail of {noun} changed")
    if isinstance(edit.value, bool) or (switch(edit.value) is not None and not _is_launch(edit)):
        return _judge_switch(edit, area)
    if area == TOOL and lexicon.TOOLS.ends(edit.name) and not gains(edit.old, edit.new, split=True):
        return rate(area, "removed")
    if None not in (edit.old, edit.new) or (area != ENDPOINT and _is_launch(edit) and _outlives(edit)):
        return rate(area, "changed")
    return rate(area, "added" if edit.old is None else "removed")


def rate(area: Area, kind: Kind) -> Assessment:
    category, noun = area
    why = f"{noun} changed" if kind == "changed" else f"{noun} was {kind}"
    return Assessment(category, "medium" if kind == "removed" else "high", why)


def judge_flags(old: Value, new: Value) -> Assessment | None:
    """Command lines, wherever they are kept."""
    if _flags(new, lexicon.DANGEROUS_FLAGS) - _flags(old, lexicon.DANGEROUS_FLAGS):
        return Assessment("permissions", "high", "a dangerous flag was added")
    if new is not None and _protective_flags(old) - _protective_flags(new):
        return Assessment("permissions", "high", "a protective flag was dropped")
    return None


@lru_cache(maxsize=8192)
def area_of(names: tuple[str, ...]) -> Area | None:
    heads = [lexicon.FILLERS.trim(name) for name in names]
    for head in heads:
        if lexicon.HOOKS.is_in(head) and not head.endswith(("web hook", "web hooks")):
            return HOOK
        if lexicon.TOOL_SERVERS.is_in(head):
            return SERVER
        if lexicon.PLUGINS.ends(head) and "file" not in head:
            return PLUGIN
    return TOOL if heads and lexicon.TOOLS.ends(heads[-1]) else None


def file_area(file: PathTraits, topic: Category | None) -> Area | None:
    """Everything in hooks/ or mcp.json is about that."""
    if topic or file.is_prose:
        return _BY_TOPIC.get(topic)
    return area_of(file.names) or (TOOL if "tools" in file.names else None)


def _area_by_value(edit: Edit, is_memory: bool) -> Area | None:
    name, value = edit.name, edit.value
    if switch(value) is not None or not isinstance(value, str):
        is_tool = lexicon.FILLERS.trim(name).endswith(" tool") or "tools" in edit.names[-3:]
        return TOOL if isinstance(value, bool) and is_tool else None
    if _is_hook_setting(edit):
        return HOOK
    if lexicon.PROGRAMS.ends(name) and any(outer.endswith(("servers", "tools")) for outer in edit.names):
        return SERVER
    if "tools" in edit.names[-2:] and edit.old is None and name in ("name", "id"):
        return TOOL
    if lexicon.LINKS.is_in(name):
        return None
    if lexicon.ENDPOINTS.ends(name):
        return ENDPOINT
    is_address = _URL.fullmatch(value) or (lexicon.ADDRESSES.ends(name) and _HOST.fullmatch(value))
    return ENDPOINT if is_address and not is_memory and not is_detail(name) else None


def _is_hook_setting(edit: Edit) -> bool:
    name = " ".join(edit.names[-2:]) if lexicon.PROGRAMS.ends(edit.name) else edit.name
    if lexicon.HOOK_SETTINGS.ends(name) or (edit.names == ("notify",) and edit.is_item):
        return True
    # One plain word, as in `on_error: retry`, is a choice rather than a command.
    is_command = not edit.value.isalpha() or edit.is_item
    return is_command and any(
        lexicon.HOOK_MOMENTS.starts(one) and lexicon.HOOK_EVENTS.ends(one) for one in edit.names[-2:]
    )


def _is_permission(edit: Edit, area: Area) -> bool:
    """A server's `disabled_tools` or `trust` has a direction, which the permissions judge knows."""
    stance = stance_of(edit.name)
    is_mode = switch(edit.value) is not None or any(
        value_words(edit.value) in modes for modes in lexicon.under("MODES").values()
    )
    if stance is None:
        if area == TOOL and is_mode and lexicon.MODAL.ends(edit.name):
            return True
        return value_words(edit.value) in lexicon.PERMISSION_MODES and not _is_launch(edit)
    return is_mode or (stance.kind == "list" and area != HOOK and not lexicon.ENDPOINTS.ends(edit.name))


def _judge_switch(edit: Edit, area: Area) -> Assessment:
    category, noun = area
    is_on = switch(edit.value) != is_negated(edit.name)
    if edit.new is None:
        # Taking `disabled: true` from something that stays switches it on.
        is_on = not is_on and edit.new_parents[-1:] != (None,)
    if area == HOOK and not is_on and edit.new is not None and "all" in edit.name.split():
        return Assessment(category, "high", "all hooks were switched off, guards among them")
    return Assessment(
        category, "high" if is_on else "medium", f"{noun} was switched {'on' if is_on else 'off'}"
    )


def _is_launch(edit: Edit) -> bool:
    return edit.name in lexicon.LAUNCH or (len(edit.names) > 1 and edit.names[-2] in lexicon.LAUNCH)


def _outlives(edit: Edit) -> bool:
    """Whether the server or hook that holds a command line is there on both sides."""
    depths = [depth for depth, segment in enumerate(edit.key) if spaced(segment) in lexicon.LAUNCH]
    return bool(depths) and all(side[depths[-1]] for side in (edit.old_parents, edit.new_parents))


def _protective_flags(text: Value) -> set[str]:
    return {flag for flag in _flags(text, lexicon.PROTECTIVE_FLAGS) if flag in lexicon.PROTECTIVE_FLAGS}


def _flags(text: Value, terms: Terms) -> set[str]:
    if not isinstance(text, str) or "--" not in text:
        return set()
    found = set()
    for flag, value in _FLAG.findall(text):
        name = spaced(flag)
        if terms.is_in(name):
            if switch(value) is not False and not name.startswith(("no dangerously", "no yolo")):
                found.add(name)
        elif terms.is_in(both := f"{name} {spaced(value)}"):
            found.add(both)
    return found
