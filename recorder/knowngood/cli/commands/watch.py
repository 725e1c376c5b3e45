"""knowngood watch"""

import gc
import signal
import time
from collections.abc import Callable
from contextlib import suppress

import click

from knowngood.cli.app import App, Exit, command
from knowngood.model import words
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.queries.subject import subject

_GRACE_SECONDS = 10


@command("knowngood watch")
def watch(app: App) -> Exit:
    """Record changes as they happen, until stopped.

    It scans at start, after writes, and on the config's schedule. SIGTERM or Ctrl-C stops it cleanly.
    """
    from knowngood.operations.snapshot.result import SnapshotResult
    from knowngood.operations.watch.loop import Watcher

    def print_snapshot(result: SnapshotResult) -> None:
        if not app.quiet:
            click.echo(snapshot_line(result), err=app.json)

    def print_timed(notice: str) -> None:
        click.echo(timed_line(notice), err=True)

    watcher = Watcher(app.config, print_snapshot, print_timed)
    _stop_on_signals(watcher.stop)
    if not app.quiet:
        print_timed(f"Watching {', '.join(source.name for source in app.config.sources)}. Ctrl-C stops it.")
    gc.freeze()  # what is loaded by now stays, so the collection after each run need not visit it
    with suppress(KeyboardInterrupt):
        watcher.run()
    signal.alarm(0)
    totals = watcher.totals
    if app.json:
        app.show(totals.to_json(), tuple)
    elif not app.quiet:
        print_timed(f"Stopped. It recorded {words.plural(totals.recorded, 'snapshot')}.")
    return Exit.DONE


def _stop_on_signals(stop: Callable[[], None]) -> None:
    """Stops cleanly on SIGTERM or Ctrl-C.

    A run that outlasts the grace, say on a remote that hangs, is cut short. The record stays whole.
    """

    def begin_to_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(_GRACE_SECONDS)
        stop()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, begin_to_stop)


def snapshot_line(result: SnapshotResult) -> str:
    risk = " (high risk)" if any(change.reaches("high") for change in result.changes) else ""
    undelivered = [
        f"; mirror {each.name} is {each.state}" for each in result.mirrors if each.state != "delivered"
    ]
    return timed_line(f"Snapshot {result.snapshot}{risk}: {subject(result.changes)}{''.join(undelivered)}")


def timed_line(text: str) -> str:
    return f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {words.visible(text)}"
