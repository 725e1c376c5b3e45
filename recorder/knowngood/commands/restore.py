"""knowngood restore"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from knowngood.commands.app import App, Exit, command
from knowngood.commands.completion import complete_rev
from knowngood.commands.consent import Consent, asks_first
from knowngood.commands.endings import finish
from knowngood.commands.options import addresses_argument
from knowngood.errors import UsageError
from knowngood.monitoring import outbox
from knowngood.restoring import restore as restoring
from knowngood.restoring.export import export
from knowngood.restoring.model import Plan, Request
from knowngood.restoring.undo import preview_undo, undo
from knowngood.views.restore import export_view, outcome_view, plan_view


@command("knowngood restore good 'hermes/config.yaml#/approvals/mode'", reads=True)
@click.argument("rev", required=False, shell_complete=complete_rev)
@addresses_argument
@asks_first
@click.option("--to", "folder", metavar="DIR", help="Write DIR/SOURCE/PATH, and leave the live state alone.")
@click.option("--blank-secrets", is_flag=True, help="Leave empty each secret that no live file holds.")
@click.option("--memory", is_flag=True, help="Put memory back too.")
@click.option("--exact", is_flag=True, help="Rewind clocks and counters too. A job may then fire twice.")
@click.option("--undo", "undoing", is_flag=True, help="Take back the last restore, within a week.")
def restore(
    app: App,
    rev: str | None,
    addresses: tuple[str, ...],
    consent: Consent,
    folder: str | None,
    undoing: bool,
    **flags: bool,
) -> Exit:
    """Put back a snapshot, or a source, file, key, table or row of it.

    It shows its plan and asks. Secrets are filled in from the live files, so a rotated key stays rotated.
    """
    if app.from_mirror and folder is None:
        raise UsageError("a mirror is never restored over live files", "Add --to DIR.")
    if undoing:
        if rev or folder or any(flags.values()):
            raise UsageError(
                "--undo takes back the whole of the last restore", "Give it only --yes or --dry-run."
            )
        return _with_consent(app, consent, partial(preview_undo, app.config), partial(undo, app.config))
    if rev is None:
        raise UsageError("no snapshot was named", "For the last known-good point: knowngood restore good")
    request = Request(rev, addresses, spans=(), without=frozenset(), **flags)
    if folder is not None:
        if consent.dry_run:
            raise UsageError("--to overwrites nothing, so it has no plan to show", "Leave out --dry-run.")
        return _export(app, request, Path(folder).expanduser().absolute())
    return _with_consent(
        app,
        consent,
        partial(restoring.preview, app.config, request),
        partial(restoring.restore, app.config, request),
    )


def _export(app: App, request: Request, folder: Path) -> Exit:
    with app.reader() as reader:
        result = export(reader, request, folder)
    app.show(result.to_json(), lambda: export_view(result, folder))
    return _finish(app, result)


def _with_consent(
    app: App, consent: Consent, preview: Callable[[], Plan], apply: Callable[[Plan | None], Plan]
) -> Exit:
    agreed = None
    if not consent.is_given:
        agreed = preview()
        if not agreed.has_work:
            app.show(agreed.to_json(), lambda: plan_view(agreed))
            return _finish(app, agreed)
        if not consent.ask(
            "Undo it?" if agreed.is_undo else "Restore?", agreed.to_json(), lambda: plan_view(agreed)
        ):
            return consent.withheld
    result = apply(agreed)
    outbox.tell(app.config, complete=False, retry=False)
    app.show(result.to_json(), lambda: outcome_view(result, agreed))
    return _finish(app, result)


def _finish(app: App, result: Plan) -> Exit:
    if app.quiet and not app.json:
        finish(result.problems)
    return Exit.DONE if result.complete else Exit.INCOMPLETE
