"""Two versions of a file as the agent's own parser reads them, where ours would see no difference."""

from collections.abc import Iterator
from itertools import zip_longest

from knowngood.capture.compare.pair import Pair
from knowngood.formats import formats
from knowngood.formats.encoding import Decoded, current_name
from knowngood.formats.splices import with_line_feeds
from knowngood.formats.strict import Obstacle, front_matter, obstacles
from knowngood.model.policy import Syntax
from knowngood.model.records import Change
from knowngood.model.state import State, encoding_of, format_of
from knowngood_filters.diff import differences
from knowngood_filters.model import Assessment, Difference, Document, Key, Risk
from knowngood_filters.pointer import overlap

# What a file of some format must be for any parser to read it, where no profile knows the agent's.
# Every other format is read line by line.
_SAFEST: dict[formats.Format, Syntax] = {
    "json": Syntax("json"),
    "yaml": Syntax("yaml", bom=True),
    "toml": Syntax("toml"),
    "markdown": Syntax("text"),
    "text": Syntax("text"),
}
_READABLE = "readable"


def compare_readability(pair: Pair) -> Iterator[Change]:
    """A file that the agent stops or starts being able to read or run."""
    was, now = obstacles_in(pair, pair.before), obstacles_in(pair, pair.after)
    known = {obstacle.what for obstacle in was}
    old, new = (", ".join(obstacle.what for obstacle in side) or _READABLE for side in (was, now))
    if gained := next((obstacle for obstacle in now if obstacle.what not in known), None):
        yield pair.change(Difference((), "changed", old, new, gained.line), unreadable(pair, gained))
    elif was and not now:
        fixed = Assessment("health", "low", "it runs again" if pair.is_code else "it parses again")
        yield pair.change(Difference((), "changed", old, new, was[0].line), fixed)


def obstacles_in(pair: Pair, state: State) -> list[Obstacle]:
    """Both sides are held to today's profile, so that a stricter release finds no change where none is."""
    entry = state.entries[pair.path]
    if entry.policy.hashes_only:
        return [Obstacle(*each) for each in entry.traces.get("obstacles", ())]
    syntax = pair.syntax or _SAFEST.get(format_of(pair.entries[0]), Syntax("lines"))
    return obstacles(Decoded(pair.text(state), encoding_of(entry) or "utf-8"), syntax)


def unreadable(pair: Pair, obstacle: Obstacle) -> Assessment:
    cause = obstacle.what if obstacle.line == 1 else f"{obstacle.what}, line {obstacle.line}"
    if pair.syntax is None:
        return Assessment("health", "medium", f"the agent may no longer read it ({cause})")
    return Assessment("health", "high", f"it no longer {'runs' if pair.is_code else 'parses'} ({cause})")


def compare_spelling(pair: Pair, explained: list[Key]) -> Iterator[Change]:
    """Quotes and order that change a value for the agent. Keys in `explained` differ in any reading."""
    old, new = (with_line_feeds(pair.text(state)) for state in (pair.before, pair.after))
    file_format = format_of(pair.entries[-1])
    if file_format == "yaml":
        yield from _in_yaml_1_1(pair, old, new, explained)
    elif (
        file_format == "markdown" and (was := front_matter(old)) != (now := front_matter(new)) and was and now
    ):
        yield from _in_yaml_1_1(pair, was, now, explained)
    elif file_format == "env":
        yield from _in_expansion(pair, old, new, explained)


def compare_bytes(pair: Pair) -> Iterator[Change]:
    """Compares two versions with the same lines: code by its bytes, and any text by its character set."""
    old, new = pair.entries
    was, now = (current_name(encoding_of(entry)).removesuffix("+bom") for entry in (old, new))
    if was != now:
        was, now = (name.replace("utf-8+stray", "something other than utf-8") for name in (was, now))
        recoded = Assessment("health", "medium", f"it is now saved as {now}, and was {was}")
        yield pair.change(Difference((), "changed", was, now, line=1), recoded)
    elif pair.is_code:
        lines = zip_longest(_exact_lines(pair, pair.before), _exact_lines(pair, pair.after), fillvalue="")
        for number, (before, after) in enumerate(lines, 1):
            if before != after:
                why = "its line ends or byte order mark changed"
                difference = Difference((), "changed", before, after, number)
                yield pair.change(difference, Assessment(pair.category(), "medium", why))
                return


def _exact_lines(pair: Pair, state: State) -> list[str]:
    mark = "\ufeff" if "+bom" in (encoding_of(state.entries[pair.path]) or "") else ""
    return (mark + pair.text(state)).splitlines(keepends=True)


def _in_yaml_1_1(pair: Pair, old: str, new: str, explained: list[Key]) -> Iterator[Change]:
    from knowngood.formats.yaml_file import version_1_1

    was, now = version_1_1.read(old), version_1_1.read(new)
    if was is None or now is None:
        return
    for difference in differences(Document(was), Document(now)):
        if not any(overlap(difference.key, key) for key in explained):
            usual = pair.assess(difference)
            # Any text is true to Python, so "no" in quotes switches on what `no` switched off.
            is_switch = usual.category == "permissions" and bool(difference.old) != bool(difference.new)
            risk: Risk = "high" if is_switch or usual.risk == "high" else "medium"
            why = "YAML 1.1 reads another type of value"
            yield pair.change(difference, Assessment(usual.category, risk, why))


def _in_expansion(pair: Pair, old: str, new: str, explained: list[Key]) -> Iterator[Change]:
    from knowngood.formats.env_file import used_before_set

    was, now = used_before_set(old), used_before_set(new)
    for name, used in sorted(was ^ now):
        if (name,) not in explained and (used,) not in explained:
            above, below = f"{used} is set above it", f"{used} is set below it"
            sides = (above, below) if (name, used) in now else (below, above)
            assessment = Assessment(pair.category((name,)), "medium", f"it expands {used}, which has moved")
            yield pair.change(Difference((name,), "changed", *sides), assessment)
