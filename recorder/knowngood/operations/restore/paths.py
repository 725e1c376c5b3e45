"""The steps for one path, by what the snapshot has there and what stands there now."""

import os
import stat
from dataclasses import replace
from pathlib import Path

from knowngood.capture.recorded import is_held, placeholders_in, with_text
from knowngood.formats.sqlite.connect import is_database
from knowngood.formats.sqlite.create import in_wal_mode
from knowngood.formats.sqlite.write import with_rows_applied
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import ContentChange, reversed_change
from knowngood.model.state import Entry, State, format_of, tables_of
from knowngood.model.system.stamps import Stamp
from knowngood.operations.restore.authorship import CHANGED_AGAIN
from knowngood.operations.restore.case import MEMORY, Case
from knowngood.operations.restore.content import database, held_tables, original, why_not_held
from knowngood.operations.restore.jobs import LastSeen
from knowngood.operations.restore.live import Live
from knowngood.operations.restore.remains import read_remains
from knowngood.operations.restore.secrets import Filling
from knowngood.operations.restore.steps import (
    SIDE_FILES,
    FileContent,
    Owner,
    Put,
    SetAccess,
    has_side_files,
    read_node,
    require_not_in_use,
    stamp_here,
)
from knowngood.operations.restore.tables import edit_rows, pinned_to_rowids, with_settled_rows
from knowngood.operations.restore.targets import Targets
from knowngood.operations.restore.texts import merged_text, whole_text

_REMADE = "the damaged database is made again; restart the agent"


class PathPlanner:
    """Fills in the case's repair, or raises to refuse it."""

    def __init__(self, case: Case, live: Live, targets: Targets, *, is_damaged: bool) -> None:
        self._case, self._path, self._repair = case, case.path, case.repair
        self._live = live
        self._targets = targets
        self._is_damaged = is_damaged

    def added(self, now: Entry) -> None:
        """Plans for a path that was added since the snapshot.

        Only what the snapshot taken just before holds is removed.
        """
        place = self._targets.place(self._path)
        is_whole = self._case.is_whole
        if now.kind == "database" and now.link is None and not (is_whole and self._can_lose(now, place)):
            self._edit_rows(place)
        elif now.link is None and not is_held(now):
            self._keep_all(why_not_held(now))
        elif not is_whole:
            raise KnowngoodError(
                "the file is newer than the snapshot", "Address the file, to remove it whole."
            )
        elif not self._is_spared_memory() and (now.link or not self._must_stay()):
            require_not_in_use(place)
            self._revert_all()
            self._repair.secrets_dropped = set() if now.link else placeholders_in(self._case.live, self._path)
            self._repair.steps.append(Put(place, None, self._stamp(place)))
            self._targets.cleared.add(place)

    def recorded(self, was: Entry, now: Entry | None) -> None:
        if not is_held(was) and was.kind != "link":
            self._not_held(was, now)
        elif was.link != (now and now.link) and self._case.is_whole:
            self._mend_link(was, now)
        elif was.kind != "link":
            if now and now.link not in (None, was.link):
                raise KnowngoodError(
                    "it is now a link that the snapshot did not record", "Restore the whole file."
                )
            linked = now and now.link is not None
            self._content(
                was, now, (self._targets.destination if linked else self._targets.place)(self._path)
            )

    def _not_held(self, was: Entry, now: Entry | None) -> None:
        why = why_not_held(was)
        if now is None and was.policy.hashes_only and not self._case.secrets.may_blank:
            raise KnowngoodError(f"it is gone, and {why}", "Make it again by hand, or sign in again.")
        if now is None and not was.policy.hashes_only:
            raise KnowngoodError(f"it is gone, and not recoverable: {why}", "Copy it from a backup.")
        self._keep_all(why if now else f"it is gone, and {why}")

    def _mend_link(self, was: Entry, now: Entry | None) -> None:
        if now is None and self._is_spared_memory():
            return
        place = self._targets.place(self._path)
        if was.link is None:
            # The link is replaced, and what it leads to is neither written nor believed.
            self._replace(was, place, trust_live=False)
            return
        if now and now.link is None and not is_held(now):
            self._keep_all(f"what took the link's place cannot be removed: {why_not_held(now)}")
            return
        if now and now.link is None and is_held(was):
            self._write_through(was, now)
        else:
            self._repair.changes += [
                reversed_change(each) for each in self._repair.basis if each.aspect == "link" or not now
            ]
            self._repair.relinks = True
        link = FileContent(os.fsencode(self._targets.link_text(was.link)), is_link=True)
        self._repair.steps.append(Put(place, link, self._stamp(place)))

    def _write_through(self, was: Entry, now: Entry) -> None:
        """An atomic save put a file in the link's place. Its noise and secrets move to the link's target."""
        if "database" in (was.kind, now.kind):
            raise KnowngoodError(
                "a database took the link's place", "Stop the agent, move it away, and run this again."
            )
        destination = self._targets.destination(self._path)
        if self._is_comparable(was, now):
            text = merged_text(self._case)
            self._revert_aspects("link", "mode", "owner")
            self._put(self._case.live if text is None else self._with_text(text), was, destination)
        else:
            self._replace(was, destination)

    def _content(self, was: Entry, now: Entry | None, target: Path) -> None:
        if self._is_damaged:
            self._remake(was, now, target)
            return
        if now and was.kind == now.kind == "database":
            self._edit_rows(target)
        elif now and self._is_comparable(was, now):
            if (text := merged_text(self._case)) is not None:
                keeps_access = any(each.aspect in ("mode", "owner") for each in self._case.others)
                self._put(
                    self._with_text(text), was if self._case.is_whole and not keeps_access else now, target
                )
        elif now and was.parts == now.parts:
            pass
        elif self._case.others:
            raise KnowngoodError(CHANGED_AGAIN, "See both changes: knowngood log")
        elif not self._case.is_whole:
            what = "gone" if now is None else "broken, here or in the snapshot, or has no keys"
            raise KnowngoodError(f"one key cannot be put back: the file is {what}", "Restore the whole file.")
        elif now and now.kind == "database" and not self._can_lose(now, target):
            self._keep_all("a database took its place, and is in use or holds more than the record does")
            return
        elif not self._is_spared_memory() and not (now and not now.damaged and self._must_stay()):
            self._replace(was, target)
            return
        is_rewritten = any(isinstance(step, Put) for step in self._repair.steps)
        if now and self._case.is_whole and self._revert_aspects("mode", "owner") and not is_rewritten:
            self._repair.steps.append(SetAccess(target, _mode(was), owner_of(was)))

    def _replace(self, was: Entry, target: Path, *, trust_live: bool = True) -> None:
        case = self._case if trust_live else replace(self._case, live=State())
        state = case.recorded
        if was.kind == "database" and not was.policy.holds_raw_bytes:
            filling = Filling(case.secrets)
            state = with_settled_rows(state, case.live, self._path, case.last_seen(None), filling)
            filling.settle(self._repair)
        elif not was.policy.holds_raw_bytes:
            state = self._with_text(whole_text(case))
        self._revert_all()
        self._put(state, was, target)

    def _remake(self, was: Entry, now: Entry | None, target: Path) -> None:
        """A damaged database is made as it was last read. Its rows then go back as in a sound one."""
        case = self._case
        if not case.is_whole:
            raise KnowngoodError("the database is damaged", "Restore the whole file, which makes it again.")
        remade = ContentChange(
            self._path, case.recorded.file(self._path), "", "changed", None, None, "health", "high", _REMADE
        )
        self._repair.changes.append(remade)
        if not (now and was.kind == now.kind == "database"):
            self._replace(was, target)
            return
        filling = Filling(case.secrets)
        with_settled_rows(case.live, State(), self._path, LastSeen([], None, self._repair), filling)
        filling.settle(self._repair)
        remains = read_remains(target, but=held_tables(now))
        data, lacks = database(case.live, self._path, case.secrets, remains)
        rows = edit_rows(case, target)
        data, notes = with_rows_applied(data, rows.edits, rows.create)
        self._revert_aspects("mode", "owner")
        self._put_bytes(data, [*lacks, *notes], was, target)

    def _put(self, state: State, access: Entry, target: Path) -> None:
        data, notes = original(state, self._live.reader.history.repository, self._path, self._case.secrets)
        live, entry = self._case.live.entries.get(self._path), state.entries[self._path]
        self._repair.secrets_written = written = placeholders_in(state, self._path)
        if live and live.link in (None, entry.link):
            # A snapshot from before a secret was known has it in clear.
            known, gone = self._case.secrets.known, placeholders_in(self._case.live, self._path) - written
            self._repair.secrets_dropped = {
                each for each in gone if each not in known or os.fsencode(known[each]) not in data
            }
        self._put_bytes(data, notes, access, target)

    def _put_bytes(self, data: bytes, notes: list[str], access: Entry, target: Path) -> None:
        for note in notes:
            self._repair.keep("", note)
        if is_database(data):
            self._clear_side_files(target)
            if access.kind == "database" and access.wal:
                data = in_wal_mode(data)
        node, stamp = FileContent(data, _mode(access), owner_of(access)), self._stamp(target)
        there = read_node(target) if stamp and self._repair.problems else None
        if there and (there.data, there.mode) == (node.data, node.mode):
            # All that can come back is back already.
            self._repair.changes.clear()
        else:
            self._repair.steps.append(Put(target, node, stamp, self._keeps_hard_links(access)))

    def _keeps_hard_links(self, access: Entry) -> bool:
        """Not if its other names were files of their own, or may have been: they would be overwritten."""
        files, recorded = self._live.look.files, self._case.recorded.entries
        found, was = files.get(self._path), recorded.get(self._path, access)
        if found is None or found.status.st_nlink < 2:
            return True
        names = {
            path: each.real for path, each in files.items() if each.status.identity == found.status.identity
        }
        agree = all(recorded[path].parts == was.parts for path in names if path in recorded)
        return agree and (was.hard_linked or len(set(names.values())) == found.status.st_nlink)

    def _clear_side_files(self, target: Path) -> None:
        """SQLite would play an old log or journal into the new file."""
        if not self._targets.is_cleared(target):
            require_not_in_use(target, is_damaged=self._is_damaged)
        sides = (Path(f"{target}{suffix}") for suffix in SIDE_FILES)
        self._repair.steps += [Put(side, None, stamp) for side in sides if (stamp := self._stamp(side))]

    def _edit_rows(self, target: Path) -> None:
        step = pinned_to_rowids(self._case, edit_rows(self._case, target))
        if step.edits or step.create:
            self._repair.steps.append(step)

    def _with_text(self, text: str) -> State:
        """A whole file has its recorded encoding. One key leaves the live one as it is."""
        return with_text(self._case.recorded if self._case.is_whole else self._case.live, self._path, text)

    def _stamp(self, target: Path) -> Stamp:
        """As the scan saw it, which was before its content was read."""
        if self._targets.is_cleared(target):
            return ()
        found = self._live.look.files.get(self._path)
        # Of a link that leads nowhere, the scan has the link's own status.
        if found and found.real == str(target) and not stat.S_ISLNK(found.status.st_mode):
            return found.status.stamp
        return stamp_here(target)

    def _is_comparable(self, was: Entry, now: Entry) -> bool:
        are_texts = all(each.kind == "file" and each.policy.holds_text for each in (was, now))
        return are_texts and format_of(was) == format_of(now) and not (was.damaged or now.damaged)

    def _can_lose(self, database: Entry, place: Path) -> bool:
        """Whether the record holds all of it, and nothing has it open."""
        is_all_held = all(table.policy.holds_content for table in tables_of(database).values())
        has_memory = any(change.category == "memory" for change in self._repair.basis)
        return (
            is_held(database)
            and is_all_held
            and not has_side_files(place)
            and (self._case.with_memory or not has_memory)
        )

    def _is_spared_memory(self) -> bool:
        content = [change for change in self._repair.basis if change.aspect == "content"]
        if self._case.with_memory or not content or any(change.category != "memory" for change in content):
            return False
        self._repair.keep("", MEMORY)
        return True

    def _must_stay(self) -> bool:
        for change in self._case.findings.changes:
            if reason := self._case.must_stay(change):
                reason.note(change, self._repair)
                return True
        return False

    def _keep_all(self, why: str) -> None:
        for change in self._repair.basis:
            self._repair.keep(change.key, why)

    def _revert_all(self) -> None:
        self._revert_aspects("content", "link", "mode", "owner", "policy")

    def _revert_aspects(self, *aspects: str) -> bool:
        found = [reversed_change(each) for each in self._case.findings.changes if each.aspect in aspects]
        self._repair.changes += found
        return bool(found)


def owner_of(entry: Entry) -> Owner | None:
    user, _, group = (entry.owner or "").partition(":")
    return (int(user), int(group)) if group else None


def _mode(entry: Entry) -> int:
    return int(entry.mode or "600", 8)
