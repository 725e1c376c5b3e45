"""knowngood init"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import click
from rich.text import Text

from knowngood.cli.app import App, Exit, command, print_notice
from knowngood.cli.endings import finish_run
from knowngood.cli.views.phrases import command_line
from knowngood.cli.views.run import progress_bar, run_view
from knowngood.cli.views.terminal import line
from knowngood.config.load import load_config, read_config
from knowngood.config.locations import config_path
from knowngood.config.setup import Setup, initialise
from knowngood.model import words
from knowngood.model.errors import ConfigError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.state import split_path
from knowngood.model.system.files import is_within, with_tilde
from knowngood.operations.adopt import Adoption, adopt_mirror, finish_adoption
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.snapshot.result import SnapshotResult
from knowngood.operations.snapshot.run import run_snapshot
from knowngood.queries.mirrors import MirrorAddress
from knowngood.queries.policies import PathPolicy, read_policies
from knowngood.queries.reader import Reader
from knowngood.store.deliver import explain_shared_mirrors
from knowngood.store.store import Store, writing

FIRST_STEPS = "`knowngood good` marks this state"
STEPS_AFTER_A_LOSS = "`knowngood restore {} --memory` brings back the lost machine's files"


@command("knowngood init ~/code/shop /srv/bot")
@click.argument("folders", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--mirror", metavar="URL", help="Deliver to this folder or git URL[#BRANCH], in place of the default."
)
@click.option("--shared", is_flag=True, help="Use the branch hosts/NAME, so that hosts can share a mirror.")
@click.option(
    "--name",
    metavar="NAME",
    help="What this machine is called in tags and in a fleet. Default: its host name.",
)
@click.option("--profile", metavar="NAME", help="The profile, or profile file, for the PATHs.")
@click.option(
    "--from", "origin", metavar="MIRROR", help="Rebuild a lost store from its mirror, and carry on."
)
def init(
    app: App,
    folders: tuple[Path, ...],
    mirror: str | None,
    shared: bool,
    name: str | None,
    profile: str | None,
    origin: str | None,
) -> Exit:
    """Find the agents, write the config and take a snapshot.

    Each PATH becomes a source, named after its folder. Run again, it adds what is new and keeps your edits.
    """
    address = None if mirror is None else MirrorAddress.parse(mirror)
    if shared and (address is None or address.branch):
        raise UsageError(
            "--shared needs a --mirror with no branch", "Run: knowngood init --mirror URL --shared"
        )
    if origin is not None:
        if folders or profile or shared or name:
            raise UsageError(
                "--from takes its name, sources and branch from the mirror", "Add others afterwards."
            )
        return _carry_on(app, adopt_mirror(config_path(app.config_file), origin, address, partial(_ask, app)))

    url, branch = (address.url, "hosts/{name}" if shared else address.branch) if address else (None, None)
    file = config_path(app.config_file)
    with _config_errors_as_usage_error(file):
        setup = initialise(file, folders, profile=profile, mirror=url, branch=branch, name=name)
    with writing(setup.config) as store:
        with progress_bar(enabled=not app.quiet) as progress:
            result = run_snapshot(setup.config, store, Cause("manual", "init"), progress)
        if shared:
            explain_shared_mirrors(setup.config)
        _show(app, setup, store, result, FIRST_STEPS)
    return finish_run(app, result)


@contextmanager
def _config_errors_as_usage_error(file: Path) -> Iterator[None]:
    """Reports the errors of a config that was never written as errors of the command line."""
    try:
        yield
    except ConfigError as error:
        if not error.errors:
            raise
        if file.exists() and read_config(file).parse().get("sources"):
            load_config(file)  # raises if the errors were there before
        raise UsageError(
            "\n  ".join(["that would make an invalid config, so nothing was written:", *error.errors]),
            "Give another PATH, --mirror or --profile, or write the config by hand.",
        ) from None


def _ask(app: App, remote: MirrorAddress, sources: Mapping[str, Json]) -> bool:
    if app.json or app.quiet or not os.isatty(0):
        return False
    for name, source in sources.items():
        print_notice(f"{name}: {', '.join([source['path'], *source.get('places', {}).values()])}")
    return click.confirm(
        words.visible(f"If that machine still runs, this will block it. Go on delivering these to {remote}?"),
        default=None,
        err=True,
    )


def _carry_on(app: App, adoption: Adoption) -> Exit:
    config = adoption.setup.config
    notices = [f"carried on the history of {adoption.name} from snapshot {adoption.snapshot}"]
    for source in config.sources:
        notices.append(
            f"now recording {source.name}: {', '.join(map(str, (source.path, *source.places.values())))}"
        )
    if adoption.left_behind:
        notices.append(
            f"nothing is delivered to {adoption.left_behind}. "
            "If that machine is gone for good, and those are the right folders, run: "
            f"{command_line('init', '--mirror', adoption.left_behind)}"
        )
    with writing(config) as store:
        with progress_bar(enabled=not app.quiet) as progress:
            result = finish_adoption(config, store, progress)
        result = replace(result, notices=[*notices, *result.notices])
        is_intact = not result.problems and all(change.aspect == "key" for change in result.changes)
        steps = FIRST_STEPS if is_intact else STEPS_AFTER_A_LOSS.format(adoption.snapshot)
        _show(app, adoption.setup, store, result, steps)
    return finish_run(app, result)


def _show(app: App, setup: Setup, store: Store, result: SnapshotResult, steps: str) -> None:
    data = result.to_lazy_json() | {"config": str(setup.config.path), "added": setup.added}
    reader = partial(Reader.on_machine, setup.config, store)
    app.show(data, lambda: setup_view(setup, read_policies(reader()).all(), result, steps))


def setup_view(
    setup: Setup, decisions: list[PathPolicy], result: SnapshotResult, steps: str
) -> Iterator[Text]:
    yield line(f"{'Wrote' if setup.created or setup.added else 'Kept'} {with_tilde(setup.config.path)}")
    for source in setup.config.sources:
        yield line()
        yield line((source.name, "bold"), f"  {with_tilde(source.path)}, profile {source.profile.name}")
        own = [each for each in decisions if is_within(each.path, source.name) and not each.table]
        own.sort(key=lambda each: (each.policy.strictness, each.path.count("/")))
        for policy, group in groupby(own, key=lambda each: each.policy):
            names = [split_path(each.path)[1] for each in group]
            yield line(f"  {policy:17}{len(names):>5,}  ", (words.shorten(", ".join(names), 54), "dim"))
    yield line()
    yield from run_view(result)
    yield line()
    yield line(f"Next: {steps}, and `knowngood schedule install` keeps recording.")
