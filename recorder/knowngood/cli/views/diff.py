"""What differs between two revisions."""

from knowngood.capture.compare.pair import Findings
from knowngood.cli.views.changes import changes_in_full, tally
from knowngood.cli.views.groups import group_table
from knowngood.cli.views.receipts import skipped
from knowngood.cli.views.terminal import Lines, fitted, line, screen_width
from knowngood.queries.review.groups import grouped

# A group of more changes than this is one line, unless all is asked for. A high one may be longer.
_IN_FULL = {"high": 12, "medium": 4, "low": 4}
# A diff of so few changes is never folded.
_SHORT = 12


def diff_view(start: str, end: str, findings: Findings, *, everything: bool) -> Lines:
    yield line((f"From {start} to {end}", "bold"), f", {tally(findings.changes)}")
    yield from findings_in_full(findings, everything=everything)


def findings_in_full(findings: Findings, *, everything: bool = True) -> Lines:
    groups = [] if everything or len(findings.changes) <= _SHORT else grouped(findings.changes)
    folded = [group for group in groups if len(group.changes) > _IN_FULL[group.risk]]
    hidden = {id(change) for group in folded for change in group.changes}
    yield from changes_in_full(change for change in findings.changes if id(change) not in hidden)
    if folded:
        yield line()
        yield from group_table(folded, screen_width())
        yield line(("These are folded. To see one: knowngood diff ID. For all, add --all.", "dim"))
    if findings.receipts:
        yield line()
        for name in ("noise", "activity"):
            summary = f"{name.capitalize():10}{skipped(findings.receipts, name)}"
            yield fitted(line((summary, "dim")), screen_width())
