"""knowngood restore"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.consent import Consent, asks_first
from knowngood.cli.endings import finish
from knowngood.cli.options import addresses_argument, complete_rev
from knowngood.cli.views.changes import change_table
from knowngood.cli.views.phrases import ago
from knowngood.cli.views.restore import kept_view, problems_view
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.model.errors import UsageError
from knowngood.model.system.files import with_tilde
from knowngood.operations.alerts import outbox
from knowngood.operations.restore import run as restoring
from knowngood.operations.restore.export import export
from knowngood.operations.restore.model import Plan, Request
from knowngood.operations.restore.undo import preview_undo, undo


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
    request = Request(rev, addresses, target=None, spans=(), without=frozenset(), is_reject=False, **flags)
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
    outbox.send_notifications(app.config, complete=False, retry=False)
    app.show(result.to_json(), lambda: outcome_view(result, agreed))
    return _finish(app, result)


def _finish(app: App, result: Plan) -> Exit:
    if app.quiet and not app.json:
        finish(result.problems)
    return Exit.DONE if result.complete else Exit.INCOMPLETE


def plan_view(plan: Plan) -> Lines:
    if plan.is_undo:
        yield line((f"Undo the restore of snapshot {plan.snapshot}", "bold"), f", made {ago(plan.time)}")
    else:
        tag = f", {plan.tag}" if plan.tag else ""
        yield line((f"Restore snapshot {plan.snapshot}", "bold"), f"{tag}, taken {ago(plan.time)}")
    yield from change_table(plan.changes, screen_width(), indent="  ")
    if not plan.has_work:
        yield line("  There is nothing to put back.")
    if noise := sum(repair.noise for repair in plan.repairs):
        yield line(
            f"Noise and activity stay as they are: {words.plural(noise, 'value')}. --exact rewinds them."
        )
    yield from kept_view(plan.kept)
    yield from problems_view(plan.problems, plan.unread)
    yield from map(line, plan.notes)


def outcome_view(result: Plan, agreed: Plan | None) -> Lines:
    """The lines for a finished restore, without what an agreed plan has said already."""
    if agreed is None:
        yield from plan_view(result)
    else:
        said = set(agreed.kept)
        yield from kept_view([kept for kept in result.kept if kept not in said])
        yield from problems_view(
            [each for each in result.problems if each not in agreed.problems], result.unread
        )
        yield from (line(note) for note in result.notes if note not in agreed.notes)
    for mirror in result.mirrors:
        if mirror.in_trouble:
            yield line((f"Mirror {mirror.name} is {mirror.state}", "red"), f": {mirror.why}. {mirror.hint}")
    if result.has_work:
        done = f"{'Undone' if result.is_undo else 'Restored'}: {words.plural(len(result.changes), 'change')}"
        recorded = f", recorded as snapshot {result.after}." if result.after != result.before else "."
        yield line((done, "bold green"), recorded)
        if not result.is_undo:
            yield line("Take it back within a week: knowngood restore --undo")


def export_view(result: Plan, folder: Path) -> Lines:
    count = words.plural(len(result.changes), "file")
    yield line((f"Snapshot {result.snapshot}", "bold"), f": {count} written to {with_tilde(folder)}")
    yield from map(line, result.notes)
    yield from kept_view(result.kept)
    yield from problems_view(result.problems)
