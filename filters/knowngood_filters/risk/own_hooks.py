"""Tells the hooks that `hook install` writes from any other."""

from knowngood_filters.identity import descend
from knowngood_filters.risk.edits import Edit
from knowngood_filters.risk.facts import Reference

_OWN_HOOK_FIELDS = frozenset({"type", "command", "timeout", "name"})


def is_own_hook(edit: Edit, reference: Reference) -> bool:
    if not edit.key or edit.old_parents[-1] is not None or not isinstance(hook := edit.new_parents[-1], dict):
        return False
    return hook.get("command") in reference.own_hooks and hook.keys() <= _OWN_HOOK_FIELDS


def is_own_hook_again(edit: Edit, reference: Reference) -> bool:
    """Whether an edit to our hook was undone. Ours in place of another hook may have replaced a guard."""
    if len(edit.key) < 4 or edit.key[1] not in reference.own_fields:
        return False
    old, new = edit.old_parents[-1], edit.new_parents[-1]
    if isinstance(new, dict) and new.keys() == {"hooks"}:  # the group around it lost a matcher
        old, new = (descend(side, ("hooks",)) for side in (old, new))
        old, new = (side[0] if isinstance(side, list) and len(side) == 1 else None for side in (old, new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    own = ({**reference.own_fields[edit.key[1]], "command": each} for each in reference.own_hooks)
    return new in own and reference.own_hooks[0].partition(" --config ")[0] in str(old.get("command"))
