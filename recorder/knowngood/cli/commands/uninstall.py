"""knowngood uninstall"""

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.consent import Consent, asks_first
from knowngood.cli.endings import finish
from knowngood.cli.views.terminal import Lines, line
from knowngood.operations.uninstall import Uninstall, apply_uninstall, plan_uninstall


@command("knowngood uninstall --dry-run")
@click.option("--delete-record", is_flag=True, help="Delete the store and the default mirror too.")
@asks_first
def uninstall(app: App, delete_record: bool, consent: Consent) -> Exit:
    """Remove the timer, the hooks and the undo copies.

    Undo copies hold live keys. The record and the config stay. It lists all of it first, and asks.
    """
    plan = plan_uninstall(app.config, with_record=delete_record)
    must_ask = not consent.is_given and any(item.remove for item in plan.items)
    if must_ask and not consent.ask("Remove these?", plan.to_json(), lambda: _view(plan)):
        return consent.withheld
    if not consent.dry_run:
        apply_uninstall(plan)
    app.show(plan.to_json(), lambda: [line("Removed.")] if must_ask else _view(plan))
    return finish(plan.problems)


def _view(plan: Uninstall) -> Lines:
    for item in sorted(plan.items, key=lambda item: not item.remove):
        verb = ("Removed" if plan.applied else "Remove") if item.remove else "Keep"
        yield line((f"{verb:9}", "bold" if item.remove else "dim"), f"{item.kind:19}{item.place}")
