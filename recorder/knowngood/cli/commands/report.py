"""knowngood report"""

from pathlib import Path

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.options import since_option, until_option
from knowngood.cli.report.facts import read_report
from knowngood.cli.views.terminal import line
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.system.files import with_tilde, write_atomically
from knowngood.queries.revisions import require_in_order, resolve, resolve_start


@command("knowngood report --out week.html --since 7d", reads=True)
@click.option(
    "--out", metavar="FILE", required=True, type=click.Path(path_type=Path), help="The page to write."
)
@since_option
@until_option
def report(app: App, out: Path, since: str | None, until: str) -> Exit:
    """Write one self-contained HTML page about a period.

    By default the period ends now, and starts at the last known-good point before its end.
    """
    from knowngood.cli.report.page import render

    target = out.expanduser().resolve()
    if target.exists() and not target.is_file():
        raise UsageError(f"{with_tilde(out)} is not a regular file", "Name a file, such as report.html.")
    with app.reader() as reader:
        require_in_order(reader, since, until)
        facts = read_report(reader, resolve_start(reader, since) if since else None, resolve(reader, until))
    try:
        write_atomically(target, render(facts).encode())
    except OSError as error:
        raise KnowngoodError(
            f"{with_tilde(out)} could not be written: {error.strerror}",
            "Name a file in a folder you can write to.",
        ) from error
    data = {"file": str(target), "since": facts.since.snapshot, "snapshot": facts.end.number}
    app.show(data, lambda: [line(f"Wrote {with_tilde(target)}")])
    return Exit.DONE if facts.status.complete else Exit.INCOMPLETE
