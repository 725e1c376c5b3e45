"""What a restore's addresses cover."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from knowngood.capture.recorded import document_of
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.records import Change
from knowngood.model.state import State, tables_of
from knowngood.model.system.files import is_within
from knowngood.operations.restore.choice import WHOLE
from knowngood.operations.restore.snapshots import is_after_restore
from knowngood.queries.addresses import by_identity, parse_address, with_item_index
from knowngood.queries.reader import Reader, Revision
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.model import Document, Key
from knowngood_filters.pointer import overlap, parse_key


@dataclass(frozen=True)
class Scope:
    """With no address it covers everything."""

    addresses: tuple[Address, ...] = ()
    # Those that were given too, and need nothing more.
    done: tuple[Address, ...] = ()

    def keys(self, path: str) -> list[Key]:
        """The keys of a path that are in scope. Empty if the path is outside."""
        if not self.addresses and not self.done:
            return [WHOLE]
        return [address.key for address in self.addresses if is_within(path, address.path)]

    def names(self, change: Change) -> bool:
        """Whether an address is that very change's, and not only above it."""
        own = Address.of(change.path, change.key)
        return any(each.path == own.path and each.key[: len(own.key)] == own.key for each in self.addresses)

    def covers(self, change: Change) -> bool:
        own = parse_key(change.key)
        return any(key == WHOLE or (own and overlap(key, own)) for key in self.keys(change.path))


def parse_scope(
    texts: Sequence[str],
    *states: State,
    done: Callable[[Address], bool] | None = None,
    touched: Collection[tuple[str, str]] = (),
) -> Scope:
    """Resolves the addresses that a restore was given.

    An address that is `done` covers nothing. One that was `touched` since may be gone again.
    """
    addresses = [parse_address(text, *states) for text in texts]
    over = tuple(filter(done, addresses)) if done else ()
    known = (_with_known_key(each, states, touched) for each in addresses if each not in over)
    return Scope(tuple(known), over)


def was_just_restored(reader: Reader, address: Address) -> bool:
    """Whether it is an index from which a restore has taken an item, in a list that has not changed since.

    The index now names the next item, and a second run must not take that too.
    """
    if not (address.key and address.key[-1].isdecimal()):
        return False

    def is_in_list(key: str) -> bool:
        return bool(key) and overlap(parse_key(key), address.key[:-1])

    pending = reader.unrecorded_within(Revision(reader.last.snapshot), reader.live).changes
    if any(each.path == address.path and is_in_list(each.key) for each in pending):
        return False
    changes = reader.history.index.changes_of(address.path, reader.last.snapshot, is_in_list)
    for snapshot, last in groupby(changes, key=itemgetter(0)):
        removed = (parse_key(change.key) for _, change in last if change.kind == "removed")
        return is_after_restore(snapshot) and address.key in removed
    return False


def _with_known_key(
    address: Address, states: Sequence[State], touched: Collection[tuple[str, str]]
) -> Address:
    """The key must exist on one side, unless it lies in something of which only figures are kept."""
    if not address.key:
        return address
    for state in states:
        value = (document_of(state, address.path) or Document()).value
        key = with_item_index(address.key, value)
        if descend(value, key) is not ABSENT:
            return Address(address.path, by_identity(key, value))
    if (address.path, address.pointer) in touched:
        return address
    entries = (entry for state in states if (entry := state.entries.get(address.path)))
    if any(not (tables_of(entry).get(address.key[0]) or entry).policy.is_comparable for entry in entries):
        return address
    raise UsageError(
        f"there is no such key, in the snapshot or now: {words.brief(str(address), 200)}",
        "See the keys that differ: knowngood diff",
    )
