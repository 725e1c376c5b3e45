"""knowngood checkpoint"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from knowngood.capture.tasks.compact import compact
from knowngood.capture.tasks.spool import Tasks
from knowngood.cli.app import App, Exit, group, print_notice, subcommand
from knowngood.cli.commands.run import exit_code
from knowngood.cli.consent import Consent, asks_first
from knowngood.cli.endings import finish
from knowngood.cli.options import (
    NEWEST,
    WRAPPING,
    cmd_argument,
    limit_option,
    newest,
    time_limit,
    timeout_option,
)
from knowngood.cli.views import checkpoint as views
from knowngood.cli.views.checkpoint import task_diff_view, undo_view
from knowngood.cli.views.terminal import write_out
from knowngood.model import jsontext
from knowngood.model.checkpoint import Checkpoint, Claims
from knowngood.model.system.process_output import Streams
from knowngood.operations.tasks import manual
from knowngood.operations.tasks.undo import apply_undo, own_spans, plan_undo
from knowngood.queries.tasks.catalog import Catalog
from knowngood.queries.tasks.diff import file_diffs
from knowngood.queries.tasks.resume import resume as compare_with_files

_NAME = click.argument("name", metavar="[ID|COMMIT]", required=False)


@group("knowngood checkpoint show", reads=True)
def checkpoint(app: App) -> None:
    """Record a task: what it changed, what it ran, how that ended."""


@subcommand(checkpoint, "begin", 'knowngood checkpoint begin --task "round totals" --evidence "tests pass"')
@click.option("--task", metavar="TEXT", required=True, help="What is to be done.")
@click.option("--scope", metavar="TEXT", multiple=True, help="What it may touch. Repeat for more.")
@click.option("--evidence", metavar="TEXT", multiple=True, help="What would show success. Repeat for more.")
def begin(app: App, task: str, scope: Sequence[str], evidence: Sequence[str]) -> Exit:
    """Begin a task in this folder.

    Edits that are there already are not counted as its own.
    """
    opened = manual.begin(app.config, task, scope=scope, evidence=evidence)
    begun = opened.parts()[-1].checkpoint
    app.show(begun.to_json(), lambda: views.begun_view(begun))
    if not opened.start["reflog"] and not app.quiet:
        print_notice("This folder is in no git work tree, so edits to its files will not be seen.")
    return Exit.DONE


@subcommand(checkpoint, "check", "knowngood checkpoint check -- pytest -q", context_settings=WRAPPING)
@timeout_option
@cmd_argument
def check(app: App, timeout: str | None, cmd: Sequence[str]) -> int:
    """Run CMD as evidence for the open task.

    Output and exit code are CMD's own; a time-out gives 124. With --json, its output goes to stderr.
    """
    streams: Streams = "aside" if app.json else "tee"
    ending = manual.check(manual.current(app.config), cmd, timeout=time_limit(timeout), streams=streams)
    outcome = {"status": ending.status, "exit_code": ending.exit_code, "duration": round(ending.duration, 3)}
    if app.json:
        app.show(outcome, tuple)
    return exit_code(ending, cmd)


@subcommand(checkpoint, "end", 'knowngood checkpoint end --done "totals are rounded" --next "release"')
@click.option("--done", metavar="TEXT", multiple=True, help="Work that is finished.")
@click.option("--proposed", metavar="TEXT", multiple=True, help="Work that is only suggested.")
@click.option(
    "--decision", "decisions", metavar="TEXT", multiple=True, help="A choice that was made, and why."
)
@click.option("--open", metavar="TEXT", multiple=True, help="An issue that remains.")
@click.option("--needs", metavar="TEXT", multiple=True, help="What the environment must provide.")
@click.option("--next", metavar="TEXT", multiple=True, help="The next action.")
def end(app: App, **claims: Sequence[str]) -> Exit:
    """End the open task.

    What is said here is kept as claims, apart from the evidence. Each option may be repeated.
    """
    said = Claims(**{kind: [text for text in texts if text.strip()] for kind, texts in claims.items()})
    ended = manual.end(app.config, manual.current(app.config), said)
    app.show(ended.to_json(), lambda: views.checkpoint_view(ended))
    return Exit.DONE


@subcommand(checkpoint, "show", "knowngood checkpoint show HEAD", reads=True)
@_NAME
def show(app: App, name: str | None) -> Exit:
    """Show the latest task, or one by its id, session or commit."""
    with _catalog(app) as catalog:
        found = catalog.find(name, Path.cwd()) if name else catalog.latest()
    app.show(found.to_json(), lambda: views.checkpoint_view(found))
    return Exit.DONE


@subcommand(checkpoint, "list", "knowngood checkpoint list --limit 5", reads=True)
@limit_option
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help=f"List all, not only the newest {NEWEST}, with those that did nothing new.",
)
def list_(app: App, limit: int | None, everything: bool) -> Exit:
    """List tasks, newest first."""
    with _catalog(app) as catalog:
        found, has_more = newest(
            iter(catalog if everything else catalog.notable()), limit, everything or app.json
        )
    app.show(
        {"checkpoints": [each.to_json() for each in found]}, lambda: views.list_view(found, has_more=has_more)
    )
    return Exit.DONE


@subcommand(checkpoint, "resume", "knowngood checkpoint resume")
@_NAME
def resume(app: App, name: str | None) -> Exit:
    """Compare a task with the files as they are now.

    It exits 4 if one moved or a check is stale.
    """
    with _catalog(app) as catalog:
        result = compare_with_files(catalog, Tasks(app.config.store), _chosen(catalog, name))
    app.show(result.to_json(), lambda: views.resume_view(result))
    return Exit.FOUND if result.moved or result.stale else Exit.DONE


@subcommand(checkpoint, "diff", "knowngood checkpoint diff", reads=True)
@_NAME
def diff(app: App, name: str | None) -> Exit:
    """Show what a task changed, line by line."""
    with _catalog(app) as catalog:
        task = _chosen(catalog, name)
        files, index = file_diffs(catalog, task), catalog.history.index
        changes = [change for span in own_spans(task, catalog) for _, change in index.changes(*span)]
    data = {
        "id": task.id,
        "files": [each.to_json() for each in files],
        "changes": [each.to_json() for each in changes],
        "unseen": task.unseen,
    }
    app.show(data, lambda: task_diff_view(task, files, changes), page=True)
    return Exit.DONE


@subcommand(checkpoint, "undo", "knowngood checkpoint undo --yes")
@_NAME
@asks_first
def undo(app: App, name: str | None, consent: Consent) -> Exit:
    """Take back a task's edits and settings, and no one else's.

    It shows its plan and asks. What cannot come back is named, and it exits 3.
    """
    with _catalog(app) as catalog:
        result = plan = plan_undo(app.config, catalog, _chosen(catalog, name))
    if (
        not consent.is_given
        and plan.has_work
        and not consent.ask("Undo it?", plan.to_json(), lambda: undo_view(plan))
    ):
        return consent.withheld
    if consent.is_given or plan.has_work:
        result = apply_undo(app.config, plan)
    app.show(result.to_json(), lambda: undo_view(result))
    if app.quiet and not app.json:
        finish(result.problems)
    return Exit.INCOMPLETE if result.problems else Exit.DONE


@subcommand(checkpoint, "export", "knowngood checkpoint export > tasks.jsonl", reads=True)
def export(app: App) -> Exit:
    """Write the compact records as JSON lines, oldest first."""
    with _catalog(app) as catalog:
        records = [compact(each).to_json() for each in catalog.notable()][::-1]
    app.show({"checkpoints": records}, tuple)
    if not (app.json or app.quiet):
        write_out(jsontext.dumps(record) + "\n" for record in records)
    return Exit.DONE


@contextmanager
def _catalog(app: App) -> Iterator[Catalog]:
    with app.reader() as reader:
        yield Catalog(reader.history, reader.machine.config if reader.machine else None)


def _chosen(catalog: Catalog, name: str | None) -> Checkpoint:
    return catalog.find(name, Path.cwd()) if name else catalog.latest(real=True)
