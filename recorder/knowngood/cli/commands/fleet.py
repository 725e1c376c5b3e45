"""knowngood fleet"""

from collections.abc import Iterator

import click
from rich.text import Text

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish
from knowngood.cli.views.terminal import line
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.clock import age
from knowngood.queries.fleet.hosts import Fleet, Host, read_fleet
from knowngood.queries.fleet.variations import Variation
from knowngood.queries.review.groups import grouped
from knowngood_filters.model import Value

_MOST_DIFFERENCES = 15
_NAMED_HOSTS = 4
_STYLES = {"high": "bold red", "medium": "yellow", "low": ""}


@command("knowngood fleet git@example.com:ops/agents.git")
@click.argument("url")
@click.argument("hosts", metavar="[HOST]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="List every difference, and every host that has it.")
def fleet(app: App, url: str, hosts: tuple[str, ...], everything: bool) -> Exit:
    """Compare the hosts that share one remote.

    Name two HOSTs to compare just those. It needs no config or store.
    """
    found = read_fleet(url, hosts)
    app.show(found.to_json(), lambda: fleet_view(found, everything=everything))
    return finish(found.problems)


def fleet_view(fleet: Fleet, *, everything: bool) -> Iterator[Text]:
    width = max([4, *(len(words.visible(host.name)) for host in fleet.hosts)])
    yield line((f"{'Host':{width}}  {'Last report':20}{'Snapshot':>8}  {'Good':>5}  Riskiest drift", "bold"))
    for host in fleet.hosts:
        yield _host(host, width)
    if len(fleet.hosts) < 2:
        return
    yield line()
    yield line(("Differences", "bold") if fleet.differences else "Their config and instructions are alike.")
    names = {host.branch: host.name for host in fleet.hosts}
    shown = fleet.differences if everything else fleet.differences[:_MOST_DIFFERENCES]
    for variation in shown:
        yield from _variation(variation, names, everything)
    if more := len(fleet.differences) - len(shown):
        yield line((f"  and {more:,} more: add --all", "dim"))


def _host(host: Host, width: int) -> Text:
    heard = f"{words.duration(age(host.last_report))} ago" + (", silent" if host.silent else "")
    start = line(
        f"{host.name:{width}}  ",
        (f"{heard:20}", "bold red" if host.silent else ""),
        f"{host.snapshot:>8}  {host.known_good.snapshot if host.known_good else '-':>5}  ",
    )
    unread = f" ({words.plural(len(host.problems), 'path')} unread)" if host.problems else ""
    if not host.changes:
        return start + line(("none", "dim"), unread)
    [worst, *others] = grouped(host.changes)
    more = len(others)
    address = words.shorten(worst.address, 48)
    return start + line(
        (worst.risk, _STYLES[worst.risk]), f" {address}", f" +{more:,}" if more else "", unread
    )


def _variation(variation: Variation, names: dict[str, str], everything: bool) -> Iterator[Text]:
    def named(branches: list[str]) -> str:
        shown = branches if everything else branches[:_NAMED_HOSTS]
        rest = f" and {len(branches) - len(shown):,} more" if len(branches) > len(shown) else ""
        return ", ".join(names[branch] for branch in shown) + rest

    address, is_few = str(Address.of(variation.path, variation.key)), variation.usual_count < _NAMED_HOSTS
    others = named(variation.usual_branches) if is_few else words.plural(variation.usual_count, "other")
    yield line("  ", (f"{variation.risk:7}", _STYLES[variation.risk]), (address, "bold"))
    yield line(f"         {named(variation.branches)}: {_value(variation.value)}")
    yield line((f"         {others}: {_value(variation.usual)}", "dim"))


def _value(value: Value) -> str:
    return "(absent)" if value is None else words.brief(value, 56)
