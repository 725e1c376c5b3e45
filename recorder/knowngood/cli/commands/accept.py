"""knowngood accept"""

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish
from knowngood.cli.options import RISK, complete_address, operator_name
from knowngood.cli.views.restore import review_view
from knowngood.model.errors import UsageError
from knowngood.operations import review
from knowngood.queries.review.choosing import Chosen, OpenChanges
from knowngood_filters.model import Risk


@command('knowngood accept --below high --why "the upgrade"')
@click.argument("targets", metavar="[ID|ADDRESS|FILE:LINE]...", nargs=-1, shell_complete=complete_address)
@click.option("--below", type=RISK, help="Only changes of less than this risk. Alone, it takes all such.")
@click.option("--why", metavar="TEXT", default="", help="The reason, kept in the record.")
def accept(app: App, targets: tuple[str, ...], below: Risk | None, why: str) -> Exit:
    """Keep open changes, so that they leave `status`.

    An ID is from `status` or `diff`. An ADDRESS is a source, folder, file or key. What you accept survives
    `restore good`. Once nothing is left open, that is a known-good point.
    """
    if not targets and not below:
        raise UsageError(
            "nothing was named", "Give an id from `knowngood status`, an address, or --below high."
        )

    def choose(found: OpenChanges) -> Chosen:
        choice = found.choose(targets, "accepted") if targets else Chosen(found.changes)
        return Chosen([each for each in choice.changes if not (below and each.reaches(below))], choice.notes)

    result = review.accept(app.config, choose, review.Reviewer(operator_name(), why))
    app.show(result.to_json(), lambda: review_view(result))
    finish(result.problems)
    return Exit.DONE if result.complete else Exit.INCOMPLETE
