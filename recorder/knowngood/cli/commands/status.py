"""knowngood status"""

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.options import RISK, addresses_argument
from knowngood.cli.views.status import status_view
from knowngood.queries.selection import select
from knowngood.queries.status import read_status
from knowngood_filters.model import Risk
from knowngood_mirror.urls import public_url


@command("knowngood status --check --risk medium", reads=True)
@addresses_argument
@click.option("--check", is_flag=True, help="Exit 4 on a risky change, an alert or a mirror in trouble.")
@click.option("--risk", type=RISK, default="high", help="The least risk that fails --check. Default: high.")
def status(app: App, addresses: tuple[str, ...], check: bool, risk: Risk) -> Exit:
    """Sum up what changed and is not yet reviewed.

    An ADDRESS, such as a source, narrows it. The id that ends each line is for accept, reject and diff.
    """
    with app.reader() as reader:
        found = read_status(reader, select(reader, addresses))
    app.show(found.to_json(), lambda: status_view(found, _options(app)))
    if check and found.needs_attention(risk):
        return Exit.FOUND
    return Exit.DONE if found.complete else Exit.INCOMPLETE


def _options(app: App) -> list[str]:
    """The global options that a suggested command needs to reach the same record."""
    given = {"--config": app.config_file, "--from": app.from_mirror and public_url(app.from_mirror)}
    return [word for flag, value in given.items() if value for word in (flag, value)]
