"""Answers that show no more than a mirror would, for readers that may not see what is `local`."""

from dataclasses import replace

from knowngood.capture.compare.pair import Findings
from knowngood.model.records import riskiest_first
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.status import Status, read_status
from knowngood.store.public import public_changes, public_receipts


def public_findings(reader: Reader, findings: Findings, *ends: Revision) -> Findings:
    """The findings as a mirror would show them.

    Narrow the result, never the argument, or a matching address would give a local key away.
    """
    states = [reader.state(end) for end in ends]
    return Findings(
        riskiest_first(public_changes(findings.changes, *states)), public_receipts(findings.receipts, *states)
    )


def public_status(reader: Reader) -> Status:
    """The status as a mirror would show it. Fields are listed one by one, so that a new one stays out."""
    status = read_status(reader)
    ends = Revision(status.since.snapshot), reader.live
    changes, receipts = public_findings(reader, Findings(status.changes, status.receipts), *ends)
    return Status(
        name=status.name,
        last=status.last,
        known_good=status.known_good,
        since=status.since,
        changes=changes,
        receipts=receipts,
        problems=status.problems,
        mirrors=[replace(mirror, url="", why="", hint="") for mirror in status.mirrors],
        alerts=status.alerts,
        last_success=status.last_success,
    )
