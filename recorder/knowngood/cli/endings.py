"""How a command ends: the problems that it prints, and its exit code."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from knowngood.cli.app import App, Exit, print_notice
from knowngood.model.records import Problem

if TYPE_CHECKING:
    from knowngood.operations.snapshot.result import SnapshotResult
    from knowngood.queries.reader import Reader, Revision


def finish(problems: Iterable[Problem]) -> Exit:
    code = Exit.DONE
    for problem in problems:
        print_notice(f"{problem.path}: {problem.error}. {problem.hint}")
        code = Exit.INCOMPLETE
    return code


def finish_reading(reader: "Reader", *revisions: "Revision") -> Exit:
    """Prints the live paths that could not be read, and so stand as they were last recorded."""
    is_live = any(revision.live for revision in revisions)
    return finish(reader.problems if is_live and reader.machine else [])


def finish_run(app: App, result: "SnapshotResult") -> Exit:
    for line in result.notices if app.quiet else dict.fromkeys([*result.troubles.values(), *result.notices]):
        print_notice(line)
    return Exit.DONE if result.complete else Exit.INCOMPLETE
