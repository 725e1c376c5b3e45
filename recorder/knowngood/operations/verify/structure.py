"""Checks the shape of the record: its files, manifest, numbering, privacy, tags and mirrors."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from knowngood.config.model import Mirror
from knowngood.model import words
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.model.state import table_part
from knowngood.operations.verify.commits import CheckedCommit
from knowngood.operations.verify.model import VerifyFinding
from knowngood.store import tree
from knowngood.store.checked import misplaced
from knowngood.store.deliver import delivered_snapshot, target_for
from knowngood.store.store import Store, has_lost_history
from knowngood_mirror import browse
from knowngood_mirror.check import mirror_holds
from knowngood_mirror.delivery import inspect
from knowngood_mirror.errors import GitError
from knowngood_mirror.plan import replaced
from knowngood_mirror.refs import TAGS
from knowngood_mirror.repository import Repository
from knowngood_mirror.tags import Tag

_ALWAYS_THERE = (tree.IDENTITY, tree.SNAPSHOT, tree.MANIFEST, tree.SOURCES, tree.CHANGES, tree.HANDOFF)
_SET_AGAIN = "The list in the history is the truth. Set the tags from it: knowngood mirror sync"
_DELIVER_AGAIN = (
    "Run `knowngood mirror sync`. If that does not fix it, move the mirror away and run it again."
)


def lost_history(store: Path) -> VerifyFinding | None:
    return VerifyFinding("objects", "the store has lost its history") if has_lost_history(store) else None


def record_findings(commit: CheckedCommit) -> Iterator[VerifyFinding]:
    files = commit.original.files
    for path, error in commit.errors.items():
        why = f"it is not a valid record: {words.shorten(error, 160)}"
        yield VerifyFinding("records", why, snapshot=commit.snapshot, path=path, error=error)
    for path in (tree.REPORT,) if commit.original.chain == "receipts" else _ALWAYS_THERE:
        if path not in files:
            yield VerifyFinding("records", "it is missing", snapshot=commit.snapshot, path=path)
    changed = commit.original.changed
    touches_state = tree.MANIFEST in changed or tree.SOURCES in changed or tree.holding_state(changed)
    if touches_state and tree.MANIFEST not in commit.errors:
        yield from _manifest_findings(commit)


def _manifest_findings(commit: CheckedCommit) -> Iterator[VerifyFinding]:
    files, entries = commit.original.files, commit.records.get(tree.MANIFEST, [])
    listed = {stored for entry in entries for stored in entry.get("parts", {}).values()}
    for stored in sorted(set(tree.holding_state(files)) - listed):
        why = "the manifest does not list it"
        yield VerifyFinding("records", why, snapshot=commit.snapshot, path=stored, is_stray=True)
    is_whole = listed <= files.keys() and tree.SOURCES not in commit.original.changed
    for sources in commit.records.get(tree.SOURCES, ()):
        for entry in commit.fresh.get(tree.MANIFEST, ()) if is_whole else entries:
            if error := misplaced(entry, sources, files):
                yield VerifyFinding("records", error, snapshot=commit.snapshot, path=entry["path"])


def privacy_findings(public: CheckedCommit, private: CheckedCommit | None) -> Iterator[VerifyFinding]:
    """Finds `local` content in a public commit. With no private twin, its own manifest says what is local."""
    changed = public.original.changed
    leaks = [
        record["path"]
        for path in changed & {tree.CHANGES, tree.RECEIPTS}
        for record in public.records.get(path, ())
        if record.get("local") and (record["old"], record["new"], record.get("item")) != (None, None, None)
    ]
    if tree.MANIFEST in changed or tree.holding_state(changed):
        leaks += [
            entry["path"]
            for entry in (private or public).records.get(tree.MANIFEST, ())
            if not public.original.files.keys().isdisjoint(_local_parts(entry))
        ]
    for path in leaks:
        why = "the public history holds content that is local"
        yield VerifyFinding("privacy", why, "Remove it: knowngood purge ADDRESS", public.snapshot, path)


def _local_parts(entry: Json) -> list[str]:
    parts = entry.get("parts", {})
    if entry["policy"] == "local":
        return list(parts.values())
    tables = (name for name, table in entry.get("tables", {}).items() if table["policy"] == "local")
    return [parts[table_part(name)] for name in tables if table_part(name) in parts]


def twin_findings(public: CheckedCommit, private: CheckedCommit) -> Iterator[VerifyFinding]:
    is_twin = private.original.commit.parents[-1:] == (public.original.commit.id,)
    if not is_twin or public.snapshot != private.snapshot:
        yield VerifyFinding(
            "sequence", "its private and public commits do not match", snapshot=private.snapshot
        )


def sequence_findings(numbers: list[int], purges: list[Json]) -> Iterator[VerifyFinding]:
    """Finds gaps and disorder in the snapshot numbers, other than the gaps that a purge accounts for."""
    dropped = sorted(run for purge in purges for run in purge["dropped"])
    for earlier, later in pairwise([0, *numbers]):
        if later <= earlier:
            yield VerifyFinding("sequence", f"it comes after snapshot {earlier}", snapshot=later)
            continue
        expected = earlier + 1
        for first, last in dropped:
            if first <= expected <= last:
                expected = last + 1
        if expected < later:
            why = f"snapshot {expected} is missing before it, and no purge accounts for that"
            yield VerifyFinding("sequence", why, snapshot=later)


def read_tags(repository: Repository, name: str) -> dict[str, Tag | None]:
    """One store's tags, by name. None for one that is not annotated."""
    tags = browse.read_tags(repository, f"{TAGS}good/{name}/")
    return {ref.removeprefix(TAGS): tag for ref, tag in tags.items()}


def tag_findings(
    tags: Mapping[str, Tag | None], marks: list[Json], commits: Mapping[int, str], *, may_lag: bool
) -> Iterator[VerifyFinding]:
    """Finds tags that disagree with the marks. With `may_lag`, one may be missing or not yet withdrawn."""
    standing = {mark["tag"]: mark["snapshot"] for mark in marks if not mark.get("revoked")}
    for name, number in standing.items():
        if number not in commits:
            yield VerifyFinding(
                "tags", "it vouches for a snapshot that the history lacks", snapshot=number, path=name
            )
        elif name not in tags:
            if not may_lag:
                yield VerifyFinding("tags", "the tag is missing", _SET_AGAIN, number, name)
        elif not (tag := tags[name]) or tag.commit != commits[number]:
            yield VerifyFinding("tags", "the tag does not name its snapshot", _SET_AGAIN, number, name)
    excused = {mark["tag"] for mark in marks} if may_lag else set()
    for name in sorted(tags.keys() - standing.keys() - excused):
        yield VerifyFinding("tags", "no known-good point stands behind the tag", _SET_AGAIN, path=name)


def check_mirror(store: Store, mirror: Mirror, commits: Mapping[int, str]) -> VerifyFinding | Problem | None:
    """Checks that a mirror still holds what was delivered.

    `commits` are the snapshots' public ones. A mirror that is only behind is sound.
    """
    repository, target, name = store.repository, target_for(store, mirror), f"mirror {mirror.name}"
    delivery = inspect(repository, target)
    trouble = Problem(name, f"it is {delivery.state}: {delivery.why}", delivery.hint)
    if delivery.state == "offline" or delivery.head in replaced(repository):
        return trouble
    commit = (
        delivery.head if delivery.state == "delivered" else commits.get(delivered_snapshot(store, mirror))
    )
    try:
        if commit and not mirror_holds(repository, target, commit):
            return VerifyFinding(
                "mirrors", "it has lost or damaged what was delivered", _DELIVER_AGAIN, path=name
            )
    except GitError as error:
        return Problem(name, error.message, error.hint)
    return trouble if delivery.state == "blocked" else None
