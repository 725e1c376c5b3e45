"""knowngood schedule"""

from collections.abc import Iterator

import click
from rich.text import Text

from knowngood.cli.app import App, Exit, group, print_notice, subcommand
from knowngood.cli.consent import dry_run_option
from knowngood.cli.views.terminal import line
from knowngood.config.locations import config_path
from knowngood.model.system.files import with_tilde
from knowngood.operations.schedule.scheduler import Texts
from knowngood.operations.schedule.timer import (
    SCHEDULERS,
    Installation,
    Timer,
    find_timer,
    install_timer,
    remove_timer,
)

_INSTALL = "knowngood schedule install"


@group("knowngood schedule install")
def schedule(app: App) -> None:
    """Take snapshots on a systemd, cron or launchd timer."""


@subcommand(schedule, "install", "knowngood schedule install --with cron --dry-run")
@click.option(
    "--with",
    "scheduler",
    type=click.Choice(list(SCHEDULERS)),
    help="The scheduler. Default: the one in use already, or the one that suits this machine.",
)
@dry_run_option
def install(app: App, scheduler: str | None, dry_run: bool) -> Exit:
    """Install the timer, or bring it up to date with the config."""
    done = install_timer(app.config, scheduler, dry_run=dry_run)
    data = done.timer.to_json() | {"changed": done.changed, "replaced": done.replaced, "applied": not dry_run}
    app.show(data, lambda: install_view(done, dry_run=dry_run))
    _warn(done.timer)
    return Exit.DONE


@subcommand(schedule, "show", "knowngood schedule show")
def show(app: App) -> Exit:
    """Show the timer, and whether it is active and current."""
    timer = find_timer(app.config)
    app.show(timer.to_json() if timer else {"installed": False}, lambda: show_view(timer))
    _warn(timer)
    return Exit.DONE


@subcommand(schedule, "remove", "knowngood schedule remove")
@dry_run_option
def remove(app: App, dry_run: bool) -> Exit:
    """Remove this config's timer, and no other."""
    removed = remove_timer(config_path(app.config_file), dry_run=dry_run)
    app.show({"removed": removed, "applied": not dry_run}, lambda: remove_view(removed, dry_run=dry_run))
    return Exit.DONE


def _warn(timer: Timer | None) -> None:
    for warning in timer.warnings if timer else ():
        print_notice(f"warning: {warning.message}. {warning.hint}")


def install_view(installation: Installation, *, dry_run: bool) -> Iterator[Text]:
    timer = installation.timer
    if not installation.changed:
        yield line(f"The {timer.scheduler} timer {timer.name} is installed already.")
    else:
        yield line(f"{'Would install' if dry_run else 'Installed'} the {timer.scheduler} timer {timer.name}.")
    for scheduler in installation.replaced:
        yield line(f"{'Would remove' if dry_run else 'Removed'} the {scheduler} timer that it replaces.")
    yield from _texts(timer.files) if dry_run else _places(timer.files)


def show_view(timer: Timer | None) -> Iterator[Text]:
    if timer is None:
        yield line(f"No timer is installed for this config. See what it would be: {_INSTALL} --dry-run")
        return
    state = ("active", "green") if timer.active else ("switched off", "red")
    yield line(f"The {timer.scheduler} timer {timer.name} is ", state, ".")
    if not timer.current:
        yield line(("It no longer matches the config, or this installation.", "yellow"))
    if not (timer.current and timer.active):
        yield line(f"Fix it: {_INSTALL}")
    yield from _texts(timer.files)


def remove_view(removed: dict[str, Texts], *, dry_run: bool) -> Iterator[Text]:
    if not removed:
        yield line("No timer is installed for this config.")
    for scheduler, files in removed.items():
        yield line(f"{'Would remove' if dry_run else 'Removed'} the {scheduler} timer.")
        yield from _places(files)


def _places(files: Texts) -> Iterator[Text]:
    for place in files:
        yield line((f"  {with_tilde(place)}", "dim"))


def _texts(files: Texts) -> Iterator[Text]:
    for place, text in files.items():
        yield line()
        yield line((f"# {with_tilde(place)}", "bold"))
        yield from map(line, text.expandtabs(2).splitlines())
