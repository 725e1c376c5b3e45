"""knowngood snapshot"""

import time

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_run
from knowngood.cli.views.run import idle_text, progress_bar, run_view
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.idle_note import leave_idle_note
from knowngood.operations.take_snapshot import take_snapshot


@command('knowngood snapshot --reason "before the upgrade"')
@click.option("--reason", metavar="TEXT", help="Why it is taken. Kept with the snapshot.")
@click.option(
    "--trigger",
    metavar="NAME",
    default="manual",
    help="What started the run, such as schedule. Default: manual.",
)
def snapshot(app: App, reason: str | None, trigger: str) -> Exit:
    """Record what changed, and write receipts for the noise."""
    started_ns = time.time_ns()
    with progress_bar(enabled=not app.quiet) as progress:
        result = take_snapshot(app.config, Cause(trigger, reason), progress)
    leave_idle_note(app.config, result, idle_text(result), started_ns)
    app.show(result.to_lazy_json(), lambda: run_view(result))
    return finish_run(app, result)
