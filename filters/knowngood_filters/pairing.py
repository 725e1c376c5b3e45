"""Which item of an old list became which item of the new one, and where order matters."""

import json
from collections.abc import Iterator

from knowngood_filters.alignment import IndexPair, gaps, matches
from knowngood_filters.model import Key, Value
from knowngood_filters.noise import terms

# How far ahead to look for the edited form of an item that has no identity.
LOOKAHEAD = 20


def pair_items(
    old: list[Value], new: list[Value], old_names: list[str], new_names: list[str]
) -> list[IndexPair]:
    """Indexes of the same item on each side, in the new order: by identity, else by content and place."""
    new_places = {name: index for index, name in enumerate(new_names) if "=" in name}
    pairs = [(index, new_places[name]) for index, name in enumerate(old_names) if name in new_places]
    old_paired, new_paired = {i for i, _ in pairs}, {j for _, j in pairs}
    olds = [index for index in range(len(old)) if index not in old_paired]
    news = [index for index in range(len(new)) if index not in new_paired]
    for i, j in _pair_by_content([old[i] for i in olds], [new[j] for j in news]):
        # Two identities are two items, however alike they are.
        if "=" not in old_names[olds[i]] or "=" not in new_names[news[j]]:
            pairs.append((olds[i], news[j]))
    return sorted(pairs, key=lambda pair: pair[1])


def canonical(value: Value) -> str:
    """The same text for the same value, whatever its key order. `1`, `1.0` and `true` differ."""
    return json.dumps(value, sort_keys=True)


def rules_reordered(key: Key, old: dict[str, Value], new: dict[str, Value]) -> bool:
    """Whether this is a permission map, where the first or last match wins, and its order changed."""
    if list(old) == list(new) or [name for name in old if name in new] == [n for n in new if n in old]:
        return False
    if len({canonical(verdict) for verdict in new.values()}) < 2:
        return False
    if all(map(_is_verdict, new.values())):
        return True
    has_patterns = any("*" in name for name in new)
    is_flat = not any(isinstance(verdict, dict) for verdict in new.values())
    return has_patterns and is_flat and any(terms.PERMISSION.is_in(segment) for segment in key)


def _is_verdict(value: Value) -> bool:
    verdicts = value.values() if isinstance(value, dict) and value else [value]
    return all(isinstance(each, str) and terms.VERDICT.is_all_of(each) for each in verdicts)


def _pair_by_content(old: list[Value], new: list[Value]) -> list[IndexPair]:
    old_texts, new_texts = _contents(old), _contents(new)
    if old_texts != new_texts and sorted(old_texts) == sorted(new_texts):
        old_order = sorted(range(len(old)), key=old_texts.__getitem__)
        return list(zip(old_order, sorted(range(len(new)), key=new_texts.__getitem__), strict=True))
    pairs = matches(old_texts, new_texts)
    for olds, news in list(gaps(pairs, range(len(old)), range(len(new)))):
        pairs += zip(olds, news, strict=True) if len(olds) == len(news) else _pair_alike(old, new, olds, news)
    return pairs


def _contents(items: list[Value]) -> list[str]:
    return [repr(sorted(item.items()) if isinstance(item, dict) else item) for item in items]


def _pair_alike(old: list[Value], new: list[Value], olds: range, news: range) -> Iterator[IndexPair]:
    for old_index in olds:
        likeness = {index: _likeness(old[old_index], new[index]) for index in news[:LOOKAHEAD]}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] >= 0.5:
            yield old_index, best
            news = range(best + 1, news.stop)


def _likeness(old: Value, new: Value) -> float:
    if not (isinstance(old, dict) and isinstance(new, dict) and old):
        return 0
    return sum(name in new and new[name] == value for name, value in old.items()) / max(len(old), len(new))
