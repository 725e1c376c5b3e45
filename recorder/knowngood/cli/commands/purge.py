"""knowngood purge"""

import sys
from itertools import groupby

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.consent import Consent, asks_first
from knowngood.cli.options import addresses_argument, complete_rev
from knowngood.cli.views.terminal import Lines, line
from knowngood.formats.encoding import decode
from knowngood.model import words
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import MirrorState
from knowngood.operations.purge.before import HistoryRemoval, first_kept
from knowngood.operations.purge.paths import PathRemoval
from knowngood.operations.purge.purge import PurgePlan, RemovalMaker, apply_purge, plan_purge
from knowngood.operations.purge.value import ValueRemoval
from knowngood.queries.addresses import find_addresses

_VALUE_BYTES = 16_384
_LISTED_PATHS = 20


@command("knowngood purge --value --yes < leaked-token.txt")
@addresses_argument
@click.option("--value", is_flag=True, help="Replace a value, read from stdin, with its placeholder.")
@click.option(
    "--before",
    metavar="REV",
    shell_complete=complete_rev,
    help="Drop earlier snapshots, except known-good points.",
)
@asks_first
def purge(app: App, addresses: tuple[str, ...], value: bool, before: str | None, consent: Consent) -> Exit:
    """Remove a path, a value or old snapshots from the record.

    An ADDRESS is a file, a folder or DATABASE#/TABLE. It shows its plan and asks. Snapshot numbers and tags
    stay. Mirrors are blocked until `mirror reseed`.
    """
    if [bool(addresses), value, before is not None].count(True) != 1:
        raise UsageError(
            "give one of ADDRESS, --value and --before", "A value is read from stdin, never from arguments."
        )
    make_removal = _removal_maker(app, addresses, before)
    if not consent.is_given:
        plan = plan_purge(app.config, make_removal)
        if not consent.ask(
            "Purge? It cannot be undone.", _as_json(plan, None), lambda: purge_view(plan, None)
        ):
            return consent.withheld
    done, mirrors = apply_purge(app.config, make_removal)
    app.show(_as_json(done, mirrors), lambda: purge_view(done, mirrors))
    return Exit.DONE


def _removal_maker(app: App, texts: tuple[str, ...], before: str | None) -> RemovalMaker:
    if texts:
        return lambda reader, _: PathRemoval(reader, find_addresses(reader, texts))
    if before is not None:
        # Settled once, so that `last` or `2d` cannot come to mean more than the plan showed.
        with app.reader() as reader:
            number = first_kept(reader, before)
        return lambda reader, _: HistoryRemoval(reader, number)
    value = _read_value()
    return lambda _, store: ValueRemoval(app.config, store, value)


def _read_value() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("The value (not shown)", hide_input=True, err=True)).strip()
    data = sys.stdin.buffer.read(_VALUE_BYTES + 1)
    decoded = decode(data)
    if decoded is None or len(data) > _VALUE_BYTES:
        raise UsageError(
            "the value must be UTF-8 text of at most 16 KB", "Purge the file that holds it instead."
        )
    return decoded.text.strip().replace("\r\n", "\n")


def _as_json(plan: PurgePlan, mirrors: list[MirrorState] | None) -> Json:
    """The plan as JSON. `mirrors` is None until the plan is applied."""
    outcome = {"applied": mirrors is not None, "mirrors": [mirror.to_json() for mirror in mirrors or ()]}
    return plan.to_json() | outcome


def purge_view(plan: PurgePlan, mirrors: list[MirrorState] | None) -> Lines:
    """The lines for a purge. `mirrors` is None until the plan is applied."""
    is_done = mirrors is not None
    if not plan.rewrites:
        yield line("The history holds nothing of that.")
    if plan.dropped:
        yield line(("Dropped " if is_done else "Would drop ", "bold"), _snapshots(plan.dropped))
    if plan.altered:
        yield line(("Rewrote " if is_done else "Would rewrite ", "bold"), _snapshots(plan.altered))
    for path in plan.paths[:_LISTED_PATHS]:
        yield line(f"  {path}")
    if more := len(plan.paths[_LISTED_PATHS:]):
        yield line(f"  and {more:,} more")
    for warning in plan.warnings:
        yield line((warning.path, "yellow"), f": {warning.error}. {warning.hint}")
    if plan.rewrites and not is_done:
        yield line("Mirrors would keep the old history, and be blocked until `knowngood mirror reseed`.")
    for mirror in mirrors or ():
        if mirror.state != "delivered":
            yield line(f"Mirror {mirror.name} still holds the old history. Next: knowngood mirror reseed")


def _snapshots(numbers: list[int]) -> str:
    """Snapshot numbers as text: `4 snapshots: 1-3, 7`."""
    runs = ([each for _, each in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{words.plural(len(numbers), 'snapshot')}: {words.shorten(listed, 200)}"
