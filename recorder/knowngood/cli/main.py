"""The command group, and the one place where errors become messages and exit codes."""

import importlib
import itertools
import os
import sqlite3
import sys

import click

from knowngood.cli.app import FROM, GLOBAL_OPTIONS, HELP, App, Exit, show_and_exit
from knowngood.cli.views.terminal import prepare_streams, write_out
from knowngood.model import jsontext, words
from knowngood.model.errors import KnowngoodError, UsageError, describe_bug
from knowngood.version import __version__
from knowngood_mirror.errors import GitError

# Each is the module of that name in `commands`, loaded only when it is called.
COMMANDS_BY_JOB = {
    "Set up": ("init", "demo", "schedule", "policy", "noise", "doctor"),
    "Record": ("snapshot", "watch", "good", "mirror"),
    "See": ("status", "loaded", "diff", "log", "show", "blame", "receipts", "report", "fleet"),
    "Review": ("review", "accept", "reject"),
    "Recover": ("restore", "bisect"),
    "Tasks and handoff": ("run", "checkpoint", "hook", "handoff", "mcp"),
    "Maintain": ("verify", "purge", "uninstall"),
}
# What people who know other tools will try.
KNOWN_ELSEWHERE_AS = {
    "commit": "snapshot",
    "help": "--help",
    "history": "log",
    "push": "mirror sync",
    "revert": "restore",
    "rollback": "restore",
    "tag": "good",
    "undo": "restore --undo",
    "version": "--version",
}
_EPILOG = """\b
Begin with `knowngood init`. If an agent acts oddly: `knowngood status`.
Each command's --help has an example.
To complete in bash: eval "$(_KNOWNGOOD_COMPLETE=bash_source knowngood)"
For zsh, write zsh_source."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS_BY_JOB.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(
            importlib.import_module(f"knowngood.cli.commands.{cmd_name}"), cmd_name
        )
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0].lower(), [*names, *KNOWN_ELSEWHERE_AS], n=1)
            meant = near and f"Did you mean: knowngood {KNOWN_ELSEWHERE_AS.get(near[0], near[0])}"
            raise UsageError(
                f"there is no command {words.brief(args[0])}", meant or "See them: knowngood --help"
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in COMMANDS_BY_JOB.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(job):
                formatter.write_dl(
                    [(f"{name:10}", each.get_short_help_str(64)) for name, each in commands.items() if each]
                )


def _show_version(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked and not context.resilient_parsing:
        show_and_exit(context, "version", __version__, lead="knowngood ")


@click.group(cls=_Commands, epilog=_EPILOG, params=[FROM, *GLOBAL_OPTIONS, HELP])
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version.",
)
def knowngood() -> None:
    """A flight recorder for AI agents' runtime state."""


def run(arguments: list[str]) -> int:
    # Known before parsing, so that even a usage error is one JSON object.
    app = App(json="--json" in itertools.takewhile(lambda word: word != "--", arguments))
    prepare_streams(json=app.json)
    try:
        return int(knowngood.main(arguments, "knowngood", standalone_mode=False, obj=app) or Exit.DONE)
    except click.exceptions.NoArgsIsHelpError as error:
        if app.json:
            return _fail(app, "no command was given", f"See: {error.ctx.command_path} --help", Exit.USAGE)
        error.show()
        return Exit.USAGE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "knowngood"
        message = error.format_message().removesuffix(".")
        return _fail(app, message[:1].lower() + message[1:], f"See: {command} --help", Exit.USAGE)
    except (KnowngoodError, GitError) as error:
        return _fail(
            app, error.message, error.hint, Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
        )
    except click.Abort:
        return _fail(app, "interrupted", "The record is whole. Run the command again.", Exit.FAILED)
    except (OSError, sqlite3.OperationalError) as error:
        return _fail(
            app, str(error), "Check the store's disk space and permissions: knowngood doctor", Exit.FAILED
        )
    except Exception as error:
        if os.environ.get("KNOWNGOOD_DEBUG"):
            raise
        return _fail(
            app, describe_bug(error), "This is a bug in knowngood. The record is whole.", Exit.FAILED
        )


def _fail(app: App, message: str, hint: str, code: Exit) -> int:
    if app.json and not app.has_printed_json:
        write_out([jsontext.dumps({"error": message, "hint": hint}), "\n"])
    else:
        lines = f"error: {message}\nhint: {hint}".split("\n")
        sys.stderr.write("".join(words.visible(line) + "\n" for line in lines))
    return code
