"""The plan of a restore: each path is repaired, left for a reason, or refused. It writes nothing."""

import os
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial

from knowngood.capture.compare.pair import Findings
from knowngood.capture.compare.remembered import itemized_findings
from knowngood.capture.compare.states import compare_states
from knowngood.capture.hindsight import without_newly_hidden
from knowngood.capture.naming import named_as_in
from knowngood.capture.read import HEAD_BYTES
from knowngood.capture.recorded import is_held
from knowngood.formats.sqlite.connect import MAGIC
from knowngood.formats.sqlite.errors import is_damage
from knowngood.model.address import VERSION, is_system
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Change, Receipt, Snapshot
from knowngood.model.state import Entry, State, split_path
from knowngood.model.system.files import is_within, way_to
from knowngood.operations.restore.authorship import CHANGED_AGAIN, OwnChanges
from knowngood.operations.restore.case import Case
from knowngood.operations.restore.content import why_not, why_not_held
from knowngood.operations.restore.endpoints import Leaf, find_moves
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.jobs import is_run_clock
from knowngood.operations.restore.live import Live
from knowngood.operations.restore.model import Plan, Repair, Request
from knowngood.operations.restore.only_copies import last_secrets, set_aside
from knowngood.operations.restore.paths import PathPlanner, owner_of
from knowngood.operations.restore.protection import Protection
from knowngood.operations.restore.renaming import under_todays_home
from knowngood.operations.restore.scope import Scope
from knowngood.operations.restore.secrets import Secrets
from knowngood.operations.restore.steps import Put, Step, is_written_in_place
from knowngood.operations.restore.targets import Targets
from knowngood.operations.restore.unrecorded import NOT_LOOKED_AT, SYSTEM_FILE, UNSEEN, Unrecorded
from knowngood.queries.period import with_their_holders
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import with_accepted
from knowngood_filters.pointer import overlap
from knowngood_filters.reasons import is_unloaded

_RESTORED_ALREADY = "{} was restored already. For the item that has its index now, end the address in /=TEXT"


class Planner:
    def __init__(
        self, live: Live, snapshot: Snapshot, request: Request, scope: Scope, gone: Collection[str]
    ) -> None:
        """`gone` are the sources that were lost whole: they have no newer memory to spare."""
        self._live, self._reader = live, live.reader
        self._snapshot, self._revision = snapshot, target_of(live.reader, snapshot, request)
        self._request, self._scope, self._gone = request, scope, gone
        recorded = under_todays_home(live.state, self._reader.state(self._revision))
        self.recorded = named_as_in(live.state, recorded, live.key)
        self._now = _without_planted_folders(live.state, self.recorded)
        self._secrets = Secrets(live.secrets, request.blank_secrets)
        self._unrecorded = Unrecorded(live, snapshot, self.recorded)
        self.targets = Targets(live.config, self.recorded, self._secrets)
        moves = find_moves(self.recorded, self._now, self._differing)
        self._protection = Protection(
            live, self._revision, scope, self._unrecorded, is_picked=bool(request.target)
        )
        self._protection.pair(moves, self._goes_back, self._secrets)

    def plan(self) -> Plan:
        plan = self._draft()
        # Only a whole plan shows which secrets would be left in no file.
        if last := last_secrets(plan.repairs, self._live):
            self._protection.last_secrets = last
            plan = self._draft()
            set_aside(plan.repairs, self._live)
        return plan

    def _draft(self) -> Plan:
        number = self._snapshot.snapshot
        tags = (mark.tag for mark in self._reader.marks if mark.snapshot == number and not mark.revoked)
        plan = Plan(number, self._snapshot.time, tag=next(tags, None))
        plan.notes = [_RESTORED_ALREADY.format(address) for address in self._scope.done]
        self.targets.cleared.clear()
        written: set[object] = set()
        relinked: list[str] = []
        for path in sorted(
            {*self._paths, *(each.path for each in self._protection.pairing.also)}, key=self._order
        ):
            if any(is_within(path, link) for link in relinked):
                continue
            with refusing(path, plan.problems):
                repair = self._repair(path)
                # Two paths can lead to one file.
                repair.steps = [
                    step for step in repair.steps if _file(step) not in written or self._refills(step)
                ]
                written.update(map(_file, repair.steps))
                relinked += [path] if repair.relinks else []
                if repair.steps:
                    entry = self.recorded.entries.get(path)
                    repair.home = self.targets.home(split_path(path)[0])
                    repair.owner = owner_of(entry) if entry else None
                plan.repairs.append(repair)
                plan.problems += repair.problems
        return plan

    def _refills(self, step: Step) -> bool:
        return isinstance(step, Put) and step.node is not None and step.target in self.targets.cleared

    def _order(self, path: str) -> tuple[bool, list[str]]:
        """What was added comes first, since it may stand in the way of what comes back."""
        return path in self.recorded.entries, path.split("/")

    @cached_property
    def _differing(self) -> list[str]:
        old, new = self.recorded.entries, self._now.entries
        return [
            path
            for path in {*old, *new}
            if split_path(path)[0] in self.recorded.sources.keys() & self._now.sources.keys()
            and (old.get(path) != new.get(path) or self._live.problems_at(path))
        ]

    @cached_property
    def _paths(self) -> set[str]:
        addressed = set(filter(self._scope.keys, self._differing)) - self._request.without
        return {path for path in addressed if not self._request.spans or path in self._own_changes}

    @cached_property
    def _findings(self) -> dict[str, Findings]:
        """One path at a time, so that a rename is a removal and an addition."""
        never_skip: dict[str, set[str]] = {}
        touched = self._reader.touched(self._revision, self._reader.live)
        for path, key in touched:
            if not is_run_clock(key):
                never_skip.setdefault(path, set()).add(key)
        now = replace(self._now, sources=self.recorded.sources)
        comparisons = self._reader.comparisons
        compare = (
            partial(itemized_findings, comparisons, with_their_holders(touched)) if comparisons else None
        )
        found = {
            path: compare_states(
                self.recorded,
                now,
                [path],
                self._live.look.policies,
                never_skip,
                itemized=True,
                compare=compare,
            )
            for path in {*self._paths, *(each.path for each in self._protection.pairing.also)}
        }
        redactors = self._live.look.redactors
        return {
            path: Findings(
                without_newly_hidden((each for each in changes if each.path == path), redactors), receipts
            )
            for path, (changes, receipts) in found.items()
        }

    @cached_property
    def _own_changes(self) -> dict[str, list[Change]]:
        """By path, all that changed within the request's spans."""
        own: dict[str, list[Change]] = {}
        for span in self._request.spans:
            old, new = map(self._reader.history.state, span)
            for path in {path for path, _ in self._reader.touched(*map(Revision, span))}:
                changes, _ = compare_states(old, new, [path], self._live.look.policies, itemized=True)
                own.setdefault(path, []).extend(change for change in changes if change.path == path)
        return own

    def _without_others(self, findings: Findings, repair: Repair) -> tuple[Findings, list[Change]]:
        """The findings that the request's spans made, and the rest."""
        own = OwnChanges(self._own_changes[repair.path])
        shares = [own.share(change) for change in findings.changes]
        for share in shares:
            if share.conflicts and share.others:
                repair.refuse(share.others.key, CHANGED_AGAIN, "See both changes: knowngood log")
        mine = Findings([share.own for share in shares if share.own], findings.receipts)
        return mine, [share.others for share in shares if share.others]

    @cached_property
    def _receipts(self) -> dict[str, list[Receipt]]:
        by_path: dict[str, list[Receipt]] = {}
        for receipt in self._reader.receipts(self._revision, self._reader.live):
            by_path.setdefault(receipt.path, []).append(receipt)
        return by_path

    def _repair(self, path: str) -> Repair:
        was, now = self.recorded.entries.get(path), self._now.entries.get(path)
        findings = self._findings[path]
        repair = Repair(path, basis=findings.changes)
        others: list[Change] = []
        if self._request.spans:
            findings, others = self._without_others(findings, repair)
        is_damaged = self._is_damaged(path, was, now)
        if was and not is_held(was) and any(map(is_damage, self._live.problems_at(path))):
            repair.keep("", why_not_held(was))
        elif not (is_damaged or findings.changes or self._is_missed(path)) and not (
            self._request.exact and findings.receipts
        ):
            repair.noise = sum(
                receipt.rule not in ("summary", "unclassified") for receipt in findings.receipts
            )
        elif why := self._untouchable(path, was, now):
            repair.keep("", why)
        else:
            case = Case(
                path=path,
                recorded=self.recorded,
                live=self._now,
                findings=findings,
                receipts=self._receipts.get(path, []),
                keys=self._scope.keys(path)
                + [each.key for each in self._protection.pairing.also if each.path == path],
                with_memory=self._with_memory(path, was or now),
                exact=self._request.exact,
                secrets=replace(self._secrets, leaving=self._protection.pairing.leaving.get(path, ())),
                repair=repair,
                others=others,
                must_stay=partial(self._protection.why_stays, with_memory=self._with_memory(path, None)),
            )
            planner = PathPlanner(case, self._live, self.targets, is_damaged=is_damaged)
            if was:
                planner.recorded(was, now)
            elif now:
                planner.added(now)
        return repair

    def _goes_back(self, leaf: Leaf) -> bool:
        return leaf.path in self._paths and any(overlap(key, leaf.key) for key in self._scope.keys(leaf.path))

    def _is_missed(self, path: str) -> bool:
        """Whether it is gone, and the agent will want it although the record holds nothing of it."""
        was = self.recorded.entries.get(path)
        if was is None or path in self._now.entries or is_held(was):
            return False
        is_asset = was.policy.is_unclaimed or (was.policy.figures_only and was.shape == "binary")
        return was.policy.stays_local or (is_asset and not self._returning.isdisjoint(way_to(path)))

    @cached_property
    def _returning(self) -> set[str]:
        """The folders, below a source's own, that are gone and have a file that comes back."""
        standing = {folder for path in self._now.entries for folder in way_to(path)}
        held = (path for path in self._paths if path in self.recorded.entries)
        folders = {os.path.dirname(path) for path in held if is_held(self.recorded.entries[path])}
        return folders - standing - self.recorded.sources.keys()

    def _is_damaged(self, path: str, was: Entry | None, now: Entry | None) -> bool:
        """Whether it is a corrupt database that can be made again. All else that is unread is refused."""
        problems = self._live.problems_at(path)
        if not problems or not any(is_held(each) for each in (was, now) if each):
            return False
        if was and is_held(was) and all(map(is_damage, problems)):
            return True
        raise KnowngoodError(
            problems[0].error, "What cannot be read is not restored. Fix it, or move it away."
        )

    def _untouchable(self, path: str, was: Entry | None, now: Entry | None) -> str | None:
        source, name = split_path(path)
        if is_system(name) or any(each and each.read_as == VERSION for each in (was, now)):
            return SYSTEM_FILE
        if was is None or is_unloaded(was):
            return NOT_LOOKED_AT if was or self._unrecorded.was_passed_over(path) else None
        if was.loaded_by and self._is_unseen(path):
            return UNSEEN
        if not is_held(was) or (now and (now.kind == "database" or now.link != was.link)):
            return None
        policies = self._live.look.policies[source]
        by_user = policies.by_user(name)
        if by_user and by_user.policy.is_ignored if was.loaded_by else policies.passes_over(name):
            return why_not("ignore")
        if now is None or now.policy.holds_content:
            return None
        # Damage can change a file's policy. The rules are asked about the content that would come back.
        data = MAGIC if was.kind == "database" else self.recorded.read(path) or b""
        is_binary = now.policy.hashes_only or now.shape == "binary"
        is_spoilt = is_binary or was.kind == "database" or self._is_empty(path)
        would_keep = (was.loaded_by and not by_user) or policies.for_file(
            name, len(data), data[:HEAD_BYTES]
        ).policy.holds_content
        return None if is_spoilt and would_keep else why_not(now.policy)

    def _is_unseen(self, path: str) -> bool:
        """Whether something stands there that the scan had no reason to look at."""
        return path not in self._live.look.files and os.path.lexists(self.targets.place(path))

    def _is_empty(self, path: str) -> bool:
        found = self._live.look.files.get(path)
        return found is not None and found.status.st_size == 0

    def _with_memory(self, path: str, entry: Entry | None) -> bool:
        """Memory is addressed by its file or table, or by a folder in which nothing else differs."""
        if self._request.memory or (split_path(path)[0] in self._gone and path not in self._now.entries):
            return True
        for address in self._scope.addresses:
            if address.path == path and (address.key or (entry and entry.kind != "database")):
                return True
            if is_within(path, address.path) and address.path in self._memory_addresses:
                return True
        return False

    @cached_property
    def _memory_addresses(self) -> set[str]:
        mixed = [
            path
            for path, (changes, _) in self._findings.items()
            if any(each.category != "memory" for each in changes)
        ]
        return {
            address.path
            for address in self._scope.addresses
            if "/" in address.path and not any(is_within(path, address.path) for path in mixed)
        }


def target_of(reader: Reader, snapshot: Snapshot, request: Request) -> Revision:
    """What a person has accepted since a known-good point is part of it."""
    recorded = Revision(snapshot.snapshot)
    return request.target or (with_accepted(reader, recorded) if request.rev == "good" else recorded)


def _file(step: Step) -> object:
    """What a step writes. Hard links are one file, where they are kept."""
    if isinstance(step, Put) and is_written_in_place(step):
        status = step.target.stat()
        return status.st_dev, status.st_ino
    return step.target


def _without_planted_folders(live: State, recorded: State) -> State:
    """What is seen through a link that the snapshot did not record is no part of the source."""
    planted = tuple(
        path + os.sep
        for path, entry in live.entries.items()
        if entry.kind == "link" and entry.link != (path in recorded.entries and recorded.entries[path].link)
    )
    return replace(
        live, entries={path: entry for path, entry in live.entries.items() if not path.startswith(planted)}
    )
