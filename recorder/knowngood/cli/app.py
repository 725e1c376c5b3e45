"""What every command shares: the global options, the exit codes, and the way to show a result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, wraps
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from knowngood.cli.views.terminal import print_lines, write_out
from knowngood.config.load import load_config
from knowngood.config.locations import config_path
from knowngood.config.model import Config
from knowngood.model import jsontext, words
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json

if TYPE_CHECKING:
    from rich.text import Text

    from knowngood.queries.reader import Reader


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    INCOMPLETE = 3
    FOUND = 4


@dataclass
class App:
    json: bool = False
    quiet: bool = False
    config_file: str | None = None
    from_mirror: str | None = None
    # Once it has, a failure goes to stderr, so that stdout stays one object.
    has_printed_json: bool = False

    @cached_property
    def config(self) -> Config:
        return load_config(config_path(self.config_file))

    @contextmanager
    def reader(self) -> Iterator["Reader"]:
        """Opens the mirror that `--from` names, or else the store."""
        if self.from_mirror:
            from knowngood.queries.mirrors import read_mirror

            with read_mirror(self.from_mirror) as mirror:
                yield mirror
        else:
            from knowngood.queries.reader import open_reader

            with open_reader(self.config) as reader:
                yield reader

    def show(self, data: Json, view: Callable[[], Iterable["Text"]], *, page: bool = False) -> None:
        """Prints the result: `data` for `--json`, nothing for `--quiet`, or else the view's lines."""
        if self.json:
            self.has_printed_json = True
            write_out(chain(jsontext.pieces(data), "\n"))
        elif not self.quiet:
            print_lines(view(), page=page)


def print_notice(text: str) -> None:
    """Prints one line on stderr, where all goes that is not the result."""
    click.echo(words.visible(text), err=True)


def _setting(flag: str, name: str, text: str, **details: Any) -> click.Option:
    """An option that lands on the App, wherever on the command line it stands."""

    def keep(context: click.Context, _: click.Parameter, value: object) -> None:
        if value == "":  # most likely a shell variable that is not set
            raise UsageError(f"{flag} is empty", "Give it a value, or leave it out.")
        if value:
            setattr(context.ensure_object(App), name, value)

    return click.Option([flag, name], help=text, callback=keep, expose_value=False, **details)


GLOBAL_OPTIONS = (
    _setting("--config", "config_file", "The config file, or set KNOWNGOOD_CONFIG.", metavar="FILE"),
    _setting("--json", "json", "Print one JSON object.", is_flag=True),
    _setting("--quiet", "quiet", "Print only errors, and problems that start or clear.", is_flag=True),
)
FROM = _setting(
    "--from", "from_mirror", "Read a mirror's folder or URL[#BRANCH], not the store.", metavar="MIRROR"
)

Function = Callable[..., Any]


def _show_help(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked and not context.resilient_parsing:
        show_and_exit(context, "help", context.get_help())


HELP = click.Option(
    ["-h", "--help"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_help,
    help="Show this help.",
)


def show_and_exit(context: click.Context, name: str, value: str, lead: str = "") -> None:
    """Prints the answer of an option such as --help, and ends the command."""
    write_out([jsontext.dumps({name: value}) if context.ensure_object(App).json else lead + value, "\n"])
    context.exit()


def command(example: str, *, reads: bool = False, **settings: Any) -> Callable[[Function], click.Command]:
    """Makes a command of a function that takes the App first. One that `reads` takes `--from` too."""

    def decorate(function: Function) -> click.Command:
        @wraps(function)
        def call(**arguments: Any) -> Any:
            context = click.get_current_context()
            app = context.ensure_object(App)
            if app.from_mirror and not reads:
                raise UsageError(f"{context.command_path} does not read a mirror", "Leave out that --from.")
            return function(app, **arguments)

        made: click.Command = click.command(epilog=f"\b\nExample: {example}", **settings)(call)
        made.params += [*([FROM] if reads else []), *GLOBAL_OPTIONS, HELP]
        return made

    return decorate


class _Group(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Finds the subcommand. A group that needs none hands unknown words to its `show`."""
        if self.invoke_without_command and args[0] not in self.commands:
            return "show", self.commands["show"], args
        return super().resolve_command(ctx, args)


def group(example: str, *, reads: bool = False, **settings: Any) -> Callable[[Function], click.Group]:
    """Like `command`, for a command with subcommands. Add each with `@subcommand`."""

    def decorate(function: Function) -> click.Group:
        made = command(example, reads=reads, cls=_Group, **settings)(function)
        assert isinstance(made, click.Group)
        return made

    return decorate


def subcommand(
    parent: click.Group, name: str, example: str, **settings: Any
) -> Callable[[Function], click.Command]:
    def decorate(function: Function) -> click.Command:
        made = command(example, name=name, **settings)(function)
        parent.add_command(made)
        return made

    return decorate
