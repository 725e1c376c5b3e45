"""What differs between two revisions."""

from knowngood.capture.compare.pair import Findings
from knowngood.cli.views.changes import changes_in_full, tally
from knowngood.cli.views.receipts import skipped
from knowngood.cli.views.terminal import Lines, fitted, line, screen_width


def diff_view(start: str, end: str, findings: Findings) -> Lines:
    yield line((f"From {start} to {end}", "bold"), f", {tally(findings.changes)}")
    yield from findings_in_full(findings)


def findings_in_full(findings: Findings) -> Lines:
    yield from changes_in_full(findings.changes)
    if findings.receipts:
        yield line()
        for name in ("noise", "activity"):
            summary = f"{name.capitalize():10}{skipped(findings.receipts, name)}"
            yield fitted(line((summary, "dim")), screen_width())
