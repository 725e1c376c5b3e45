"""Proposes noise rules for the keys and lines that keep making snapshots.

Each rule is replayed over the history, and refused if it would have hidden something that matters.
"""

import glob
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from knowngood.config.policy.resolve import Policies
from knowngood.config.policy.rules import FileKeyRule
from knowngood.model import jsontext
from knowngood.model.address import Address
from knowngood.model.clock import epoch
from knowngood.model.jsontext import Json
from knowngood.model.records import Change
from knowngood.model.state import split_path
from knowngood.model.values import is_rotation
from knowngood.queries.reader import Reader
from knowngood.queries.targets import Target
from knowngood_filters.lazy import regex
from knowngood_filters.model import Difference, Key, KeyRule
from knowngood_filters.noise.key_rules import deciding_rule
from knowngood_filters.pointer import format_key, parse_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.times import DAY, HOUR, number, parse_time

_FEW_VALUES = 4
_LONGEST_PATTERN = 300
# The parts of a text that may vary, each with the expression that takes its place.
_FIGURES = (
    (PLACEHOLDER.pattern, "<secret[.0-9a-f]+>"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[0-9a-f-]{36}"),
    (r"\b(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{6,}\b", "[0-9a-f]+"),
    (r"[0-9]+(?:\.[0-9]+)?", "[0-9.]+"),
)
_PIECE = regex("|".join(f"(?P<_{index}>{found})" for index, (found, _) in enumerate(_FIGURES)) + "|.")
# A change, with the number of its snapshot.
Numbered = tuple[int, Change]
# The snapshots that a key must have made. More where each entry changes only once, as edits by hand do.
OFTEN, OFTEN_ONCE_EACH = 3, 5
# Names with no figure in them are ids only if this many have the same key moving.
_NAMESAKES = 3
_ID = regex(r".*[0-9=@:].*", re.DOTALL)
_GUARDED = ("permissions", "hooks", "tools", "endpoint", "instructions", "model", "schema")
# Here only a figure can be mechanical.
_GUARDED_BUT_FOR_FIGURES = ("memory", "schedule", "health")
# A secret that is replaced less often than this was replaced by someone.
_TOKEN_LIFE = DAY + 2 * HOUR


@dataclass(frozen=True)
class Condition:
    """When a noise rule applies. Its fields are named as in the config and on the command line."""

    min: float | None = None
    max: float | None = None
    pattern: str | None = None
    rising: bool | None = None

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class ProposedRule:
    path: str
    # A pointer whose segments are globs.
    key: str
    why: str
    condition: Condition

    @property
    def address(self) -> str:
        return str(Address.of(self.path, self.key))

    def to_json(self) -> Json:
        """The rule as the config holds it."""
        match = Target(self.path, None, exists=True).match
        return {"match": match, "key": self.key, **self.condition.to_json(), "why": self.why}

    def arguments(self) -> list[str]:
        """The arguments of the command that adds the rule."""
        flags = [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in self.condition.to_json().items()
        ]
        return ["noise", "add", self.address, *flags, "--why", self.why]

    def hidden(self, changes: Iterable[Numbered], policies: Policies) -> list[Numbered]:
        """The changes that the rule would have hidden. Only the user's `signal` rules come before it."""
        [added] = FileKeyRule.from_table(self.to_json(), "noise").rules
        in_force = policies.key_rules(split_path(self.path)[1])
        rules = [*(rule for rule in in_force if (rule.origin, rule.verdict) == ("user", "signal")), added]
        return [
            (number, change)
            for number, change in changes
            if is_classified(change) and deciding_rule(_difference(change), rules) is added
        ]


@dataclass(frozen=True)
class Suggestion:
    rule: ProposedRule
    hidden: list[Numbered]
    # The snapshots that held nothing else.
    spared: list[int]


@dataclass(frozen=True)
class Suggestions:
    # How many snapshots were replayed, and those that all the rules together would have spared.
    replayed: int
    spared: list[int]
    suggestions: list[Suggestion]


def suggest_rules(reader: Reader, after: int) -> Suggestions:
    """The rules to propose for the snapshots after `after`. The one that would have done most comes first."""
    index, state = reader.history.index, reader.history.state(reader.last.snapshot)
    policies, changes = reader.policies(reader.live), index.changes(after)
    times = {snapshot.snapshot: epoch(snapshot.time) for snapshot in index.snapshots(after)}
    totals = Counter(snapshot for snapshot, _ in changes)
    by_path: dict[str, list[Numbered]] = defaultdict(list)
    for snapshot, change in changes:
        if is_classified(change) and change.path in state.entries and split_path(change.path)[0] in policies:
            by_path[change.path].append((snapshot, change))

    found = [
        Suggestion(rule, hidden, _spared(hidden, totals))
        for path, own in by_path.items()
        for rule, hidden in _safe_rules(
            path,
            own,
            policies[split_path(path)[0]],
            times,
            is_database=state.entries[path].kind == "database",
        )
    ]
    found.sort(key=lambda each: (-len(each.spared), -len(each.hidden), each.rule.address))
    together = {id(change): (snapshot, change) for each in found for snapshot, change in each.hidden}
    return Suggestions(len(times), _spared(together.values(), totals), found)


def is_guarded(change: Change) -> bool:
    """Whether no rule may be proposed that would hide it."""
    if change.risk == "high" or change.category in _GUARDED:
        return True
    if change.category == "credentials":
        return not is_rotation(change.old, change.new)
    are_figures = all(number(side) is not None or parse_time(side) for side in (change.old, change.new))
    return change.category in _GUARDED_BUT_FOR_FIGURES and not are_figures


def _safe_rules(
    path: str, changes: list[Numbered], policies: Policies, times: Mapping[int, float], *, is_database: bool
) -> Iterator[tuple[ProposedRule, list[Numbered]]]:
    verdicts = {
        id(change): own.verdict for _, change in changes if (own := deciding_key_rule(change, policies))
    }
    unruled = [each for each in changes if verdicts.get(id(each[1])) not in ("noise", "activity")]
    for rule in _rules_for(path, unruled, is_database=is_database):
        hidden = rule.hidden(changes, policies)
        if (
            hidden
            and not PLACEHOLDER.search(rule.address)
            and not any(is_guarded(change) or verdicts.get(id(change)) == "signal" for _, change in hidden)
            and not _is_seldom_rotated(hidden, times)
        ):
            yield rule, hidden


def _is_seldom_rotated(hidden: list[Numbered], times: Mapping[int, float]) -> bool:
    rotations = sorted({snapshot for snapshot, change in hidden if change.category == "credentials"})
    lives = [times[later] - times[earlier] for earlier, later in pairwise(rotations)]
    return bool(rotations) and (not lives or median(lives) > _TOKEN_LIFE)


def _spared(hidden: Iterable[Numbered], totals: Mapping[int, int]) -> list[int]:
    counts = Counter(snapshot for snapshot, _ in hidden)
    return sorted(snapshot for snapshot, count in counts.items() if count == totals[snapshot])


def is_classified(change: Change) -> bool:
    """Whether noise rules apply to the change. They don't when a whole file comes, goes or breaks."""
    is_hunk = change.line is not None and change.category != "health"
    return change.aspect == "content" and (bool(change.key) or is_hunk)


def deciding_key_rule(change: Change, policies: Policies) -> KeyRule | None:
    """The key rule that would decide the change today."""
    return deciding_rule(_difference(change), policies.key_rules(split_path(change.path)[1]))


def _difference(change: Change) -> Difference:
    return Difference(parse_key(change.key), change.kind, change.old, change.new, change.line, change.item)


def _rules_for(path: str, changes: Sequence[Numbered], *, is_database: bool) -> Iterator[ProposedRule]:
    by_key: dict[Key, list[Numbered]] = defaultdict(list)
    for snapshot, change in changes:
        by_key[parse_key(change.key)].append((snapshot, change))
    yield from _line_rules(path, by_key.pop((), []))

    for pattern, keys in _families(list(by_key), is_database).items():
        family = [each for key in keys for each in by_key[key]]
        repeats = any(sum(change.kind == "changed" for _, change in by_key[key]) > 1 for key in keys)
        is_plain = all(change.category == "other" for _, change in family)
        count = len({number for number, _ in family})
        if count >= OFTEN if repeats else is_plain and count >= OFTEN_ONCE_EACH:
            condition, why = _narrowest([change for _, change in family])
            yield ProposedRule(path, format_key(pattern), why, condition)


def _line_rules(path: str, hunks: list[Numbered]) -> Iterator[ProposedRule]:
    """The rule for a file's text. A file has only one, so the shapes of its lines share a pattern."""
    seen = {(number, shape) for number, change in hunks if not change.local for shape in _line_shapes(change)}
    shapes = sorted(shape for shape, count in Counter(shape for _, shape in seen).items() if count >= OFTEN)
    if shapes:
        yield ProposedRule(path, "", "only figures move in these lines", Condition(pattern="|".join(shapes)))


def _families(keys: list[Key], is_database: bool) -> dict[Key, list[Key]]:
    """The keys under each pattern. A segment becomes a wildcard only where keys differ in nothing else."""
    families = {tuple(map(glob.escape, key)): [key] for key in keys}
    for depth in range(int(is_database), max(map(len, keys), default=0)):
        siblings: dict[Key, list[Key]] = defaultdict(list)
        for pattern in families:
            if depth < len(pattern):
                siblings[(*pattern[:depth], _wildcard(pattern[depth]), *pattern[depth + 1 :])].append(pattern)
        for wider, patterns in siblings.items():
            is_row = is_database and depth == 1
            if len(patterns) > 1 and (is_row or _are_ids(patterns, depth)):
                families[wider] = [key for pattern in patterns for key in families.pop(pattern)]
    return families


def _wildcard(segment: str) -> str:
    field, is_named, _ = segment.partition("=")
    return f"{field}=*" if is_named else "*"


def _are_ids(patterns: list[Key], depth: int) -> bool:
    """Whether the segments at this depth look like ids. A first or last segment needs stronger signs."""
    names = [pattern[depth] for pattern in patterns]
    if depth in (0, len(patterns[0]) - 1):
        return all("=" in name or name.isdigit() or sum(map(str.isdigit, name)) > 3 for name in names)
    return len(names) >= _NAMESAKES or all(_ID.fullmatch(name) for name in names)


def _narrowest(changes: Sequence[Change]) -> tuple[Condition, str]:
    """The narrowest condition that all the changes meet, and a few words for it.

    The config reaches the mirror, so no pattern quotes a `local` value.
    """
    values = [value for change in changes for value in _difference(change).values]
    if any(isinstance(value, dict | list) for value in values):
        return Condition(), "entries that come and go"
    if all(_rose(change) for change in changes):
        return Condition(rising=True), "only rises"
    amounts = [amount for value in values if (amount := number(value)) is not None]
    if len(amounts) == len(values):
        return Condition(
            min=_bound(min(amounts), upper=False), max=_bound(max(amounts), upper=True)
        ), "a gauge"
    texts = {value if isinstance(value, str) else jsontext.dumps(value) for value in values}
    pattern = _pattern(texts, changes)
    is_token = all(PLACEHOLDER.search(text) for text in texts)
    return Condition(
        pattern=pattern
    ), "a token that is renewed all the time" if is_token else "keeps changing"


def _line_shapes(change: Change) -> set[str]:
    """An expression for each line of a hunk. None at all unless only figures moved."""
    old, new = ([shape(line) for line in str(side).split("\n")] for side in (change.old, change.new))
    is_short = all(len(each) <= _LONGEST_PATTERN and each.isprintable() for each in new)
    return set(new) if change.kind == "changed" and old == new and is_short else set()


def shape(text: str) -> str:
    def expression(piece: re.Match[str]) -> str:
        return _FIGURES[int(piece.lastgroup[1:])][1] if piece.lastgroup else _literal(piece[0])

    return _PIECE.sub(expression, text)


def _pattern(texts: set[str], changes: Sequence[Change]) -> str | None:
    """A regular expression for all the texts, if there is a short one.

    Words are listed only if one recurs.
    """
    shapes, may_quote = {shape(text) for text in texts}, not any(change.local for change in changes)
    is_few = len(texts) <= min(_FEW_VALUES, len(changes)) and not any(
        re.search("[0-9]", text) for text in texts
    )
    if (len(shapes) == 1 or is_few) and (may_quote or shapes <= {each for _, each in _FIGURES}):
        pattern = "|".join(sorted(shapes))
        if len(pattern) <= _LONGEST_PATTERN and pattern.isprintable():
            return pattern
    lengths = {len(text) for text in texts}
    for letters in ("[0-9a-f]", "[0-9A-Za-z_-]"):
        if max(lengths) <= _LONGEST_PATTERN and all(re.fullmatch(f"{letters}+", text) for text in texts):
            return f"{letters}{{{min(lengths)},{max(lengths)}}}"
    return None


def _literal(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def _rose(change: Change) -> bool:
    steps = [(read(change.old), read(change.new)) for read in (number, parse_time)]
    return any(old is not None and new is not None and old < new for old, new in steps)


def _bound(amount: float, *, upper: bool) -> float:
    """The next round figure outwards: 1, 2 or 5 times a power of ten. A small lower one is 0."""
    if amount < 0:
        return -_bound(-amount, upper=not upper)
    if amount == 0 or (not upper and amount < 10):
        return 0
    power = math.floor(math.log10(amount))
    figures = [float(f"{digit}e{power}") for digit in (1, 2, 5, 10)]
    bound = (
        min(each for each in figures if each >= amount)
        if upper
        else max(each for each in [0.0, *figures] if each <= amount)
    )
    return int(bound) if bound.is_integer() else bound
