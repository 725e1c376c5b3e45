"""How a command that overwrites or removes something asks first."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from knowngood.cli.app import App, Exit, Function, print_notice
from knowngood.cli.views.terminal import Line
from knowngood.model.jsontext import Json

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
_yes_option = click.option("--yes", is_flag=True, help="Do it without asking.")
_HINT = "To go ahead without being asked, add --yes."


@dataclass(frozen=True)
class Consent:
    app: App
    yes: bool
    dry_run: bool

    @property
    def is_given(self) -> bool:
        return self.yes and not self.dry_run

    def ask(self, question: str, plan: Json, view: Callable[[], Iterable[Line]]) -> bool:
        """Shows the plan, and returns whether the user agrees.

        With no terminal to ask on, the answer is no.
        """
        app = self.app
        app.show(plan if self.dry_run else plan | {"error": "nothing was changed", "hint": _HINT}, view)
        if self.dry_run or app.json:
            return False
        can_ask = sys.stdin is not None and sys.stdin.isatty() and not app.quiet
        if can_ask and click.confirm(question, err=True):
            return True
        print_notice("Nothing was changed." if can_ask else f"Nothing was changed. {_HINT}")
        return False

    @property
    def withheld(self) -> Exit:
        """The exit code once the answer was no."""
        return Exit.DONE if self.dry_run else Exit.FAILED


def asks_first(function: Function) -> Function:
    """Gives a command --yes and --dry-run, as its argument `consent`."""

    @wraps(function)
    def call(app: App, yes: bool, dry_run: bool, **arguments: Any) -> Any:
        return function(app, consent=Consent(app, yes, dry_run), **arguments)

    return _yes_option(dry_run_option(call))
