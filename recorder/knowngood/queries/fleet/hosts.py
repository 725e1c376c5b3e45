"""Where each host of a remote stands. A branch that can't be read is a problem of its own."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from knowngood.config.locations import fetched_copies
from knowngood.model import words
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Mark, Problem, riskiest_first
from knowngood.queries.fleet.variations import HostState, Variation, find_variations
from knowngood.queries.health.alerts import silence
from knowngood.queries.health.outcomes import flips_between
from knowngood.queries.mirrors import MirrorAddress, no_record, recorded_branches
from knowngood.queries.period import changes_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.groups import grouped
from knowngood.queries.revisions import resolve_start
from knowngood.store import tree
from knowngood.store.checked import CheckedRepository
from knowngood.store.mirror_history import MirrorHistory
from knowngood_filters.model import RISKS
from knowngood_mirror.errors import GitError
from knowngood_mirror.fetch import open_mirror
from knowngood_mirror.kept import Keeping
from knowngood_mirror.refs import HEADS
from knowngood_mirror.repository import Repository


@dataclass(frozen=True)
class Host:
    name: str
    branch: str
    snapshot: int
    last_report: str
    # Whether it has missed its daily report.
    silent: bool
    known_good: Mark | None
    # Since the known-good point or, with none, the first snapshot. Riskiest first.
    changes: list[Change]
    # Paths that it could not read.
    problems: list[Problem]

    def to_json(self) -> Json:
        return vars(self) | {
            "known_good": self.known_good and self.known_good.snapshot,
            "risk": self.changes[0].risk if self.changes else None,
            "changes": [change.to_json() for change in self.changes],
            "groups": [group.to_json() for group in grouped(self.changes)],
            "problems": [problem.to_json() for problem in self.problems],
        }


@dataclass(frozen=True)
class Fleet:
    # Those that need a look come first.
    hosts: list[Host]
    differences: list[Variation]
    # Each `path` is a branch.
    problems: list[Problem]

    def to_json(self) -> Json:
        return {name: [each.to_json() for each in records] for name, records in vars(self).items()}


def read_fleet(url: str, names: Sequence[str] = ()) -> Fleet:
    """Reads every host of a remote or, with `names`, those hosts or branches."""
    hosts, settings, problems = [], [], []
    with (
        open_mirror(url, with_tags=False, keeping=Keeping(fetched_copies())) as fetched,
        CheckedRepository(fetched) as repository,
    ):
        branches = recorded_branches(fetched)
        if not branches:
            raise no_record(MirrorAddress(url))
        for branch in [_branch_of(name, fetched, branches) for name in dict.fromkeys(names)] or branches:
            try:
                host, setting = _read_host(repository, branch)
            except (KnowngoodError, GitError) as error:
                problems.append(Problem(branch, error.message, error.hint))
                # It may be our copy that is damaged.
                fetched.is_kept &= not isinstance(error, GitError)
            except RecursionError:
                problems.append(
                    Problem(branch, "a value in it is nested too deeply", "Verify it on its host.")
                )
            else:
                hosts.append(host)
                settings.append(setting)
        differences, unread = find_variations(settings)
    return Fleet(sorted(hosts, key=_urgency), differences, [*problems, *unread, *_name_clashes(hosts)])


def _branch_of(name: str, repository: Repository, branches: list[str]) -> str:
    def host(branch: str) -> str | None:
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(repository.read(HEADS + branch, tree.IDENTITY) or b"")["name"])
        return None

    found = next((each for each in branches if each in (name, f"hosts/{name}")), None)
    if found := found or next((each for each in branches if host(each) == name), None):
        return found
    known = words.shorten(", ".join(host(each) or each for each in branches), 200)
    raise UsageError(f"the remote has no host {words.brief(name)}", f"It has: {known}")


def _read_host(repository: CheckedRepository, branch: str) -> tuple[Host, HostState]:
    identity = json.loads(repository.read(HEADS + branch, tree.IDENTITY) or b"")
    with closing(MirrorHistory(repository, branch)) as history:
        reader = Reader(history)
        good, since, last = reader.known_good, resolve_start(reader, "good"), Revision(reader.last.snapshot)
        changes = changes_between(reader, since, last)
        changes = riskiest_first([*changes, *flips_between(history, since.number, last.number)])
        host = Host(
            identity["name"],
            branch,
            last.number,
            history.last_success(),
            bool(silence(history.last_success())),
            good,
            changes,
            reader.history.problems(),
        )
        return host, HostState(branch, reader.state(last), reader.policies(last))


def _urgency(host: Host) -> tuple[int, bool, str]:
    return (-RISKS.index(host.changes[0].risk) if host.changes else 1, not host.silent, host.branch)


def _name_clashes(hosts: list[Host]) -> list[Problem]:
    names = Counter(host.name for host in hosts)
    hint = "Their known-good tags collide. Give one another `name` and a new store."
    return [
        Problem(host.branch, f"another branch also claims the name {host.name}", hint)
        for host in hosts
        if names[host.name] > 1
    ]
