"""knowngood log"""

from dataclasses import replace

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.options import (
    addresses_argument,
    all_option,
    category_option,
    limit_option,
    newest,
    risk_option,
    since_option,
    until_option,
)
from knowngood.cli.views.log import log_view
from knowngood.model.errors import UsageError
from knowngood.queries.blame.writers import Writers
from knowngood.queries.log import read_log
from knowngood.queries.revisions import require_in_order, resolve, resolve_after
from knowngood.queries.selection import select
from knowngood_filters.model import Risk


@command("knowngood log hermes/config.yaml --since 7d --risk high", reads=True)
@addresses_argument
@since_option
@until_option
@category_option
@risk_option
@click.option("--search", metavar="TEXT", help="Only changes that added or removed this text, in any case.")
@limit_option
@all_option
def log(
    app: App,
    addresses: tuple[str, ...],
    since: str | None,
    until: str,
    categories: tuple[str, ...],
    risk: Risk,
    search: str | None,
    limit: int | None,
    everything: bool,
) -> Exit:
    """List the snapshots, newest first, each with its changes."""
    if search is not None and not search.strip():
        raise UsageError("--search is empty", "Give the text to look for.")
    with app.reader() as reader:
        require_in_order(reader, since, until)
        selection = select(reader, addresses, categories, risk, search or "")
        matching = read_log(reader, resolve_after(reader, since), resolve(reader, until).number, selection)
        entries, has_more = newest(matching, limit, everything or app.json)
        writers = Writers(reader)
        entries = [
            replace(each, by=writers.of(each.snapshot, each.changes[0])) if search else each
            for each in entries
        ]
    data = {"snapshots": [entry.to_json() for entry in entries]}
    app.show(data, lambda: log_view(entries, has_more=has_more, with_writers=bool(search)), page=True)
    return Exit.DONE
