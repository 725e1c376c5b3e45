"""knowngood reject"""

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.consent import Consent, asks_first
from knowngood.cli.endings import finish
from knowngood.cli.options import complete_address, operator_name
from knowngood.cli.views.changes import change_table
from knowngood.cli.views.restore import kept_view, left_view, problems_view
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.operations import review
from knowngood.operations.restore.model import Plan
from knowngood.queries.review.choosing import Chosen, OpenChanges


@command('knowngood reject hermes/SOUL.md:12 --why "not ours"')
@click.argument(
    "targets", metavar="ID|ADDRESS|FILE:LINE...", nargs=-1, required=True, shell_complete=complete_address
)
@click.option("--why", metavar="TEXT", default="", help="The reason. It is shown if the change comes back.")
@asks_first
def reject(app: App, targets: tuple[str, ...], why: str, consent: Consent) -> Exit:
    """Take back open changes, and nothing else.

    It can be one line, one list entry, a key, a file or a group from `status`. It shows its plan and asks.
    `knowngood restore --undo` takes it back.
    """

    def choose(found: OpenChanges) -> Chosen:
        return found.choose(targets, "rejected")

    agreed = None if consent.is_given else review.preview_reject(app.config, choose)
    if agreed and not agreed.has_work:
        app.show(agreed.to_json(), lambda: _plan_view(agreed))
        return Exit.DONE if agreed.complete else Exit.INCOMPLETE
    if agreed and not consent.ask("Reject?", agreed.to_json(), lambda: _plan_view(agreed)):
        return consent.withheld
    result = review.reject(app.config, choose, review.Reviewer(operator_name(), why), agreed)
    app.show(result.to_json(), lambda: rejected_view(result, is_shown=agreed is not None))
    if app.quiet and not app.json:
        finish(result.problems)
    return Exit.DONE if result.complete else Exit.INCOMPLETE


def _plan_view(plan: Plan) -> Lines:
    yield from map(line, plan.notes)
    if plan.has_work:
        yield line(("Take back", "bold"))
        yield from change_table(plan.changes, screen_width(), indent="  ")
    yield from kept_view(plan.kept)
    yield from problems_view(plan.problems)


def rejected_view(result: review.Review, *, is_shown: bool) -> Lines:
    plan = result.restore
    if not is_shown:
        yield from map(line, result.notes)
        yield from change_table(plan.changes if plan else [], screen_width(), indent="  ")
        yield from kept_view(plan.kept if plan else [])
    yield from problems_view(result.problems)
    if plan and plan.has_work:
        done = f"Rejected {words.plural(len(plan.changes), 'change')}."
        yield line((done, "bold green"), " Take that back within a week: knowngood restore --undo")
    yield from left_view(result)
