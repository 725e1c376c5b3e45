"""The options that several commands take, so that one job has one flag."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar, get_args

import click

from knowngood.cli.completion import complete_address, complete_rev
from knowngood.config.durations import parse_duration
from knowngood_filters.model import RISKS, Category

T = TypeVar("T")

NEWEST = 30
RISK = click.Choice(RISKS, case_sensitive=False)

addresses_argument = click.argument(
    "addresses", metavar="[ADDRESS]...", nargs=-1, shell_complete=complete_address
)
risk_option = click.option("--risk", type=RISK, default="low", help="Only changes of at least this risk.")
category_option = click.option(
    "--category",
    "categories",
    type=click.Choice(get_args(Category), case_sensitive=False),
    metavar="NAME",
    multiple=True,
    help=f"Only changes of this category: {', '.join(get_args(Category))}.",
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


def time_limit(timeout: str | None) -> float | None:
    """As with timeout(1), a bare number is seconds, and 0 is no limit."""
    if timeout is None:
        return None
    return parse_duration(f"{timeout}s" if timeout.replace(".", "", 1).isdecimal() else timeout) or None


def newest(items: Iterator[T], limit: int | None, everything: bool) -> tuple[list[T], bool]:
    """As many as were asked for, and whether there are more."""
    taken = list(islice(items, min(limit, sys.maxsize) if limit else None if everything else NEWEST))
    return taken, next(items, None) is not None


def operator_name() -> str:
    with suppress(KeyError, OSError):
        return f"operator {getpass.getuser()}"
    return "operator"
