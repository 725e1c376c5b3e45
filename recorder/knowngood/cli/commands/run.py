"""knowngood run"""

import shlex
from collections.abc import Sequence

import click

from knowngood.capture.tasks.compact import program
from knowngood.cli.app import App, Exit, command, print_notice
from knowngood.cli.options import RISK, WRAPPING, cmd_argument, time_limit, timeout_option
from knowngood.model.errors import UsageError, explain
from knowngood.model.system.process import Ending
from knowngood.model.words import masked
from knowngood.operations.gate import check_gate
from knowngood.operations.tasks import manual
from knowngood_filters.model import Risk


@command('knowngood run --task "nightly digest" --timeout 10m -- ./digest.sh', context_settings=WRAPPING)
@click.option("--task", metavar="TEXT", help="What CMD is for. Default: its program's name.")
@timeout_option
@click.option(
    "--require-good", is_flag=True, help="Exit 4, and do not start CMD, while a high change is open."
)
@click.option("--risk", type=RISK, help="The least risk that stops it. Default: high.")
@click.option(
    "--source", "sources", metavar="NAME", multiple=True, help="Only changes in this source stop it."
)
@cmd_argument
def run(
    app: App,
    task: str | None,
    timeout: str | None,
    require_good: bool,
    risk: Risk | None,
    sources: tuple[str, ...],
    cmd: Sequence[str],
) -> int:
    """Run an agent or a job, and record it as a task.

    Input, output, terminal, signals and exit code are CMD's own; a time-out gives 124.
    If recording fails, CMD still runs, unless --require-good is given.
    """
    if (risk or sources) and not require_good:
        raise UsageError("--risk and --source are for the gate", "Add --require-good.")
    job = task or program(shlex.join(cmd))
    if require_good and (refusal := check_gate(app.config, job, risk or "high", sources)):
        why = masked(refusal.why).rstrip(".")
        print_notice(f"knowngood: {job} was not started: {why}. Settle it: knowngood review")
        return Exit.FOUND
    ending = manual.run(lambda: app.config, cmd, text=task, timeout=time_limit(timeout), on_error=_warn)
    return exit_code(ending, cmd)


def exit_code(ending: Ending, cmd: Sequence[str]) -> int:
    """The command's exit code. It prints a notice first if the command could not run or timed out."""
    if ending.status == "could_not_run":
        print_notice(f"knowngood: {program(shlex.join(cmd))} could not run: {ending.tail}")
    elif ending.status == "timed_out":
        print_notice("knowngood: the command timed out")
    return ending.exit_code


def _warn(error: Exception) -> None:
    message, hint = explain(error)
    print_notice(f"knowngood: the task is not recorded in full: {message}. {hint}")
