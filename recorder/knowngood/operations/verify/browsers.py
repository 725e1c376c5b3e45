"""Finds the browser profiles that a snapshot holds."""

import shlex
from collections.abc import Iterator
from functools import partial

from knowngood.config.policy.browsers import DATABASE_START, MARKS, browser_entries
from knowngood.model.jsontext import Json
from knowngood.model.state import CONTENT
from knowngood.model.system.files import is_within, way_to
from knowngood.operations.verify.commits import CheckedCommit
from knowngood.operations.verify.model import Finding
from knowngood.store import tree
from knowngood_mirror.repository import Repository


def profile_findings(repository: Repository, commit: CheckedCommit) -> Iterator[Finding]:
    steps = (step for entry in commit.fresh.get(tree.MANIFEST, ()) for step in way_to(entry["path"]))
    folders = {folder for folder, _, name in (step.rpartition("/") for step in steps) if name in MARKS}
    entries = {entry["path"]: entry for entry in commit.records[tree.MANIFEST]} if folders else {}

    def head(folder: str, name: str) -> bytes:
        entry = entries.get(f"{folder}/{name}", {})
        blob = commit.original.files.get(entry.get("parts", {}).get(CONTENT))
        return DATABASE_START if entry.get("kind") == "database" else repository.blob(blob) if blob else b""

    found: list[str] = []
    for folder in sorted(filter(None, folders)):
        names = {path[len(folder) :].split("/")[1] for path in entries if path.startswith(f"{folder}/")}
        of_browser = browser_entries(names, partial(head, folder))
        is_whole = "/" in folder and len(names) > 1 and of_browser == names
        for place in [folder] if is_whole else sorted(f"{folder}/{name}" for name in of_browser):
            if not any(is_within(place, each) for each in found) and _has_content(place, entries):
                found.append(place)
                hint = f"Sign out of its sites, and remove it: knowngood purge {shlex.quote(place)}"
                yield Finding("secrets", "it belongs to a browser profile", hint, commit.snapshot, place)


def _has_content(place: str, entries: dict[str, Json]) -> bool:
    return any(entry.get("parts") for path, entry in entries.items() if is_within(path, place))
