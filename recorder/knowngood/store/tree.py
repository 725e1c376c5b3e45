"""How a snapshot is laid out as a git tree. docs/format.md describes it, and it is frozen."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache

from knowngood.model.state import CONTENT, State
from knowngood.store.manifest import Listing, Manifest, part_path
from knowngood_mirror import lfs
from knowngood_mirror.names import ATTRIBUTES
from knowngood_mirror.repository import Repository, Stored

HANDOFF = "HANDOFF.md"
IDENTITY = "record/format.json"
SNAPSHOT = "record/snapshot.json"
CHANGES = "record/changes.jsonl"
RECEIPTS = "record/receipts.jsonl"
MANIFEST = "record/manifest.jsonl"
SOURCES = "record/sources.json"
POLICIES = "record/policies.jsonl"
MARKS = "record/known-good.jsonl"
PROBLEMS = "record/problems.jsonl"
DECISIONS = "record/decisions.jsonl"
PURGES = "record/purges.jsonl"
# On the receipts branch.
REPORT = "record/report.json"

# Edits to a tree, by path. None deletes.
Edits = dict[str, bytes | Stored | None]


def read_manifest(repository: Repository, commit: str | None) -> Manifest:
    files = repository.files(commit) if commit else {}
    return Manifest(repository.blob(files[MANIFEST]) if commit else b"", files)


def read_state(repository: Repository, commit: str) -> State:
    manifest = read_manifest(repository, commit)
    sources = json.loads(repository.blob(manifest.files[SOURCES]))
    key_id = json.loads(repository.blob(manifest.files[SNAPSHOT]))["key_id"]

    @cache
    def ignored_by_profile() -> frozenset[str]:
        lines = repository.blob(manifest.files[POLICIES]).splitlines() if POLICIES in manifest.files else []
        decisions = map(json.loads, lines)
        return frozenset(each["path"] for each in decisions if "path" in each and each["origin"] != "config")

    # A comparison asks for each side's content several times in a row.
    blob = lru_cache(maxsize=2)(repository.blob)
    return State(manifest, sources, key_id, blob, ignored_by_profile=ignored_by_profile)


def entry_edits(
    before: Manifest, listings: Mapping[str, Listing | None], blob: Callable[[str], bytes]
) -> Edits:
    """The edits that replace some entries of a tree or, for None, remove them."""
    wanted = {
        stored: each.entry.parts[part]
        for each in filter(None, listings.values())
        for part, stored in each.places.items()
    }
    edits: Edits = {old: None for path in listings for old in before.stored_paths(path) if old not in wanted}
    edits.update((stored, blob(id_)) for stored, id_ in wanted.items() if before.files.get(stored) != id_)
    edits[MANIFEST] = before.rewritten(listings)
    if ATTRIBUTES in before.files or any(
        each and each.entry.policy.holds_raw_bytes for each in listings.values()
    ):
        after = {**before, **{path: each.entry if each else None for path, each in listings.items()}}
        large = [
            part_path(path, CONTENT)
            for path, entry in after.items()
            if entry and entry.policy.holds_raw_bytes
        ]
        edits[ATTRIBUTES] = lfs.attributes(large) or None
    return edits


def holding_state(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.startswith(("state/", "record/intact/"))]
