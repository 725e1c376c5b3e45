"""The part of the changes and receipts that a question asks about."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from knowngood.capture.compare.pair import recorded_text
from knowngood.model import jsontext
from knowngood.model.address import Address
from knowngood.model.records import Change, Receipt
from knowngood.model.state import State, tables_of
from knowngood.model.system.files import is_within
from knowngood.queries.addresses import by_identity, covers, find_address
from knowngood.queries.content import value_at
from knowngood.queries.reader import Reader
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.model import Key, Risk, Value
from knowngood_filters.pointer import parse_key

# Gives the states before and after some changes. It is called only where they are needed.
Sides = Callable[[], tuple[State, State]]


@dataclass(frozen=True)
class Selection:
    """A filter: any of the addresses, any of the categories, and at least that risk. Empty means all."""

    addresses: tuple[Address, ...] = ()
    categories: tuple[str, ...] = ()
    risk: Risk = "low"
    # Only changes that added or removed this, in any case.
    text: str = ""

    @property
    def narrows(self) -> bool:
        return self != Selection()

    def changes(self, changes: Iterable[Change], sides: Sides | None = None) -> list[Change]:
        """The changes that pass.

        With `sides`, a file or subtree that came or went counts only for the keys that it held.
        """
        return [
            change
            for change in changes
            if change.reaches(self.risk)
            and (not self.categories or change.category in self.categories)
            and self._is_addressed(change, sides)
            and (not self.text or _moved_text(change, self.text.casefold(), sides))
        ]

    def holds(self, path: str) -> bool:
        """Whether the path lies in an address, or holds one."""
        return not self.addresses or any(
            is_within(path, each.path) or is_within(each.path, path) for each in self.addresses
        )

    def receipts(self, receipts: Iterable[Receipt]) -> list[Receipt]:
        """The receipts that pass. They have no category or risk, so only the addresses count."""
        return [receipt for receipt in receipts if self._is_addressed(receipt)]

    def _is_addressed(self, record: Change | Receipt, sides: Sides | None = None) -> bool:
        return not self.addresses or any(
            covers(address, record)
            and not (sides and isinstance(record, Change) and _lacks(record, address.key, sides))
            for address in self.addresses
        )


EVERYTHING = Selection()


def _moved_text(change: Change, text: str, sides: Sides | None) -> bool:
    """Whether its two sides hold the text a different number of times."""
    values = [change.old, change.new]
    if values == [None, None] and sides and change.aspect in ("content", "first"):
        # The record of a first snapshot, or of a very large change, does not repeat the content.
        values = [
            value_at(state, Address(change.path))
            if (entry := state.entries.get(change.path)) and tables_of(entry)
            else recorded_text(state, change.path)
            for state in sides()
        ]
    name = parse_key(change.key)[-1:]
    old, new = (
        0 if change.kind == absent else sum(each.casefold().count(text) for each in _texts(value, name))
        for value, absent in zip(values, ("added", "removed"), strict=True)
    )
    return old != new


def _texts(value: Value, key: Key) -> Iterator[str]:
    """Every key and scalar in a value, as plain text with no escapes."""
    yield from key
    if isinstance(value, dict):
        yield from (text for name, item in value.items() for text in _texts(item, (name,)))
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts(item, ()))
    elif value is not None and value is not ABSENT:
        yield value if isinstance(value, str) else jsontext.dumps(value)


def _lacks(change: Change, key: Key, sides: Sides) -> bool:
    """Whether what came or went is known not to have held the key."""
    holder = parse_key(change.key)
    if change.kind == "changed" or len(key) <= len(holder):
        return False
    before, after = sides()
    value = value_at(after if change.kind == "added" else before, Address(change.path, holder))
    return value is not ABSENT and descend(value, key[len(holder) :]) is ABSENT


def select(
    reader: Reader,
    addresses: Iterable[str],
    categories: tuple[str, ...] = (),
    risk: Risk = "low",
    text: str = "",
) -> Selection:
    return Selection(tuple(_lasting_address(reader, each) for each in addresses), categories, risk, text)


def _lasting_address(reader: Reader, text: str) -> Address:
    """Resolves an address, naming a list item by its identity so that it is found at any earlier index."""
    address = find_address(reader, text)
    if not any(segment.isdecimal() for segment in address.key):
        return address
    value = value_at(reader.state(reader.live), Address(address.path))
    if descend(value, address.key) is ABSENT:
        return address
    return Address(address.path, by_identity(address.key, value))
