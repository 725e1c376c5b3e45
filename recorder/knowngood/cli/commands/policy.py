"""knowngood policy"""

import os
from collections.abc import Sequence
from itertools import chain, groupby

import click

from knowngood.capture.observe import general_redactor
from knowngood.cli.app import App, Exit, group, subcommand
from knowngood.cli.endings import finish, finish_run
from knowngood.cli.options import addresses_argument, complete_address
from knowngood.cli.views.phrases import command_line
from knowngood.cli.views.run import run_view
from knowngood.cli.views.terminal import Lines, cells, line, screen_width, short_path
from knowngood.config.load import load_config
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.policy import Policy
from knowngood.model.state import split_path, table_part
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.policies import PathPolicy, preview_policies, read_policies
from knowngood.queries.targets import Target, find_key, find_target
from knowngood.store.store import Store, has_history, writing
from knowngood_filters.pointer import format_key

POLICIES = ("track", "summarize", "fingerprint", "lfs", "local", "ignore")
# In the order they are shown, each with its style.
_POLICIES: dict[Policy, str] = {
    Policy.TRACK: "green",
    Policy.LFS: "yellow",
    Policy.LOCAL: "green",
    Policy.FINGERPRINT: "cyan",
    Policy.SUMMARIZE: "cyan",
    Policy.IGNORE: "dim",
    Policy.UNCLASSIFIED: "yellow",
}
_MARGIN = " " * 16
_ROWS, _UNCLASSIFIED_ROWS = 2, 10


@group(
    "knowngood policy hermes/state.db",
    reads=True,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND] [ARGS]...",
    context_settings={"ignore_unknown_options": True},
)
def policy(app: App) -> Exit:
    """Show or set what is kept of each path and table.

    With no COMMAND, it is show.
    """
    context = click.get_current_context()
    return Exit.DONE if context.invoked_subcommand else Exit(context.invoke(show))


@subcommand(policy, "show", "knowngood policy show hermes/state.db", reads=True)
@addresses_argument
@click.option("--all", "everything", is_flag=True, help="List every path, not a few of each group.")
def show(app: App, addresses: tuple[str, ...], everything: bool) -> Exit:
    """List the policy of each path and table, and its reason.

    Before the first snapshot, it shows what one would keep.
    """
    if app.from_mirror or has_history(app.config):
        with app.reader() as reader:
            found = read_policies(reader)
    else:
        found = preview_policies(app.config)
    named = [decision for address in addresses for decision in found.under(address)]
    decisions = list(dict.fromkeys(named)) if addresses else found.all()
    data = {
        "policies": [decision.to_json() for decision in decisions],
        "unclassified": [decision.path for decision in decisions if decision.policy.is_unclaimed],
    }
    app.show(data, lambda: policy_view(decisions, every_path=everything or bool(addresses)), page=True)
    return finish(found.problems)


@subcommand(policy, "set", 'knowngood policy set bot/notes local --why "customer names"')
@click.argument("address", shell_complete=complete_address)
@click.argument("name", metavar="POLICY", type=click.Choice(POLICIES, case_sensitive=False))
@click.option("--why", metavar="TEXT", required=True, help="The reason. Kept in the config and the record.")
def set_(app: App, address: str, name: str, why: str) -> Exit:
    """Give a folder, a file or a table a policy, and record that.

    POLICY is track, summarize, fingerprint, lfs, local or ignore. A table is DATABASE#/TABLE.
    """
    from knowngood.config.edit import set_policy

    config = app.config
    target = find_target(config, address)
    with writing(config) as store:
        was_recorded = _holds_content(store, target)
        why = general_redactor(config, store.key).redact_text(why)
        set_policy(config.path, target.source, target.match, name, why, target.table_match)
        result = run_snapshot(load_config(config.path), store, Cause("manual", "policy set"))
    rule = {"path": target.path, "table": target.table, "policy": name, "why": why}
    lines = policy_set_view(target, Policy(name), with_tilde(config.path), was_recorded=was_recorded)
    app.show(result.to_lazy_json() | {"rule": rule}, lambda: chain(lines, run_view(result)))
    return finish_run(app, result)


@subcommand(policy, "guard", 'knowngood policy guard bot/SOUL.md --why "only I edit this"')
@click.argument("address", shell_complete=complete_address)
@click.option("--why", metavar="TEXT", required=True, help="The reason. Shown with each change.")
def guard(app: App, address: str, why: str) -> Exit:
    """Make every edit of a folder, file or key high-risk.

    To lift a guard, delete its rule from the config.
    """
    from knowngood.config.edit import add_guard

    config = app.config
    path, key, file = find_key(config, address)
    target, guarded = Target(path, None, os.path.lexists(file)), str(Address(path, key))
    decisions = preview_policies(config).under(target.path) if target.exists else []
    if decisions and not any(each.policy.is_comparable for each in decisions):
        raise UsageError(
            f"the content of {target.path} is not recorded, so no edit of it would be seen",
            "Track it first: knowngood policy set ADDRESS track --why TEXT",
        )
    with writing(config) as store:
        why = general_redactor(config, store.key).redact_text(why)
        add_guard(config.path, target.source, target.match, format_key(key), why)
        result = run_snapshot(load_config(config.path), store, Cause("manual", "policy guard"))
    lines = [line((guarded, "bold"), f" is now guarded, by a rule in {with_tilde(config.path)}.")]
    if not target.exists:
        lines.append(line(("Nothing is there yet. The rule will hold when it appears.", "yellow")))
    data = result.to_lazy_json() | {"rule": {"path": path, "key": format_key(key), "why": why}}
    app.show(data, lambda: chain(lines, run_view(result)))
    return finish_run(app, result)


def _holds_content(store: Store, target: Target) -> bool:
    last = store.history.last()
    entries = store.history.state(last.snapshot).entries if last else {}
    return any(
        table_part(target.table) in entry.parts if target.table else entry.parts
        for path, entry in entries.items()
        if is_within(path, target.path) and not entry.policy.hashes_only
    )


def policy_view(decisions: Sequence[PathPolicy], *, every_path: bool) -> Lines:
    order = list(_POLICIES)
    ranked = sorted(decisions, key=lambda each: (_source(each), order.index(each.policy), _reason(each)))
    for source, own in groupby(ranked, key=_source):
        yield line((source, "bold"))
        for (policy, (why, origin)), alike in groupby(own, key=lambda each: (each.policy, _reason(each))):
            note = ", not redacted" if policy.holds_raw_bytes else ""
            yield line((f"  {policy:14}", _POLICIES[policy]), why, (f" ({origin}{note})", "dim"))
            names = sorted(map(_name, alike), key=lambda name: (name.count("/"), name))
            rows = _UNCLASSIFIED_ROWS if policy.is_unclaimed else _ROWS
            yield from (
                line(_MARGIN, (row, "dim")) for row in (names if every_path else _packed(names, rows))
            )
        yield line()
    if not any(decision.policy.is_unclaimed for decision in decisions):
        yield line("Nothing is unclassified.")
    if not every_path:
        yield line(("For every path, add --all. For one folder or file, its ADDRESS.", "dim"))
    yield line(("To change one: knowngood policy set ADDRESS POLICY --why TEXT", "dim"))


def _source(decision: PathPolicy) -> str:
    return split_path(decision.path)[0]


def _reason(decision: PathPolicy) -> tuple[str, str]:
    return decision.why, decision.origin


def _name(decision: PathPolicy) -> str:
    inside = split_path(decision.path)[1] or decision.path
    return str(Address(inside, (decision.table,) if decision.table else ()))


def _packed(names: list[str], most: int) -> list[str]:
    """As many names as `most` rows hold, and then a count of the others."""
    width = screen_width() - len(_MARGIN)
    rows: list[str] = []
    for index, name in enumerate(names):
        if rows and cells(rows[-1] + name) + 2 <= width:
            rows[-1] += f", {name}"
        elif len(rows) < most or index == len(names) - 1:
            rows.append(short_path(name, width))
        else:
            return [*rows, f"and {len(names) - index:,} more"]
    return rows


def policy_set_view(target: Target, policy: Policy, config: str, *, was_recorded: bool) -> Lines:
    name = str(Address(target.path, (target.table,) if target.table else ()))
    yield line((name, "bold"), f" is now {policy}, by a rule in {config}.")
    if not target.exists:
        yield line(("Nothing is there yet. The rule will hold when it appears.", "yellow"))
    if policy.holds_raw_bytes:
        yield line(("Its bytes are not redacted. It is refused if a secret is found in it.", "yellow"))
    elif was_recorded and not policy.mirrors_text:
        yield line("Earlier snapshots still hold its content. To remove that: ", command_line("purge", name))
