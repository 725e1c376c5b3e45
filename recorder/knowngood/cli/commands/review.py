"""knowngood review"""

import os
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.options import complete_address, operator_name
from knowngood.cli.views.changes import changes_in_full
from knowngood.cli.views.restore import KEYS, group_screen, kept_view, left_view, problems_view
from knowngood.cli.views.terminal import Lines, line, print_lines
from knowngood.model.errors import UsageError
from knowngood.operations import review as deciding
from knowngood.queries.review.choosing import Chosen, OpenChanges
from knowngood.queries.review.groups import Group, grouped, split
from knowngood.queries.review.lines import pieces

# As in `git add -p`, y keeps too.
_ACTIONS = {
    "k": "keep",
    "y": "keep",
    "r": "reject",
    "s": "split",
    "n": "skip",
    " ": "skip",
    "a": "all",
    "q": "quit",
    "\x04": "quit",
}


@command("knowngood review hermes")
@click.argument("addresses", metavar="[ADDRESS]...", nargs=-1, shell_complete=complete_address)
@click.option("--why", metavar="TEXT", default="", help="The reason, kept with each decision.")
def review(app: App, addresses: tuple[str, ...], why: str) -> Exit:
    """Go through what changed, and keep or reject each group.

    The riskiest comes first. Each decision is recorded at once, so you can quit at any time.
    """
    if app.json or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(
            "review needs a terminal",
            "See the ids in `knowngood status`, then: knowngood accept ID, or knowngood reject ID --yes",
        )
    with app.reader() as reader:
        found = OpenChanges(reader)
        waiting = grouped(found.choose(addresses, "accepted").changes if addresses else found.changes)
    walk = _Walk(app, deciding.Reviewer(operator_name(), why), waiting)
    with _single_keys():
        while walk.waiting and walk.step():
            pass
    print_lines(walk.ending(found))
    return Exit.DONE if walk.is_complete else Exit.INCOMPLETE


class _Walk:
    def __init__(self, app: App, reviewer: deciding.Reviewer, waiting: list[Group]) -> None:
        self._app, self._reviewer, self.waiting = app, reviewer, waiting
        self._seen = 0
        self._last: deciding.Review | None = None
        self.is_complete = True

    def step(self) -> bool:
        """Shows the next group and acts on one key. False for quit."""
        group = self.waiting.pop(0)
        print_lines(group_screen(group, self._seen + 1, self._seen + 1 + len(self.waiting)))
        while (action := _ask()) == "all":
            print_lines(changes_in_full(group.changes), page=True)
        if action == "split":
            self.waiting[:0] = _finer(group)
            return True
        self._seen += 1
        if action in ("keep", "reject"):
            self._decide(group, keeps=action == "keep")
        return action != "quit"

    def _decide(self, group: Group, *, keeps: bool) -> None:
        def choose(found: OpenChanges) -> Chosen:
            return found.choose([change.id for change in group.changes], "accepted" if keeps else "rejected")

        try:
            self._last = (deciding.accept if keeps else deciding.reject)(
                self._app.config, choose, self._reviewer
            )
        except UsageError:
            print_lines([line(("It was edited again meanwhile, so it stays open.", "yellow"))])
            return
        self.is_complete &= self._last.complete
        print_lines(
            [
                *kept_view(self._last.restore.kept if self._last.restore else []),
                *problems_view(self._last.problems),
            ]
        )

    def ending(self, found: OpenChanges) -> Lines:
        """The first line of what `accept` and `reject` end with."""
        return islice(left_view(self._last or deciding.Review([], [], found.changes)), 1)


@contextmanager
def _single_keys() -> Iterator[None]:
    """Reads keys without Enter for the whole review, so that one typed ahead is not lost."""
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


def _ask() -> str:
    click.echo(KEYS, nl=False)
    action = None
    while action is None:
        try:
            action = _ACTIONS.get(os.read(sys.stdin.fileno(), 1).decode("latin-1").lower() or "q")
        except (KeyboardInterrupt, OSError):
            action = "quit"
    click.echo(action)
    return action


def _finer(group: Group) -> list[Group]:
    [first, *others] = group.changes
    if others or first.line is None:
        return split(group)
    return [Group(group.kind, group.address, group.title, [each]) for each in pieces(first)]
