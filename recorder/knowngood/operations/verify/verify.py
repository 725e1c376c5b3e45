"""Runs every check over a store or a mirror. It takes no lock, and writes only temporary files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest

from knowngood.config.model import Config
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.operations.verify import structure
from knowngood.operations.verify.commits import CheckedCommit, CommitReader
from knowngood.operations.verify.drill import drill
from knowngood.operations.verify.model import Verification, VerifyFinding
from knowngood.operations.verify.secrets import Rules, SecretScan
from knowngood.operations.verify.structure import check_mirror, read_tags, tag_findings
from knowngood.queries.mirrors import MirrorAddress, fetch_branch
from knowngood.store import journal_keys, tree
from knowngood.store.store import reading
from knowngood_mirror.check import fsck
from knowngood_mirror.errors import GitError
from knowngood_mirror.fetch import require_whole
from knowngood_mirror.refs import HEADS, PRIVATE, RECEIPTS
from knowngood_mirror.repository import Repository
from knowngood_mirror.tags import Tag

_UNFINISHED_PURGE = Problem("store", "a purge has not finished", "Any run finishes it: knowngood snapshot")


def verify_store(config: Config, *, with_drill: bool = False) -> Verification:
    if loss := structure.lost_history(config.store):
        return Verification(["objects"], findings=[loss])
    with reading(config) as store:
        repository = store.repository
        audit = _Audit(repository, Rules.live(config, store.key))
        with audit.reading():
            # Read before the history, so that a run beside us can only make them lag.
            tagged, tags = store.journal.get(journal_keys.TAGS).get("head"), read_tags(repository, store.name)
            private = repository.head(PRIVATE) or ""
            audit.history(repository.public_of(private), private, repository.head(RECEIPTS))
            if repository.is_switching():
                audit.verdict.problems.append(_UNFINISHED_PURGE)
            else:
                audit.tags(tags, may_lag=tagged != private)
            audit.outcomes(check_mirror(store, mirror, audit.public) for mirror in config.mirrors)
            audit.verdict.checked.append("mirrors")
            if with_drill:
                audit.drill()
        return audit.verdict


def verify_mirror(text: str, *, with_drill: bool = False) -> Verification:
    try:
        return _verify_fetched(text, with_drill)
    except GitError as error:
        if not error.is_damage:
            raise
        hint = "On the machine that made it, move the mirror away and run: knowngood mirror sync"
        return Verification(["objects"], findings=[VerifyFinding("objects", error.message, hint)])


def _verify_fetched(text: str, with_drill: bool) -> Verification:
    with fetch_branch(MirrorAddress.parse(text), with_tags=True) as (repository, branch):
        require_whole(repository)
        tip = repository.head(HEADS + branch) or ""
        audit = _Audit(repository, Rules.recorded(repository, tip))
        with audit.reading():
            audit.history(tip, None, repository.head(f"{HEADS}{branch}-receipts"))
            for identity in audit.newest.get(tree.IDENTITY, ()):
                audit.tags(read_tags(repository, identity["name"]), may_lag=False)
            if with_drill:
                audit.drill()
        return audit.verdict


class _Audit:
    def __init__(self, repository: Repository, rules: Rules) -> None:
        self.verdict = Verification()
        # The record files of the last commit.
        self.newest: dict[str, list[Json]] = {}
        self._repository = repository
        self._secrets = SecretScan(repository, rules)
        self._reported: set[VerifyFinding] = set()
        # By snapshot: its public commit, and the one that holds most of it.
        self.public: dict[int, str] = {}
        self._fullest: dict[int, str] = {}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Checks git's objects. Damage that stops the other checks is a finding too."""
        self.outcomes(VerifyFinding("objects", error) for error in fsck(self._repository))
        self.verdict.checked.append("objects")
        try:
            yield
        except GitError as error:
            self.outcomes([VerifyFinding("objects", f"the other checks could not finish: {error.message}")])

    def outcomes(self, outcomes: Iterable[VerifyFinding | Problem | None]) -> None:
        """Collects findings and problems. One that lasts from snapshot to snapshot is reported once."""
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                self.verdict.problems.append(outcome)
            elif outcome and (kind := replace(outcome, snapshot=None)) not in self._reported:
                self._reported.add(kind)
                self.verdict.findings.append(self._secrets.without_secrets(outcome))

    def history(self, public_tip: str, private_tip: str | None, receipts_tip: str | None) -> None:
        reader, numbers = CommitReader(self._repository), [0]
        pairs = zip_longest(reader.chain("public", public_tip), reader.chain("private", private_tip))
        for public, private in pairs:
            if not public or (private_tip and not private):
                self.outcomes(
                    [VerifyFinding("sequence", "the private and public histories differ in length")]
                )
                break
            self._pair(public, private)
            if public.snapshot and public.snapshot != numbers[-1]:
                numbers.append(public.snapshot)
                self.public[public.snapshot] = public.original.commit.id
                self._fullest[public.snapshot] = (private or public).original.commit.id
            self.newest = public.records
        for report in reader.chain("receipts", receipts_tip):
            self._pair(report, None)
        self.outcomes(structure.sequence_findings(numbers[1:], self.newest.get(tree.PURGES, [])))
        self.outcomes(self._secrets.problems)
        self.verdict.snapshots = len(self.public)
        self.verdict.checked += ["records", "sequence", "privacy", "secrets"]

    def tags(self, tags: dict[str, Tag | None], *, may_lag: bool) -> None:
        self.outcomes(tag_findings(tags, self.newest.get(tree.MARKS, []), self.public, may_lag=may_lag))
        for name, tag in tags.items():
            self.outcomes(self._secrets.in_text(tag.message if tag else "", name, None))
        self.verdict.checked.append("tags")

    def drill(self) -> None:
        good = {mark["snapshot"] for mark in self.newest.get(tree.MARKS, ()) if not mark.get("revoked")}
        number = max(good & self._fullest.keys(), default=None)
        if number is None:
            self.outcomes([Problem("drill", "there is no known-good point", "Mark one: knowngood good")])
        elif any(finding.check == "records" for finding in self.verdict.findings):
            self.outcomes([Problem("drill", "it needs valid records", "Fix those first.")])
        else:
            state = tree.read_state(self._repository, self._fullest[number])
            self.verdict.drill, findings = drill(state, self._repository, number)
            self.outcomes(findings)
            self.verdict.checked.append("drill")

    def _pair(self, public: CheckedCommit, private: CheckedCommit | None) -> None:
        for commit in filter(None, (public, private)):
            self.outcomes(structure.record_findings(commit))
            self.outcomes(self._secrets.findings(commit))
        self.outcomes(structure.privacy_findings(public, private))
        if private:
            self.outcomes(structure.twin_findings(public, private))
