"""An ADDRESS as people type it: SOURCE/PATH or a live file's path, either with #KEY."""

import difflib
import os
from collections.abc import Iterable, Mapping
from itertools import takewhile

from knowngood.model import words
from knowngood.model.address import Address, is_outside, key_starts, places_of
from knowngood.model.errors import UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Receipt
from knowngood.model.state import State, split_path
from knowngood.model.system.files import is_within
from knowngood.queries.reader import Reader, Revision
from knowngood_filters.identity import descend, embedded, item_segments
from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import overlap, parse_key


def covers(address: Address, record: Change | Receipt) -> bool:
    """Whether the record lies at or below the address, or replaced something that holds it."""
    if address.key and isinstance(record, Change) and record.line:
        return False
    paths = record.paths if isinstance(record, Change) else (record.path,)
    return any(is_within(path, address.path) for path in paths) and overlap(
        address.key, parse_key(record.key)
    )


def lasting_part(key: Key, *, database: bool) -> Key:
    """The key up to its first list index, which shifts with each insertion. A row's number does not shift."""
    fixed = 2 if database else 0
    return (*key[:fixed], *takewhile(lambda segment: not segment.isdecimal(), key[fixed:]))


def by_identity(key: Key, value: Value) -> Key:
    """The key, with each list index replaced by the item's identity where it has one, as changes name it."""

    def segment(depth: int) -> str:
        parent, name = embedded(descend(value, key[:depth])), key[depth]
        return item_segments(parent)[int(name)] if isinstance(parent, list) and name.isdecimal() else name

    return tuple(map(segment, range(len(key))))


def find_address(reader: Reader, text: str) -> Address:
    """Resolves a typed address to anything that is or was recorded, and failing that to a live path."""
    recorded = reader.state(Revision(reader.last.snapshot))
    try:
        return parse_address(text, recorded, also=reader.history.index.paths())
    except UsageError:
        return parse_address(text, recorded, reader.state(reader.live), also=reader.history.index.paths())


def find_addresses(reader: Reader, texts: Iterable[str]) -> tuple[Address, ...]:
    return tuple(find_address(reader, text) for text in texts)


def parse_address(text: str, *states: State, also: Iterable[str] = ()) -> Address:
    """Resolves a typed address to a path in one of the states, or among the paths `also`.

    If a name has `#` in it, the longest one that exists wins.
    """
    sources = {name: source for state in states for name, source in state.sources.items()}
    paths = {*sources, *also, *(path for state in states for path in state.entries)}
    for cut in key_starts(text):
        for path in (text[:cut].rstrip("/"), *recorded_paths(text[:cut], sources)):
            if path in paths or any(is_within(known, path) for known in paths if path):
                return Address(path, parse_key(text[cut + 1 :]))

    typed = text.partition("#")[0]
    near = [path for path in sorted(paths) if path.endswith(f"/{typed}")] or difflib.get_close_matches(
        typed, paths, 1
    )
    hint = (
        f"Did you mean {words.visible(near[0])}?"
        if near
        else "An address is SOURCE/PATH. See them: knowngood policy"
    )
    raise UsageError(f"nothing is recorded at {words.brief(typed, 200)}", hint)


def recorded_paths(file: str, sources: Mapping[str, Json]) -> list[str]:
    """The SOURCE/PATH that a live file has in each source that holds it, whether it exists or not."""
    absolute = os.path.abspath(os.path.expanduser(file))
    paths = []
    for name, source in sources.items():
        own = os.path.basename(source["path"]) if source.get("is_file") else ""
        for prefix, location in {own: source["path"], **places_of(source)}.items():
            root = os.path.expanduser(location)
            for path, folder in ((absolute, root), (os.path.realpath(absolute), os.path.realpath(root))):
                if file and is_within(path, folder):
                    paths.append("/".join(filter(None, (name, prefix, path[len(folder) :].strip("/")))))
    # A file in a source's own folder is never named from the home folder or the root.
    return sorted(dict.fromkeys(paths), key=lambda path: is_outside(split_path(path)[1]))


def with_item_index(key: Key, value: Value) -> Key:
    """The key, with a last segment of `=TEXT` replaced by the index of the list item with that text."""
    items = embedded(descend(value, key[:-1]))
    texts = [f"={item}" for item in items] if isinstance(items, list) else []
    return (*key[:-1], str(texts.index(key[-1]))) if key[-1] in texts else key
