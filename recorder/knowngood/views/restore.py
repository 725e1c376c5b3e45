"""A restore's plan, and what came of it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from knowngood import words
from knowngood.files import with_tilde
from knowngood.records import Problem
from knowngood.restoring.model import Kept, Plan
from knowngood.values import masked
from knowngood.views.changes import change_table
from knowngood.views.terminal import Lines, line, screen_width
from knowngood.views.times import ago

# Of one file's keys that stay for one reason. Every credential is named all the same.
_MOST_KEYS = 5


def plan_view(plan: Plan) -> Lines:
    if plan.is_undo:
        yield line((f"Undo the restore of snapshot {plan.snapshot}", "bold"), f", made {ago(plan.time)}")
    else:
        tag = f", {plan.tag}" if plan.tag else ""
        yield line((f"Restore snapshot {plan.snapshot}", "bold"), f"{tag}, taken {ago(plan.time)}")
    yield from change_table(plan.changes, screen_width(), indent="  ")
    if not plan.has_work:
        yield line("  There is nothing to put back.")
    if noise := sum(repair.noise for repair in plan.repairs):
        yield line(
            f"Noise and activity stay as they are: {words.plural(noise, 'value')}. --exact rewinds them."
        )
    yield from _kept(plan.kept)
    yield from _problems(plan.problems, plan.unread)
    yield from map(line, plan.notes)


def outcome_view(result: Plan, agreed: Plan | None) -> Lines:
    """What an agreed plan has said already is not said again."""
    if agreed is None:
        yield from plan_view(result)
    else:
        said = set(agreed.kept)
        yield from _kept([kept for kept in result.kept if kept not in said])
        yield from _problems([each for each in result.problems if each not in agreed.problems], result.unread)
        yield from (line(note) for note in result.notes if note not in agreed.notes)
    for mirror in result.mirrors:
        if mirror.in_trouble:
            yield line((f"Mirror {mirror.name} is {mirror.state}", "red"), f": {mirror.why}. {mirror.hint}")
    if result.has_work:
        done = f"{'Undone' if result.is_undo else 'Restored'}: {words.plural(len(result.changes), 'change')}"
        recorded = f", recorded as snapshot {result.after}." if result.after != result.before else "."
        yield line((done, "bold green"), recorded)
        if not result.is_undo:
            yield line("Take it back within a week: knowngood restore --undo")


def export_view(result: Plan, folder: Path) -> Lines:
    count = words.plural(len(result.changes), "file")
    yield line((f"Snapshot {result.snapshot}", "bold"), f": {count} written to {with_tilde(folder)}")
    yield from map(line, result.notes)
    yield from _kept(result.kept)
    yield from _problems(result.problems)


def _kept(kept: Sequence[Kept]) -> Lines:
    reasons: dict[str, dict[str, list[Kept]]] = {}
    for each in kept:
        reasons.setdefault(each.why, {}).setdefault(each.path, []).append(each)
    for why, by_path in reasons.items():
        yield line(("Not restored", "yellow"), f": {masked(why)}")
        for path, own in by_path.items():
            addresses = [each.address for each in own]
            is_cut = len(own) > _MOST_KEYS and not any(each.is_secret for each in own)
            shown = [f"{path} ({words.plural(len(addresses), 'key')})"] if is_cut else addresses
            yield from (line("  ", masked(address)) for address in shown)


def _problems(problems: Sequence[Problem], unread: Collection[str] = ()) -> Lines:
    for problem in problems:
        label = "Unread" if problem.path in unread else "Refused"
        yield line((label, "bold red"), f" {problem.path}: {masked(problem.error)}")
        yield line("  ", (problem.hint, "dim"))
