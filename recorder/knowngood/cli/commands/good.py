"""knowngood good"""

from dataclasses import replace

import click

from knowngood.capture.observe import general_redactor
from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_run
from knowngood.cli.options import complete_rev, operator_name
from knowngood.cli.views.run import mark_view
from knowngood.operations.alerts.messages import queue_notifications
from knowngood.operations.alerts.outbox import send_notifications
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.marks import mark_good, revoke_good
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.reader import Reader
from knowngood.queries.revisions import resolve
from knowngood.store.deliver import deliver_all
from knowngood.store.store import writing


@command('knowngood good --why "smoke test passed"')
@click.argument("rev", required=False, shell_complete=complete_rev)
@click.option("--why", metavar="TEXT", default="", help="Why it is good. Kept in the tag.")
@click.option("--revoke", is_flag=True, help="Withdraw a known-good point, from the mirrors too.")
def good(app: App, rev: str | None, why: str, revoke: bool) -> Exit:
    """Mark a snapshot as known good.

    With no REV it records the live state and marks that, which also accepts its high-risk changes.
    With --revoke and no REV, it withdraws the last known-good point.
    """
    config, rev = app.config, rev or ("good" if revoke else "live")
    with writing(config) as store:
        run = run_snapshot(config, store, Cause("manual")) if rev == "live" else None
        number = resolve(Reader(store.history), rev).number
        if revoke:
            mark = revoke_good(store, number)
        else:
            mark = mark_good(
                store, number, by=operator_name(), why=general_redactor(config, store.key).redact_text(why)
            )
        mirrors = deliver_all(config, store)
        notices = [*(run.notices if run else []), *queue_notifications(config, store, mirrors)]
    notices += send_notifications(config, complete=False)
    result = SnapshotResult("unchanged", number, [], [], run.problems if run else [], mirrors, notices)
    if app.quiet:  # the run cannot have reported a mirror that refuses only the tag
        unreported = [text for name, text in result.troubles.items() if not run or name not in run.troubles]
        result = replace(result, notices=[*notices, *unreported])
    data = mark.to_json() | {name: result.to_lazy_json()[name] for name in ("problems", "mirrors")}
    app.show(data, lambda: mark_view(mark, result.mirrors))
    return finish_run(app, result)
