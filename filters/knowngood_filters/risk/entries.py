"""Compares the entries of allow and deny lists, which may be patterns or several in one string."""

from collections.abc import Iterable, Iterator, Mapping

from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_ENTRY = regex(r"(?:[^\s,;(]|\([^)]*\)?)+")
_RULE = regex(r"(\w+)\((.+)\)")
_SHELLS = frozenset({"Bash", "PowerShell", "Shell", "run_shell_command"})
_LONGEST_PREFIX = 8
# A rule for a command's first words doesn't reach another command that it chains or starts.
_ESCAPES = regex(r"[;&|<>`]|\$\(| -(?:exec|delete)")


def gains(old: Value, new: Value, *, split: bool, besides: Iterable[str] = ()) -> bool:
    """Whether `new` takes in anything that `old` did not."""
    return bool(gained(old, new, split=split, besides=besides))


def gained(old: Value, new: Value, *, split: bool, besides: Iterable[str] = ()) -> set[str]:
    before, after = entries_in(old, split=split) | set(besides), entries_in(new, split=split)
    patterns = [entry for entry in before if "*" in entry]
    return {
        entry
        for entry in after - before
        if entry.partition("(")[0] not in before and not any(_covers(pattern, entry) for pattern in patterns)
    }


def holds(entries: Value, entry: str, bundles: Mapping[str, str]) -> bool:
    """Whether a list surely takes in an entry. A bare glob doesn't count, as many lists read it literally."""
    if not isinstance(entries, list):
        return False
    names = (names for names, members in bundles.items() if entry in members.split("|"))
    wider = [entry, *_wider_rules(entry), *(name for each in names for name in each.split("|"))]
    # With an exception in the list, the order and the rest of it decide.
    return any(each in entries for each in wider) and not any(map(_is_exception, entries))


def _is_exception(entry: Value) -> bool:
    return isinstance(entry, str) and (entry.startswith("!") or "(!" in entry)


def _wider_rules(entry: str) -> Iterator[str]:
    """The rules for its tool server, for its command's first words, or for a folder above its path."""
    if entry.startswith("mcp__"):
        server = "__".join(entry.split("__")[:2])
        yield from (server, f"{server}__*")
    if not (rule := _RULE.fullmatch(entry)) or ".." in entry:
        return
    tool, subject = rule.groups()
    if tool not in _SHELLS:
        folders = subject.split("/")
        depths = (depth for depth in range(1, len(folders)) if folders[depth])
        yield from (f"{tool}({'/'.join(folders[:depth])}/**)" for depth in depths)
    elif not _ESCAPES.search(subject):
        yield from (tool, f"{tool}(*)")
        words = subject.removesuffix(":*").split(" ")
        for length in range(1, min(len(words), _LONGEST_PREFIX) + 1):
            yield from (f"{tool}({' '.join(words[:length])}{rest})" for rest in (":*", " *"))


def entries_in(value: Value, *, split: bool) -> set[str]:
    if value is None:
        return set()
    return {entry.strip("[]\"'") for entry in _ENTRY.findall(str(value))} - {""} if split else {str(value)}


def _covers(pattern: str, entry: str) -> bool:
    if pattern.startswith("Bash(") and pattern.endswith(":*)"):  # whole words: `rm:*` leaves out `rmdir`
        return pattern in _wider_rules(entry)
    start, _, end = pattern.replace(":*)", "*)").replace("**", "*").partition("*")
    # One star stops at a slash in many tools, where two do not.
    deeper = "**" in entry and "**" not in pattern and pattern != "*" and not start.endswith("(")
    return not deeper and ".." not in entry and entry.startswith(start) and entry[len(start) :].endswith(end)
