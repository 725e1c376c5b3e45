"""knowngood handoff"""

import click

from knowngood.cli.app import App, Exit, command, print_notice
from knowngood.cli.views.terminal import line
from knowngood.queries.handoff.budget import DEFAULT_BUDGET
from knowngood.queries.handoff.live import read_handoff_facts
from knowngood.queries.handoff.page import write_page


@command("knowngood handoff --budget 500", reads=True)
@click.option(
    "--budget",
    metavar="TOKENS",
    type=click.IntRange(min=1),
    default=DEFAULT_BUDGET,
    help=f"Drop the least important lines to fit. Default: {DEFAULT_BUDGET}.",
)
def handoff(app: App, budget: int) -> Exit:
    """Print where things stand, for the next agent."""
    with app.reader() as reader:
        facts = read_handoff_facts(reader)
    page, good = write_page(facts, budget), facts.known_good
    head = {"snapshot": facts.last.snapshot, "known_good": good and good.snapshot}
    app.show(head | page.to_json(), lambda: map(line, page.text.splitlines()))
    if page.tokens > budget and not app.quiet:
        print_notice(f"The shortest handoff takes about {page.tokens} tokens, which is over the budget.")
    return Exit.DONE
