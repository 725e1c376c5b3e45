"""What was skipped: as a line for each class, and as a table by path and rule."""

from collections import Counter
from collections.abc import Sequence

from knowngood.cli.views.changes import arrow
from knowngood.cli.views.phrases import ago
from knowngood.cli.views.terminal import Lines, cells, ending, fitted, line, padded, screen_width, short_path
from knowngood.model import words
from knowngood.model.records import Receipt
from knowngood.model.words import masked
from knowngood_filters.model import SkipClass

_RULE_WIDTH = 14


def skipped(receipts: Sequence[Receipt], skip_class: SkipClass, width: int = 68) -> str:
    """One class of receipts in a line: `96 skipped in 2 files: clock 90, counter 6`.

    Activity is counted by file, as its rules say little.
    """
    own = [receipt for receipt in receipts if receipt.skip_class == skip_class]
    if not own:
        return "none"
    counts: Counter[str] = Counter()
    for receipt in own:
        counts[receipt.rule if skip_class == "noise" else receipt.path.rpartition("/")[2]] += receipt.count
    files = words.plural(len({receipt.path for receipt in own}), "file")
    text, joint = f"{counts.total():,} skipped in {files}", ": "
    for name, count in counts.most_common():
        part = f"{joint}{ending(name, 24)} ×{count:,}"
        if cells(text + part) > width - 3:
            return f"{text}{joint}…"
        text, joint = text + part, ", "
    return text


def receipts_view(receipts: Sequence[Receipt], period: str, *, by_key: bool) -> Lines:
    """A table of receipts, the busiest first. With `by_key`, each row is followed by its keys and values."""
    if not receipts:
        yield line(f"Nothing was skipped {period}.")
        return
    groups: dict[tuple[str, str, str], list[Receipt]] = {}
    for receipt in receipts:
        groups.setdefault((receipt.path, receipt.skip_class, receipt.rule), []).append(receipt)
    total, width = sum(receipt.count for receipt in receipts), screen_width()
    column = max(cells(short_path(path, width - 46)) for path, _, _ in groups)

    yield line((f"{words.plural(total, 'difference')} skipped {period}", "bold"))
    yield line()
    yield line((f"{'path':{column}}  {'class':9}{'rule':{_RULE_WIDTH}}{'times':>7}  last", "dim"))
    for (path, skip_class, rule), group in sorted(groups.items(), key=lambda each: -_times(each[1])):
        last = ago(max(receipt.last for receipt in group))
        yield line(
            padded(short_path(path, column), column),
            f"  {skip_class:9}{rule:{_RULE_WIDTH}}{_times(group):>7,}  ",
            (last, "dim"),
        )
        for receipt in group if by_key else ():
            yield from _proof(receipt, width)
    if not by_key:
        yield line()
        yield line(("For keys, values and reasons: knowngood receipts ADDRESS", "dim"))


def _times(receipts: Sequence[Receipt]) -> int:
    return sum(receipt.count for receipt in receipts)


def _proof(receipt: Receipt, width: int) -> Lines:
    key = f"{receipt.key} " if receipt.key else ""
    yield line("  ", key, (f"×{receipt.count:,}  {masked(receipt.why)}", "dim"))
    if receipt.old is not None or receipt.new is not None:
        yield fitted(line("    ", *arrow(receipt.old, receipt.new, width - 4)), width)
