"""What a restore left, and what it refused."""

from collections.abc import Collection, Sequence

from knowngood.cli.views.terminal import Lines, line
from knowngood.model import words
from knowngood.model.records import Problem
from knowngood.model.values import masked
from knowngood.operations.restore.model import Kept

# Of one file's keys that stay for one reason. Every credential is named all the same.
_MOST_KEYS = 5


def kept_view(kept: Sequence[Kept]) -> Lines:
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


def problems_view(problems: Sequence[Problem], unread: Collection[str] = ()) -> Lines:
    for problem in problems:
        label = "Unread" if problem.path in unread else "Refused"
        yield line((label, "bold red"), f" {problem.path}: {masked(problem.error)}")
        yield line("  ", (problem.hint, "dim"))
