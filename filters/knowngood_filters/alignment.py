"""Lines up two sequences in near linear time, in the manner of patience diff."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

IndexPair = tuple[int, int]
# Real edits are settled in two or three rounds. The cap keeps odd input from taking quadratic time.
MOST_ROUNDS = 8


def matches(old: Sequence[str], new: Sequence[str]) -> list[IndexPair]:
    """The indexes of items that are equal and in the same order on both sides."""
    return list(_matches(old, new, range(len(old)), range(len(new)), MOST_ROUNDS))


def gaps(pairs: Sequence[IndexPair], olds: range, news: range) -> Iterator[tuple[range, range]]:
    """The stretches that lie between matched pairs."""
    old_start, new_start = olds.start, news.start
    for old_index, new_index in [*pairs, (olds.stop, news.stop)]:
        if old_start < old_index or new_start < new_index:
            yield range(old_start, old_index), range(new_start, new_index)
        old_start, new_start = old_index + 1, new_index + 1


def _matches(
    old: Sequence[str], new: Sequence[str], olds: range, news: range, rounds: int
) -> list[IndexPair]:
    head = _equal_run(old, new, olds, news)
    olds, news = olds[len(head) :], news[len(head) :]
    tail = _equal_run(old, new, olds[::-1], news[::-1])
    olds, news = olds[: len(olds) - len(tail)], news[: len(news) - len(tail)]
    anchors = _anchors(old, new, olds, news) if rounds and olds and news else []
    found = head + anchors + tail
    if anchors:
        for old_gap, new_gap in gaps(anchors, olds, news):
            found += _matches(old, new, old_gap, new_gap, rounds - 1)
    return sorted(found)


def _equal_run(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> list[IndexPair]:
    run = []
    for old_index, new_index in zip(olds, news, strict=False):
        if old[old_index] != new[new_index]:
            break
        run.append((old_index, new_index))
    return run


def _anchors(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> list[IndexPair]:
    """The pairs to align on: items that occur once on each side or, failing those, nth with nth."""
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for index in news:
        places[new[index]].append(index)
    uses = Counter(old[index] for index in olds)
    unique = [(i, places[old[i]][0]) for i in olds if uses[old[i]] == 1 and len(places[old[i]]) == 1]
    return _longest_rising(unique or [(i, places[old[i]].popleft()) for i in olds if places[old[i]]])


def _longest_rising(pairs: list[IndexPair]) -> list[IndexPair]:
    ends: list[int] = []
    lengths = []
    for _, new_index in pairs:
        length = bisect_left(ends, new_index)
        ends[length : length + 1] = [new_index]
        lengths.append(length)
    chain: list[IndexPair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
