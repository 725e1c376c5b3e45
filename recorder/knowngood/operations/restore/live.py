"""The sources as they are now, with the secrets that stand in them. Those stay in memory."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from knowngood.capture.observe import Observation
from knowngood.capture.pending import find_pending
from knowngood.capture.scan import SECRETS_FOLDER, is_hollow
from knowngood.config.model import Config
from knowngood.formats import encoding, formats
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Problem
from knowngood.model.state import State, split_path
from knowngood.model.system.files import is_within
from knowngood.operations.restore.steps import read_node
from knowngood.queries.reader import Reader
from knowngood.store.store import Store
from knowngood_filters.identity import leaves
from knowngood_filters.reasons import is_unloaded
from knowngood_filters.secrets.placeholder import maker

# Each word of a key file is tried against the fingerprints, so a large one is passed over.
_KEY_FILE_BYTES = 256 * 1024


@dataclass(frozen=True)
class Live:
    config: Config
    reader: Reader
    # Unlike the record's, it holds nothing for a source that is gone.
    state: State
    look: Observation
    gone: list[str]
    # Placeholder → secret.
    secrets: dict[str, str] = field(repr=False)
    # The placeholders of those that stand in files which no restore writes: key files, and those set aside.
    elsewhere: set[str]
    key: bytes = field(repr=False)

    def problems_at(self, path: str) -> list[Problem]:
        """Why the path, or a folder above it, could not be read."""
        return [
            each for each in self.look.problems if each.path not in self.gone and is_within(path, each.path)
        ]


def look_at(config: Config, store: Store, displaced: Iterable[Path] = ()) -> Live:
    """Reads the live state, with its secrets, for a restore.

    `displaced` are files that a killed restore took away, with secrets that its remainder may need.
    """
    pending = find_pending(config, store, reread=True)
    reader = Reader.on_machine(config, store, pending)
    look, state = pending.observation, pending.live
    gone = [
        source.name
        for source in config.sources
        if not os.path.exists(source.path) or (source.name in look.unread and is_hollow(source.path))
    ]
    entries = {
        path: entry
        for path, entry in state.entries.items()
        if (split_path(path)[0] not in gone or path in look.files) and not is_unloaded(entry)
    }
    key_files = [
        Path(look.files[path].real)
        for path, entry in entries.items()
        if entry.policy.hashes_only and entry.kind == "file" and path in look.files
    ]
    for source in config.sources:
        home = source.path if source.path.is_dir() else source.path.parent
        key_files += (home / SECRETS_FOLDER).glob("*.json")
    secrets = {name: secret for each in look.redactors.values() for name, secret in each.found.items()}
    elsewhere = _possible_secrets(key_files, store.key)
    secrets |= elsewhere | _possible_secrets(displaced, store.key)
    return Live(
        config, reader, replace(state, entries=entries), look, gone, secrets, set(elsewhere), store.key
    )


def _possible_secrets(files: Iterable[Path], key: bytes) -> dict[str, str]:
    placeholder, found = maker(key), dict[str, str]()
    for file in files:
        with suppress(OSError, KnowngoodError, formats.Unparsable):
            found.update((placeholder(text), text) for text in _candidates(file))
    return found


def _candidates(file: Path) -> Iterator[str]:
    """All that could be a secret in a file. Only a matching fingerprint makes one count."""
    node = read_node(file) if file.stat().st_size <= _KEY_FILE_BYTES else None
    if not node:
        return
    text = encoding.text_in(node.data)
    yield text.strip()
    for word in text.split():
        yield from (word, word.strip("\"',;"), word.partition("=")[2].strip("\"',;"))
    value = formats.parse(text, formats.detect_format(file.name, text)).value
    yield from (str(leaf) for _, leaf in leaves(value))
