"""Every command, as click holds it."""

import click

from knowngood.cli.main import knowngood

TOP = click.Context(knowngood, info_name="knowngood")


def subcommands(command):
    names = command.list_commands(TOP) if isinstance(command, click.Group) else []
    return {name: command.get_command(TOP, name) for name in names}


def _walk(command, words):
    for name, subcommand in subcommands(command).items():
        yield " ".join([*words, name]), subcommand
        yield from _walk(subcommand, [*words, name])


# By the words that call them, such as `mirror sync`.
COMMANDS = dict(_walk(knowngood, []))
LEAVES = {name: command for name, command in COMMANDS.items() if not subcommands(command)}


def flags(command):
    return {flag: each for each in command.params if isinstance(each, click.Option) for flag in each.opts}
