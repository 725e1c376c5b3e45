"""knowngood hook. An agent's own calls are answered before this is loaded: see cli/fast_path.py."""

from collections.abc import Iterator
from contextlib import suppress

import click
from rich.text import Text

from knowngood.capture.sessions.agent import Agent, agent_names
from knowngood.cli.app import App, Exit, group, print_notice, subcommand
from knowngood.cli.views.terminal import line
from knowngood.config.locations import config_path
from knowngood.model import words
from knowngood.model.errors import ConfigError
from knowngood.operations.hooks.install import Installed, install_hooks, remove_hooks

_AGENT = click.argument("name", metavar="AGENT", type=click.Choice(agent_names()))


@group("knowngood hook install claude-code", subcommand_metavar="AGENT | install AGENT | remove AGENT")
def hook(app: App) -> None:
    """Record a coding agent's sessions through its hooks.

    AGENT is claude-code, codex or gemini-cli. The agent itself calls `knowngood hook AGENT`, with a payload
    on stdin. That prints nothing and exits 0 whatever happens; `knowngood doctor` shows its errors.
    """


@subcommand(hook, "install", "knowngood hook install codex")
@_AGENT
def install(app: App, name: str) -> Exit:
    """Add knowngood's entries to the agent's settings."""
    agent, file = Agent(name), config_path(app.config_file)
    # A config that is named must be there: the name may be mistyped.
    config = app.config if app.config_file or file.exists() else None
    result = install_hooks(config, agent, file)
    app.show(result.to_json(), lambda: hooks_view(result, agent.facts.get("after_install")))
    if config is None:
        print_notice("The hooks record nothing until there is a config. Run `knowngood init`.")
    return Exit.DONE


@subcommand(hook, "remove", "knowngood hook remove codex")
@_AGENT
def remove(app: App, name: str) -> Exit:
    """Take knowngood's entries out of the agent's settings."""
    config = None
    with suppress(ConfigError):
        config = app.config
    result = remove_hooks(config, Agent(name))
    app.show(result.to_json(), lambda: hooks_view(result))
    return Exit.DONE


def hooks_view(result: Installed, advice: str | None = None) -> Iterator[Text]:
    if not result.events:
        yield line(
            f"Removed the hooks from {result.file}."
            if result.changed
            else f"No hooks of ours in {result.file}."
        )
    elif result.changed:
        yield line(f"Set {words.plural(len(result.events), 'hook')} in {result.file}.")
        yield from [line(advice)] if advice else []
    else:
        yield line(f"The hooks in {result.file} are set already.")
