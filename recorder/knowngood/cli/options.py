"""The options and arguments that several commands take, and their shell completion."""

import getpass
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar, get_args

import click

from knowngood.cli.app import App
from knowngood.model.clock import parse_duration
from knowngood.model.errors import KnowngoodError
from knowngood.queries.reader import Reader
from knowngood_filters.model import RISKS, Category
from knowngood_mirror.errors import GitError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]
T = TypeVar("T")
NEWEST = 30
RISK = click.Choice(RISKS, case_sensitive=False)
risk_option = click.option("--risk", type=RISK, default="low", help="Only changes of at least this risk.")
category_option = click.option(
    "--category",
    "categories",
    type=click.Choice(get_args(Category), case_sensitive=False),
    metavar="NAME",
    multiple=True,
    help=f"Only changes of this category: {', '.join(get_args(Category))}.",
)
limit_option = click.option(
    "-n", "--limit", type=click.IntRange(min=1), metavar="N", help="List only the newest N."
)
all_option = click.option(
    "--all", "everything", is_flag=True, help=f"List all, not only the newest {NEWEST}. --json implies it."
)
# Everything from CMD's first word on is CMD's own.
WRAPPING = {"allow_interspersed_args": False}
timeout_option = click.option(
    "--timeout", metavar="AGE", help="End CMD and all that it started after this long."
)
cmd_argument = click.argument("cmd", metavar="-- CMD...", nargs=-1, required=True, type=click.UNPROCESSED)


def _revs(reader: Reader) -> list[str]:
    return ["good", "last", "live", *(mark.tag for mark in reader.marks if not mark.revoked)]


def _addresses(reader: Reader) -> list[str]:
    """The recorded paths that are printable. A shell would put any other on the terminal as it is."""
    return sorted(path for path in reader.history.index.paths() if path.isprintable())


def _completer(*sources: Callable[[Reader], Iterable[str]]) -> Completer:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        """A key press fetches no mirror, and shows no error."""
        app = context.ensure_object(App)
        if not app.from_mirror:
            with suppress(KnowngoodError, GitError, OSError), app.reader() as reader:
                return [word for source in sources for word in source(reader) if word.startswith(typed)]
        return []

    return complete


complete_rev = _completer(_revs)
complete_address = _completer(_addresses)
complete_either = _completer(_revs, _addresses)


addresses_argument = click.argument(
    "addresses", metavar="[ADDRESS]...", nargs=-1, shell_complete=complete_address
)
since_option = click.option(
    "--since", metavar="REV", shell_complete=complete_rev, help="Start after this snapshot or time."
)
until_option = click.option(
    "--until",
    metavar="REV",
    default="live",
    shell_complete=complete_rev,
    help="End at this snapshot or time.",
)


def time_limit(timeout: str | None) -> float | None:
    """Parses --timeout. As with timeout(1), a bare number is seconds, and 0 is no limit."""
    if timeout is None:
        return None
    return parse_duration(f"{timeout}s" if timeout.replace(".", "", 1).isdecimal() else timeout) or None


def newest(items: Iterator[T], limit: int | None, everything: bool) -> tuple[list[T], bool]:
    """The first items, as many as were asked for, and whether there are more."""
    taken = list(islice(items, min(limit, sys.maxsize) if limit else None if everything else NEWEST))
    return taken, next(items, None) is not None


def operator_name() -> str:
    with suppress(KeyError, OSError):
        return f"operator {getpass.getuser()}"
    return "operator"
