"""knowngood bisect"""

import click

from knowngood.cli.app import App, Exit, command, print_notice
from knowngood.cli.options import WRAPPING, cmd_argument, complete_rev, time_limit
from knowngood.cli.views.changes import change_table
from knowngood.cli.views.phrases import ago, command_line
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.operations import bisect as search
from knowngood.operations.bisect import Bisection

_MOST_CHANGES = 12


@command(
    "knowngood bisect -- sh -c 'grep -q manual \"$KNOWNGOOD_STATE/hermes/config.yaml\"'",
    reads=True,
    context_settings=WRAPPING,
)
@cmd_argument
@click.option(
    "--good", metavar="REV", shell_complete=complete_rev, help="The oldest state to try. Default: good."
)
@click.option(
    "--bad", metavar="REV", shell_complete=complete_rev, help="The newest state to try. Default: live."
)
@click.option("--timeout", metavar="AGE", help="Count a run that takes longer as a failure.")
def bisect(app: App, cmd: tuple[str, ...], good: str | None, bad: str | None, timeout: str | None) -> Exit:
    """Find the first snapshot on which a command fails.

    Each state is laid out under $KNOWNGOOD_STATE/SOURCE/, with its secrets empty. Exit code 0 passes it,
    125 skips it, and any other fails it. The live state is never touched.
    """

    def print_trial(trial: search.Trial) -> None:
        if not (app.quiet or app.json):
            print_notice(f"{trial.revision}: {trial.verdict}")

    with app.reader() as reader:
        result = search.bisect(search.Judge(reader, cmd, time_limit(timeout), print_trial), good, bad)
    app.show(result.to_json(), lambda: bisection_view(result))
    for problem in result.problems:
        print_notice(f"{problem.path} was not laid out: {problem.error}")
    return Exit.INCOMPLETE if result.problems else Exit.DONE


def bisection_view(result: Bisection) -> Lines:
    if snapshot := result.snapshot:
        heading = f"The first bad state is snapshot {snapshot.snapshot}"
        yield line((heading, "bold"), f", {ago(snapshot.time)} ({snapshot.trigger})")
    else:
        yield line(("The first bad state is the live one", "bold"), ", which is not recorded yet")
    if result.undecided:
        numbers = ", ".join(str(each.number) for each in result.undecided)
        yield line((f"It may also be one that was skipped: {numbers}", "yellow"))
    yield from change_table(result.changes[:_MOST_CHANGES], screen_width(), indent="  ")
    if more := result.changes[_MOST_CHANGES:]:
        yield line(f"  and {words.plural(len(more), 'more change')}")
    paths = list(dict.fromkeys(change.path for change in result.changes))
    only = paths if len(paths) == 1 else []
    yield line("Go back: ", command_line("restore", str(result.last_good.number), *only))
