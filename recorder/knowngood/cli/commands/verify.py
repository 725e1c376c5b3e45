"""knowngood verify"""

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.views.terminal import Lines, line
from knowngood.model import words
from knowngood.operations.verify.model import Verification, VerifyFinding
from knowngood.operations.verify.verify import verify_mirror, verify_store


@command("knowngood verify --drill", reads=True)
@click.option("--drill", is_flag=True, help="Also restore the last known-good point to a temporary folder.")
def verify(app: App, drill: bool) -> Exit:
    """Check the history, its tags and mirrors, and look for secrets.

    It changes nothing. It exits 4 if it finds something wrong, and 3 if something could not be checked.
    """
    if app.from_mirror:
        verdict = verify_mirror(app.from_mirror, with_drill=drill)
    else:
        verdict = verify_store(app.config, with_drill=drill)
    app.show(verdict.to_json(), lambda: verdict_view(verdict))
    return Exit.FOUND if verdict.findings else Exit.INCOMPLETE if verdict.problems else Exit.DONE


def verdict_view(verdict: Verification) -> Lines:
    yield line(f"Checked {words.plural(verdict.snapshots, 'snapshot')}: {', '.join(verdict.checked)}.")
    if drill := verdict.drill:
        yield line(
            f"Drill: {words.plural(drill.restored, 'file')} of snapshot {drill.snapshot} came back whole.",
            f" It holds no content of {drill.not_held:,} more." if drill.not_held else "",
        )
    for hint in dict.fromkeys(finding.hint for finding in verdict.findings):
        for finding in verdict.findings:
            if finding.hint == hint:
                yield line((f"{finding.check:9}", "red"), _place(finding), finding.why)
        yield line((f"{'':9}{hint}", "dim"))
    for problem in verdict.problems:
        yield line(("not done ", "yellow"), f"{problem.path}: {problem.error}. {problem.hint}")
    count = len(verdict.findings)
    yield line((f"{words.plural(count, 'finding')}.", "bold red") if count else ("No findings.", "green"))


def _place(finding: VerifyFinding) -> str:
    parts = list(filter(None, (finding.snapshot and f"snapshot {finding.snapshot}", finding.path)))
    return f"{', '.join(map(str, parts))}: " if parts else ""
