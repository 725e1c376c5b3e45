"""knowngood noise"""

import math
import os
from collections.abc import Sequence
from itertools import chain

import click

from knowngood.capture.observe import general_redactor
from knowngood.cli.app import App, Exit, group, subcommand
from knowngood.cli.endings import finish_run
from knowngood.cli.options import complete_address, since_option
from knowngood.cli.views.changes import gist, risk_label
from knowngood.cli.views.phrases import command_line
from knowngood.cli.views.run import run_view
from knowngood.cli.views.terminal import Lines, fitted, line, screen_width
from knowngood.config.load import load_config
from knowngood.config.model import Config
from knowngood.config.policy.resolve import Policies
from knowngood.model import words
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json
from knowngood.model.state import split_path
from knowngood.model.system.files import with_tilde
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.health.heartbeats import forget_rhythms
from knowngood.queries.noise_suggestions import (
    Condition,
    Numbered,
    ProposedRule,
    Suggestion,
    Suggestions,
    is_guarded,
    suggest_rules,
)
from knowngood.queries.revisions import resolve_after
from knowngood.queries.targets import find_key
from knowngood.store.store import writing
from knowngood_filters.pointer import format_key

_CHANGES_SHOWN = 5


@group("knowngood noise suggest", reads=True)
def noise(app: App) -> None:
    """Find what keeps making snapshots, and add a rule for it."""


@subcommand(noise, "suggest", "knowngood noise suggest --since 7d", reads=True)
@since_option
@click.option("--all", "every_change", is_flag=True, help="List every change that a rule would have hidden.")
def suggest(app: App, since: str | None, every_change: bool) -> Exit:
    """Propose rules, and show what each would have hidden.

    It changes nothing.
    """
    with app.reader() as reader:
        found = suggest_rules(reader, resolve_after(reader, since))
    data = {
        "replayed": found.replayed,
        "spared": len(found.spared),
        "suggestions": [_suggestion_json(each) for each in found.suggestions],
    }
    app.show(data, lambda: suggestions_view(found, every_change=every_change), page=True)
    return Exit.DONE


def _suggestion_json(suggestion: Suggestion) -> Json:
    rule = suggestion.rule
    return {
        "path": rule.path,
        "key": rule.key,
        "rule": rule.to_json(),
        "command": command_line(*rule.arguments()),
        "spared": len(suggestion.spared),
        "hidden": _numbered_json(suggestion.hidden),
    }


def _numbered_json(changes: list[Numbered]) -> list[Json]:
    return [{"snapshot": number, **change.to_json()} for number, change in changes]


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("it must be a finite number")
    return int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else value


@subcommand(
    noise, "add", "knowngood noise add 'bot/status.json#/workers/*/queue' --max 500 --why 'queue depth'"
)
@click.argument("address", shell_complete=complete_address)
@click.option("--why", metavar="TEXT", required=True, help="The reason. Shown in each receipt.")
@click.option(
    "--min", "least", metavar="N", type=float, callback=_finite, help="Only while the value is at least this."
)
@click.option(
    "--max", "most", metavar="N", type=float, callback=_finite, help="Only while the value is at most this."
)
@click.option("--pattern", metavar="RE2", help="Only while this matches the whole value, or each line.")
@click.option("--rising", is_flag=True, help="Only while the value rises.")
def add(
    app: App,
    address: str,
    why: str,
    least: float | None,
    most: float | None,
    pattern: str | None,
    rising: bool,
) -> Exit:
    """Write a rule into the config, and record that.

    The key may hold * for one segment and ** for any depth. With no key, the rule is for the whole file.
    """
    from knowngood.config.edit import add_noise_rule

    config = app.config
    path, key = _file_and_key(config, address)
    if least is not None and most is not None and least > most:
        raise UsageError("--min is above --max, so the rule would never apply", "Swap them.")
    [source] = (each for each in config.sources if each.name == split_path(path)[0])
    with writing(config) as store:
        why = general_redactor(config, store.key).redact_text(why)
        rule = ProposedRule(path, key, why, Condition(least, most, pattern, rising or None))
        add_noise_rule(config.path, source.name, rule.to_json())
        hidden = rule.hidden(store.history.index.changes(path=path), Policies(source))
        result = run_snapshot(load_config(config.path), store, Cause("manual", "noise add"))
    lines = added_view(rule, with_tilde(config.path), [each for each in hidden if is_guarded(each[1])])
    data = result.to_lazy_json() | {"rule": rule.to_json(), "hidden": _numbered_json(hidden)}
    app.show(data, lambda: chain(lines, run_view(result)))
    return finish_run(app, result)


def _file_and_key(config: Config, address: str) -> tuple[str, str]:
    found = find_key(config, address)
    if not os.path.isfile(found.file):
        raise UsageError(
            f"{words.brief(found.path, 200)} is not a file",
            "An address is SOURCE/PATH#KEY. For many files, write a rule with a glob in the config.",
        )
    return found.path, format_key(found.key)


@subcommand(noise, "forget", "knowngood noise forget bot/status.json")
@click.argument("address", shell_complete=complete_address)
def forget(app: App, address: str) -> Exit:
    """End the alert about a clock that was meant to stop."""
    found = find_key(app.config, address)
    with writing(app.config) as store:
        forgotten = forget_rhythms(store, found.path, found.key)
    if not forgotten:
        raise UsageError(
            f"no clock is known at {words.brief(address, 200)}", "See the alerts: knowngood status"
        )
    app.show({"forgotten": forgotten}, lambda: forgotten_view(forgotten))
    return Exit.DONE


def suggestions_view(found: Suggestions, *, every_change: bool) -> Lines:
    replayed = words.plural(found.replayed, "snapshot")
    if not found.suggestions:
        yield line(f"No rule to propose: in {replayed}, nothing that is safe to skip kept changing.")
        return
    for suggestion in found.suggestions:
        yield from _suggestion_lines(suggestion, replayed, every_change=every_change)
        yield line()
    if len(found.suggestions) > 1:
        yield line(f"Together they would have spared {len(found.spared):,} of {replayed}.")


def _suggestion_lines(suggestion: Suggestion, replayed: str, *, every_change: bool) -> Lines:
    rule, hidden = suggestion.rule, suggestion.hidden
    yield line((rule.address, "bold"), f": {rule.why}")
    effect = (
        f"spared {len(suggestion.spared):,} of {replayed}, and hidden {words.plural(len(hidden), 'change')}"
    )
    yield line(f"  It would have {effect}:")
    shown = hidden if every_change else hidden[-_CHANGES_SHOWN:]
    if len(shown) < len(hidden):
        yield line((f"    {len(hidden) - len(shown):,} earlier, which --all lists, and then", "dim"))
    yield from _change_lines(shown)
    if any(change.local for _, change in hidden):
        yield line(("  These values are local, but a rule reaches the mirror with its key.", "yellow"))
    yield line("  ", (command_line(*rule.arguments()), "cyan"))


def added_view(rule: ProposedRule, config_file: str, guarded: Sequence[Numbered]) -> Lines:
    """The lines for a new rule.

    `guarded` are the recorded changes that it would have hidden, and that no proposed rule may.
    """
    yield line("Changes to ", (rule.address, "bold"), f" now get a receipt. The rule is in {config_file}.")
    if guarded:
        yield line((f"It would have hidden {words.plural(len(guarded), 'change')} worth seeing:", "yellow"))
        yield from _change_lines(guarded[-_CHANGES_SHOWN:])


def forgotten_view(addresses: Sequence[str]) -> Lines:
    for address in addresses:
        yield line("The rhythm of ", (address, "bold"), " is forgotten, and will be learned afresh.")


def _change_lines(changes: Sequence[Numbered]) -> Lines:
    width = screen_width()
    for number, change in changes:
        yield fitted(
            line((f"  {number:>6}  ", "dim"), risk_label(change.risk), *gist(change, width - 18)), width
        )
