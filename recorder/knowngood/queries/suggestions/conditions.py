"""The narrowest condition that some changes all meet."""

import math
import re
from collections.abc import Sequence

from knowngood.model import jsontext
from knowngood.model.records import Change
from knowngood.queries.suggestions.rule import Condition
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.times import number, parse_time

_FEW_VALUES = 4
_LONGEST_PATTERN = 300
# The parts of a text that may vary, each with the expression that takes its place.
_FIGURES = (
    (PLACEHOLDER.pattern, "<secret[.0-9a-f]+>"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[0-9a-f-]{36}"),
    (r"\b(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{6,}\b", "[0-9a-f]+"),
    (r"[0-9]+(?:\.[0-9]+)?", "[0-9.]+"),
)
_PIECE = re.compile("|".join(f"(?P<_{index}>{found})" for index, (found, _) in enumerate(_FIGURES)) + "|.")


def narrowest(changes: Sequence[Change]) -> tuple[Condition, str]:
    """With a few words for it. The config reaches the mirror, so no pattern quotes a `local` value."""
    values = [value for change in changes for value in _values(change)]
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


def line_shapes(change: Change) -> set[str]:
    """An expression for each line of a hunk. None at all unless only figures moved."""
    old, new = ([shape(line) for line in str(side).split("\n")] for side in (change.old, change.new))
    is_short = all(len(each) <= _LONGEST_PATTERN and each.isprintable() for each in new)
    return set(new) if change.kind == "changed" and old == new and is_short else set()


def shape(text: str) -> str:
    def expression(piece: re.Match[str]) -> str:
        return _FIGURES[int(piece.lastgroup[1:])][1] if piece.lastgroup else _literal(piece[0])

    return _PIECE.sub(expression, text)


def _pattern(texts: set[str], changes: Sequence[Change]) -> str | None:
    """Words are listed only if one of them came back."""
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


def _values(change: Change) -> list[Value]:
    return {"added": [change.new], "removed": [change.old], "changed": [change.old, change.new]}[change.kind]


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
