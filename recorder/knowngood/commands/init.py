"""knowngood init"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from knowngood import words
from knowngood.commands.app import App, Exit, command, tell
from knowngood.commands.endings import finish_run
from knowngood.config.load import load_config, read_config
from knowngood.config.locations import config_path
from knowngood.config.setup import Setup, initialise
from knowngood.errors import ConfigError, UsageError
from knowngood.jsontext import Json
from knowngood.reading.decisions import read_decisions
from knowngood.reading.mirrors import MirrorAddress
from knowngood.reading.reader import Reader
from knowngood.recording.adopt import Adoption, adopt_mirror, finish_adoption
from knowngood.recording.commit import Cause
from knowngood.recording.result import SnapshotResult
from knowngood.recording.snapshot import run_snapshot
from knowngood.store.store import Store, writing
from knowngood.views.progress import progress_bar
from knowngood.views.setup import FIRST_STEPS, STEPS_AFTER_A_LOSS, setup_view
from knowngood.views.shell import command_line


@command("knowngood init ~/code/shop /srv/bot")
@click.argument("folders", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--mirror", metavar="URL", help="Deliver to this folder or git URL[#BRANCH], in place of the default."
)
@click.option("--shared", is_flag=True, help="Use the branch hosts/NAME, so that hosts can share a mirror.")
@click.option("--profile", metavar="NAME", help="The profile, or profile file, for the PATHs.")
@click.option(
    "--from", "origin", metavar="MIRROR", help="Rebuild a lost store from its mirror, and carry on."
)
def init(
    app: App,
    folders: tuple[Path, ...],
    mirror: str | None,
    shared: bool,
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
        if folders or profile or shared:
            raise UsageError("--from takes its sources and branch from the mirror", "Add others afterwards.")
        return _carry_on(app, adopt_mirror(config_path(app.config_file), origin, address, partial(_ask, app)))

    url, branch = (address.url, "hosts/{name}" if shared else address.branch) if address else (None, None)
    file = config_path(app.config_file)
    with _faults_as_refusal(file):
        setup = initialise(file, folders, profile=profile, mirror=url, branch=branch)
    with writing(setup.config) as store:
        with progress_bar(enabled=not app.quiet) as progress:
            result = run_snapshot(setup.config, store, Cause("manual", "init"), progress)
        _show(app, setup, store, result, FIRST_STEPS)
    return finish_run(app, result)


@contextmanager
def _faults_as_refusal(file: Path) -> Iterator[None]:
    """The faults of a config that was never written are those of the command line."""
    try:
        yield
    except ConfigError as error:
        if not error.faults:
            raise
        if file.exists() and read_config(file).parse().get("sources"):
            load_config(file)  # raises if the faults were there before
        raise UsageError(
            "\n  ".join(["that would make a faulty config, so nothing was written:", *error.faults]),
            "Give another PATH, --mirror or --profile, or write the config by hand.",
        ) from None


def _ask(app: App, remote: MirrorAddress, sources: Mapping[str, Json]) -> bool:
    if app.json or app.quiet or not os.isatty(0):
        return False
    for name, source in sources.items():
        tell(f"{name}: {', '.join([source['path'], *source.get('places', {}).values()])}")
    return click.confirm(words.visible(f"Go on delivering these to {remote}?"), default=None, err=True)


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
            f"If those are the right folders, run: {command_line('init', '--mirror', adoption.left_behind)}"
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
    data = result.to_json() | {"config": str(setup.config.path), "added": setup.added}
    reader = partial(Reader, store.history, setup.config, store)
    app.show(data, lambda: setup_view(setup, read_decisions(reader()).all(), result, steps))
