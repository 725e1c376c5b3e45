"""Two sets of figures, of a summarized file or table."""

from collections.abc import Iterator
from dataclasses import replace

from knowngood.capture.compare.pair import Finding, Pair
from knowngood.model import words
from knowngood.model.jsontext import Json
from knowngood.model.state import Entry
from knowngood_filters.model import RISKS, Assessment, Difference, Kind, Skip
from knowngood_filters.pointer import format_key

RULE = "summary"


def compare_file_figures(pair: Pair) -> Iterator[Finding]:
    """Transcripts and logs come, grow, rotate and expire in an agent's ordinary life."""
    old, new = pair.old and pair.old.figures, pair.new and pair.new.figures
    if old == new:
        return
    kind: Kind = "changed"
    if not old or not new:
        kind, why = ("added", "it appeared") if new else ("removed", "it is gone")
    elif new["bytes"] > old["bytes"]:
        why = f"it grew by {words.size(new['bytes'] - old['bytes'])}"
    else:
        why = "it was cut" if new["bytes"] < old["bytes"] else "it was written again"
    yield pair.receipt(Difference((), kind, old, new), Skip("activity", RULE, why))


def compare_table_figures(pair: Pair, table: str, old: Json, new: Json) -> Iterator[Finding]:
    if old == new:
        return
    was, now = old.get("rows", 0), new.get("rows", 0)
    if was and not now:
        emptied = Difference((table,), "changed", {"rows": was}, {"rows": 0})
        yield pair.change(emptied, Assessment("health", "medium", f"every row of the table {table} is gone"))
        return

    for column, values in new.get("values", {}).items():
        known = old.get("values", {}).get(column, [])
        is_never_skipped = format_key((table, "*", *column.split("/"))) in pair.never_skip
        for value in values:
            # The first values show how the agent is set up. Only one that joins them is news.
            if (known or is_never_skipped) and value not in known:
                difference = Difference((table, "*", *column.split("/")), "added", new=value)
                yield pair.change(difference, pair.assess(difference))

    for row, failure in new.get("failures", {}).items():
        if row not in old.get("failures", {}) or format_key((table, row)) in pair.never_skip:
            difference = Difference((table, row), "added", new=failure)
            yield pair.change(difference, Assessment("health", "medium", "a run failed"))

    why = f"{words.plural(abs(now - was), 'row')} {'more' if now > was else 'fewer'}"
    skip = Skip("activity", RULE, why if now != was else "its figures moved")
    yield pair.receipt(Difference((table,), "changed", old, new), skip)


def compare_large_table(pair: Pair, table: str, old: Json, new: Json) -> Iterator[Finding]:
    """One that is summarized for its size alone. What it loses counts as it would in a small one."""
    was, now = old.get("rows", 0), new.get("rows", 0)
    counted = Difference((table,), "changed", {"rows": was}, {"rows": now})
    if now < was:
        gone = "every row" if not now else words.plural(was - now, "row")
        why = f"{gone} of the table {table} {'is' if not now or was - now == 1 else 'are'} gone"
        yield pair.change(counted, replace(_assess_row(pair, table, "removed"), why=why))
    elif "digest" in old and "digest" in new and old != new and pair.before.key_id == pair.after.key_id:
        # Rows may have come and gone, whatever the count says.
        either = (_assess_row(pair, table, "added"), _assess_row(pair, table, "removed"))
        worse = max(either, key=lambda assessment: RISKS.index(assessment.risk))
        yield pair.change(counted, replace(worse, why=f"rows of the table {table} changed"))
    else:
        yield from compare_table_figures(pair, table, old, new)


def _assess_row(pair: Pair, table: str, kind: Kind) -> Assessment:
    """Of a row whose cells are not known."""
    row = {"entry": "unknown"}
    sides = (row, None) if kind == "removed" else (None, row)
    return pair.assess(Difference((table, "*"), kind, *sides))


def compare_writes(pair: Pair, old: Entry, new: Entry) -> Iterator[Finding]:
    """Reports a write to a database in which nothing else differs. The trace cannot say to which table."""
    was, now = old.traces.get("written"), new.traces.get("written")
    if was and now and now != was:
        skip = Skip("activity", RULE, "it was written to, and all that is kept of it is the same")
        yield pair.receipt(Difference((), "changed"), skip)
