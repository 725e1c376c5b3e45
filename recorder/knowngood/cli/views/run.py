"""A run's progress line, and what the run did."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from knowngood.capture.observe import Progress
from knowngood.cli.views.terminal import Lines, line
from knowngood.model import words
from knowngood.model.records import Mark, MirrorState
from knowngood.operations.snapshot.earning import Earning
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.queries.subject import subject

QUIET_SECONDS = 0.4
REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


def run_view(result: SnapshotResult) -> Lines:
    if result.outcome == "recorded":
        yield line((f"Snapshot {result.snapshot}", "bold"), ": ", subject(result.changes))
    elif result.outcome == "skipped":
        yield line(f"Nothing meaningful: {words.plural(len(result.receipts), 'receipt')} written.")
    else:
        yield line(_nothing_new(result))
    yield from _verdict_lines(result.verdict)
    yield from mirror_lines(result.mirrors)


def _verdict_lines(verdict: Earning) -> Lines:
    for check in verdict.checks:
        yield line(f"Check {check.name} ", (check.why, "green" if check.passed else "red"))
    if verdict.earned:
        yield line("Known good: ", (verdict.earned, "green"))
    elif verdict.not_earned:
        yield line(f"No new known-good point: {verdict.not_earned}.")


def mark_view(mark: Mark, mirrors: list[MirrorState]) -> Lines:
    verdict = "is no longer known good" if mark.revoked else "is known good"
    yield line(f"Snapshot {mark.snapshot} {verdict}: ", (mark.tag, "green"))
    yield from mirror_lines(mirrors)


def mirror_lines(mirrors: list[MirrorState]) -> Lines:
    for mirror in mirrors:
        yield line(_standing(mirror))


def idle_text(result: SnapshotResult) -> str:
    """What `run_view` would show for a run that found nothing after this one."""
    return "".join(
        f"{words.visible(text)}\n" for text in (_nothing_new(result), *map(_standing, result.mirrors))
    )


def _nothing_new(result: SnapshotResult) -> str:
    return f"Nothing new since snapshot {result.snapshot}."


def _standing(mirror: MirrorState) -> str:
    return f"Mirror {mirror.name}: {mirror.state}"


@contextmanager
def progress_bar(*, enabled: bool) -> Iterator[Progress | None]:
    if not enabled or not sys.stderr.isatty():
        yield None
        return
    first_draw = next_draw = time.monotonic() + QUIET_SECONDS

    def draw(source: str, done: int, total: int) -> None:
        nonlocal next_draw
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + REDRAW_SECONDS
            sys.stderr.write(f"{_CLEAR_LINE}Reading {words.brief(source)}: {done:,} of {total:,} files")
            sys.stderr.flush()

    try:
        yield draw
    finally:
        if next_draw != first_draw:
            sys.stderr.write(_CLEAR_LINE)
