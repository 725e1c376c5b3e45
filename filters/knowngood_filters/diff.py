"""What differs between two versions of a document, key by key and hunk by hunk.

deepdiff walks the two values and says what was added, removed or changed. It is slow on large values and
compares lists by position, so equal parts are pruned first, and list items that belong together get one key.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from knowngood_filters.alignment import gaps, matches
from knowngood_filters.identity import embedded, item_name, item_segments
from knowngood_filters.model import Difference, Document, Key, Kind, Value
from knowngood_filters.pairing import pair_items, rules_reordered
from knowngood_filters.times import split_figures

# Below this depth a value is compared whole.
DEEPEST = 60
ABSENT = object()
KINDS: dict[str, Kind] = {"dictionary_item_added": "added", "dictionary_item_removed": "removed"}


class TooManyDifferences(Exception):
    pass


def differences(
    old: Document, new: Document, *, database: bool = False, most: float = math.inf
) -> list[Difference]:
    """What differs between two documents: keys in order, then hunks.

    A new order is one change of the list or map. Raises TooManyDifferences past `most`.
    """
    found = [*_value_differences(old.value, new.value, database, most), *hunks(old, new)]
    if len(found) > most:
        raise TooManyDifferences
    return found


class _Branch(dict[tuple[int, str | None], object]):
    """The children of a map or list that may differ, by position and key. The key None is their order."""

    def __init__(self, value: Value) -> None:
        self.value = value


class _Whole(NamedTuple):
    """A value that is compared in one piece. deepdiff would go into it, and diff a long text by line."""

    value: Value


class _CompareWhole:
    """A deepdiff operator. It goes by reprs, so that types count, and NaN equals itself."""

    def match(self, level: Any) -> bool:
        return isinstance(level.t1, _Whole)

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if repr(level.t1) != repr(level.t2):
            diff_instance.custom_report_result("values_changed", level)
        return True


class _Pruner:
    def __init__(self, most: float) -> None:
        self._room = most

    def pruned(self, key: Key, old: Value, new: Value) -> tuple[object, object]:
        """Both values as deepdiff is to see them."""
        was, now = embedded(old), embedded(new)
        alike = type(was) is type(now) and isinstance(old, str) == isinstance(new, str)
        if not (alike and isinstance(was, dict | list) and len(key) < DEEPEST):
            return self._leaves(old, new)
        children, reordered = (
            _compare_maps(key, was, now) if isinstance(was, dict) else _compare_lists(was, now)
        )
        before, after = _Branch(was), _Branch(now)
        if reordered:
            before[-1, None], after[-1, None] = self._leaves(was, now)
        for position, (segment, *sides) in enumerate(children):
            for branch, child in zip((before, after), self.pruned((*key, segment), *sides), strict=True):
                if child is not ABSENT:
                    branch[position, segment] = child
        if isinstance(old, str) and not before and not after:
            return self._leaves(old, new)  # the same JSON, written another way
        return before, after

    def _leaves(self, old: Value, new: Value) -> tuple[object, object]:
        self._room -= 1
        if self._room < 0:
            raise TooManyDifferences
        return old if old is ABSENT else _Whole(old), new if new is ABSENT else _Whole(new)


def _value_differences(old: Value, new: Value, database: bool, most: float) -> Iterator[Difference]:
    if _same(old, new):
        return
    if old is None and new and isinstance(new, dict):
        old = {}  # front matter appeared
    before, after = _Pruner(most).pruned((), old, new)
    if not before and not after:
        return
    from deepdiff import DeepDiff

    operators: list[Any] = [_CompareWhole()]
    tree = DeepDiff(before, after, view="tree", threshold_to_diff_deeper=0, custom_operators=operators)
    found = [
        (level.path(output_format="list"), KINDS.get(report, "changed"), level)
        for report, levels in tree.items()
        for level in levels
    ]
    for path, kind, level in sorted(found, key=lambda each: each[0]):
        yield _difference([segment for _, segment in path], kind, level, database)


def _difference(path: list[str | None], kind: Kind, level: Any, database: bool) -> Difference:
    key = tuple(segment for segment in path if segment is not None)
    old, new = None if kind == "added" else level.t1.value, None if kind == "removed" else level.t2.value
    above: list[Any] = []
    while level := level.up:
        above.insert(0, level)
    old_parents = tuple(each.t1.value for each in above[: len(key)])
    new_parents = tuple(each.t2.value for each in above[: len(key)])
    item = _enclosing_item((*old_parents, old) if kind == "removed" else (*new_parents, new), database)
    return Difference(
        key,
        kind,
        old,
        new,
        item=item,
        is_order=None in path,
        old_parents=old_parents,
        new_parents=new_parents,
    )


def _same(old: Value, new: Value) -> bool:
    # `==` rules most out quickly, but holds that 1, 1.0 and True are equal, and NaN is not.
    may_be_equal = bool(old == new) or isinstance(old, float)
    return may_be_equal and (isinstance(old, str) or repr(old) == repr(new))


_Children = list[tuple[str, Value, Value]]


def _compare_maps(key: Key, old: dict[str, Value], new: dict[str, Value]) -> tuple[_Children, bool]:
    children = [(name, was, now) for name, now in new.items() if not _same(was := old.get(name, ABSENT), now)]
    children += [(name, was, ABSENT) for name, was in old.items() if name not in new]
    return children, rules_reordered(key, old, new)


def _compare_lists(old: list[Value], new: list[Value]) -> tuple[_Children, bool]:
    old_names, new_names = item_segments(old), item_segments(new)
    pairs = pair_items(old, new, old_names, new_names)
    old_order = [old_index for old_index, _ in pairs]
    kept, before = set(old_order), {new_index: old[old_index] for old_index, new_index in pairs}
    children = [(old_names[i], was, ABSENT) for i, was in enumerate(old) if i not in kept]
    children += [
        (new_names[j], was, now) for j, now in enumerate(new) if not _same(was := before.get(j, ABSENT), now)
    ]
    return children, old_order != sorted(old_order)


def _enclosing_item(chain: tuple[Value, ...], database: bool) -> str | None:
    """The name of the outermost list item or row on the way to a value: the job, not an entry of its log."""
    for depth in range(1, len(chain)):
        is_item = isinstance(chain[depth - 1], list) or (database and depth == 2)
        if is_item and (name := item_name(embedded(chain[depth]))):
            return name
    return None


def hunks(old: Document, new: Document) -> Iterator[Difference]:
    """The runs of lines that differ.

    A line in which only figures moved is a hunk of its own, judged alone.
    """
    if old.lines == new.lines:
        return
    for olds, news in gaps(matches(old.lines, new.lines), range(len(old.lines)), range(len(new.lines))):
        restamped = _restamped(old, new, olds, news)
        runs = [(range(i, i + 1), range(j, j + 1)) for i, j in restamped if old.lines[i] != new.lines[j]]
        runs += gaps(restamped, olds, news)
        for old_run, new_run in sorted(runs, key=lambda run: (run[1].start, run[0].start)):
            yield _hunk(old, new, old_run, new_run)


def _restamped(old: Document, new: Document, olds: range, news: range) -> list[tuple[int, int]]:
    if not olds or not news or len(olds) == len(news) == 1:
        return []
    pairs = matches([_wording(old.lines[i]) for i in olds], [_wording(new.lines[j]) for j in news])
    return [(olds[i], news[j]) for i, j in pairs]


def _wording(line: str) -> str:
    return "\n".join(split_figures(line)[::2])


def _hunk(old: Document, new: Document, olds: range, news: range) -> Difference:
    kind: Kind = "changed" if olds and news else "added" if news else "removed"
    document, index = (new, news.start) if news else (old, olds.start)
    return Difference(
        key=(),
        kind=kind,
        old="\n".join(old.lines[olds.start : olds.stop]) if olds else None,
        new="\n".join(new.lines[news.start : news.stop]) if news else None,
        line=document.line_numbers[index] if document.line_numbers else index + 1,
        old_parents=(old.lines,),
        new_parents=(new.lines,),
    )
