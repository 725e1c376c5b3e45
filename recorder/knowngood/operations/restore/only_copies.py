"""What a restore would take away although the record cannot give it back to the agent: secrets and memory."""

import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from knowngood.capture.recorded import document_of, placeholders_in
from knowngood.capture.scan import SECRETS_FOLDER
from knowngood.model import jsontext
from knowngood.model.records import Change
from knowngood.model.state import State
from knowngood.model.system.files import with_tilde
from knowngood.operations.restore.live import Live
from knowngood.operations.restore.model import Repair
from knowngood.operations.restore.steps import FileContent, Put
from knowngood_filters.identity import leaves
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER, is_placeholder

ONLY_SECRET = "it holds the only copy of a secret; address it to remove it"
MOVED_MEMORY = "it holds the only copy of memory that was moved here; address it, or add --memory"

# A shorter line, or a heading, is found in unrelated files by chance.
_TELLING_LINE = regex(r"[^#].{11}")


def last_secrets(repairs: Collection[Repair], live: Live) -> set[str]:
    """The placeholders of the secrets that no live file would hold after these repairs."""
    real = {path: found.real for path, found in live.look.files.items()}
    dropped = {(real.get(each.path), secret) for each in repairs for secret in each.secrets_dropped}
    if not dropped:
        return set()
    staying = live.elsewhere.union(*(each.secrets_written for each in repairs))
    for path in live.state.entries:
        held = placeholders_in(live.state, path)
        staying.update(secret for secret in held if (real.get(path), secret) not in dropped)
    return {secret for _, secret in dropped if secret in live.secrets} - staying


def may_stay_for_secret(change: Change, secrets: Collection[str]) -> bool:
    """Whether it added one of these secrets, and nothing dangerous with it."""
    is_harmless = change.risk != "high" or change.category == "credentials" or is_placeholder(change.new)
    return is_harmless and any(each in secrets for each in PLACEHOLDER.findall(str(change.new)))


def set_aside(repairs: Collection[Repair], live: Live) -> None:
    """Gives each repair that takes away the last copy of a secret a first step, which saves it for good."""
    last, started = last_secrets(repairs, live), time.time_ns()
    ignored: set[Path] = set()
    for number, repair in enumerate(repairs):
        if not (repair.steps and (own := sorted(repair.secrets_dropped & last))):
            continue
        last -= set(own)
        folder = repair.home / SECRETS_FOLDER
        saved = {"from": live.state.file(repair.path), "secrets": [live.secrets[each] for each in own]}
        files = {folder / f"{started}-{number}.json": jsontext.dump_document(saved)}
        if folder not in ignored and not (folder / ".gitignore").exists():
            files = {folder / ".gitignore": b"*\n", **files}
        ignored.add(folder)
        repair.steps[:0] = [Put(file, FileContent(data, 0o600), ()) for file, data in files.items()]
        repair.keep("", f"it held the only copy of a secret, which is set aside in {with_tilde(folder)}")


def displaced_memory(changes: Iterable[Change], live: State) -> set[str]:
    """The lines that these changes show in memory, and that none of those memory files has any more."""
    memory = [change for change in changes if change.category == "memory" and change.aspect != "name"]
    lines = {line for change in memory for line in (*_lines(change.old), *_lines(change.new))}
    for path in {change.path for change in memory}:
        if document := document_of(live, path):
            lines.difference_update(_lines([document.value, *document.lines]))
    return lines


def holds_memory(change: Change, displaced: Collection[str]) -> bool:
    lines = set(_lines(change.new)) - set(_lines(change.old)) if displaced else set()
    moved = [line for line in lines if line in displaced]
    return bool(moved) and (len(moved) == len(lines) or any(map(_TELLING_LINE.match, moved)))


def _lines(value: Value) -> Iterator[str]:
    texts = (leaf for _, leaf in leaves(value) if isinstance(leaf, str))
    return filter(None, (line.strip(" \t\r-*") for text in texts for line in text.split("\n")))
